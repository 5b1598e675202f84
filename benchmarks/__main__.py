"""python -m benchmarks [PART ...] writes its tables and plot to results/benchmark/."""

import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks import (
    accuracy,
    commands,
    designs,
    features,
    peers,
    predmob,
    scaling,
    small,
    sorting,
    trials,
)
from benchmarks.random_problems import judging, problems
from benchmarks.task import RSCRIPT
from tauforest import DataWarning
from tauforest.report import style

BESIDE_R = {
    "peers": peers.run,
    "acic": accuracy.on_acic,
    "accuracy": accuracy.run,
    "designs": designs.run,
    "predmob": predmob.run,
    "rotterdam": commands.rotterdam,
    "library": features.library,
    "commands": features.commands,
    "random": lambda: judging.run(problems.DEVELOPMENT),
}
PARTS = {
    "scaling": scaling.run,  # first, since its processes inherit the peak memory of this one
    **BESIDE_R,
    "sorting": sorting.run,
    "small": small.run,
    "small_trials": accuracy.in_small_trials,
    "trials_patients": trials.patients,
    "trials_long": trials.long_histories,
    "tables": commands.larger_tables,
    "threads": scaling.threads,
    "growth": scaling.growth,
    "million": commands.longest_table,
    "clone": commands.fresh_clone,
}
ON_REQUEST = {
    "random_held_out": lambda: judging.run(problems.HELD_OUT),
    "trials_seqtarget": trials.beside_seqtarget,
}
FOLDER = Path("results", "benchmark")


@style.styled()
def plot(table: pd.DataFrame) -> Figure:
    tasks = dict(list(table.groupby("task", sort=False)))
    figure = Figure(figsize=(style.PAGE_WIDTH, 0.19 * len(table) + 1.6))
    heights = [len(rows) for rows in tasks.values()]
    panels = figure.subplots(len(tasks), height_ratios=heights)
    for axes, (task, rows) in zip(panels, tasks.items(), strict=True):
        colours = [
            style.BLUE if name.startswith("tauforest") else style.GREY for name in rows.forest
        ]
        bars = axes.barh(rows.forest, rows.seconds, color=colours)
        labels = [f"{row.seconds:.2f} s, MSE {row.mse:.2f}" for row in rows.itertuples()]
        axes.bar_label(bars, labels, padding=3, fontsize=7)
        axes.set(xlim=(0, 1.25 * rows.seconds.max()))
        axes.set_title(task, loc="left")
        axes.invert_yaxis()
    figure.supxlabel(
        "CPU seconds for a fit and 1000 predictions (made-up data; the split searches differ)"
    )
    return figure


def main(names: list[str]) -> None:
    parts = PARTS | ON_REQUEST
    if unknown := set(names) - set(parts):
        sys.exit(f"No benchmark is called {min(unknown)!r}; choose from {', '.join(parts)}.")
    if set(BESIDE_R) & set(names) and not shutil.which(RSCRIPT):
        sys.exit("The peers need Rscript with their packages: see docs/performance.md.")
    FOLDER.mkdir(parents=True, exist_ok=True)
    subprocess.run([sys.executable, "-m", "tauforest.core"], check=True)  # compiles what is not yet
    for name in names:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=DataWarning):
            table = parts[name]()
        table.to_csv(FOLDER / f"{name}.csv", index=False, float_format="%.4g")
        print(table.round(3).to_string(index=False), end="\n\n", flush=True)
        if name == "peers":
            style.save_figure(plot(table), FOLDER / "peers.png", FOLDER / "peers.pdf")


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
