"""One run of the study, and the summary of many."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from tauforest.errors import InputError, NotEstimable
from tauforest.studies.real_tables.analysing import analyse
from tauforest.studies.real_tables.judging import Tally, judge
from tauforest.studies.real_tables.problems import Design, Problem, draw_problem
from tauforest.studies.real_tables.tables import catalogue
from tauforest.studies.real_tables.truth import Truth
from tauforest.studies.seeds import model_seed, stream
from tauforest.tables.settings import Settings

COUNTS = ["judged", "wrong", "unknown", "not_given", "findable", "found", "wrongly_found"]
SUMS = [*COUNTS, "error", "squared_error"]
#: The columns by which the summary also parts the runs.
SLICES = [
    "family",
    "treatment",
    "assigned",
    "effect",
    "imputations",
    "protocol",
    "size",
    "clusters",
]
_SMALL = 500  # rows


def run_all(run: int, seed: int, trees: int) -> list[dict[str, Any]]:
    """A row for each kind of number and claim in this run's problem. The tables take turns."""
    table, random = catalogue()[run % len(catalogue())], stream(seed, "real tables", run)
    design = Design.draw(random)
    problem = draw_problem(table, table.read(), design, random)
    n_rows, settings = problem.world.assignment.given.size, problem.settings
    about = {
        "run": run,
        "table": table.name,
        "rows": n_rows,
        "size": "small" if n_rows < _SMALL else "large",
        "family": "competing risks" if "competing" in settings else settings["family"],
        "clusters": "yes" if "cluster" in settings else "no",
        **{name: value for name, value in asdict(design).items() if name in SLICES},
    }
    tallies = audit(problem, model_seed(seed, "real tables", run) // 2, trees)
    return [about | row for row in tallies.reset_index().to_dict("records")]


def audit(problem: Problem, seed: int, trees: int) -> pd.DataFrame:
    """The `SUMS` of one analysis, by type and kind. A refusal's kind is its reason."""
    trees = min(max(trees, 50), 10_000)  # as `analyze` allows
    try:
        with TemporaryDirectory() as scratch:
            asked = problem.settings | _target_file(problem, Path(scratch))
            analysis = analyse(problem.frame, Settings(file="", trees=trees, seed=seed, **asked))
    except (InputError, NotEstimable) as error:
        tallies: list[Tally] = [
            {"type": "refusal", "kind": str(error).split(". ")[0], "not_given": 1}
        ]
    else:
        tallies = list(judge(Truth(problem.world, analysis, problem.target)))
    table = pd.DataFrame(tallies, columns=["type", "kind", *SUMS]).groupby(["type", "kind"]).sum()
    return table.astype(float).astype(dict.fromkeys(COUNTS, int))


def _target_file(problem: Problem, folder: Path) -> dict[str, str]:
    """The setting for any target table, which is written into this folder."""
    if problem.target is None:
        return {}
    rows = problem.frame.iloc[problem.target][problem.settings["covariates"]]
    rows.to_parquet(folder / "target.parquet", index=False)
    return {"target": str(folder / "target.parquet")}


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """By kind, among all runs and in each slice of them. docs/audit.md explains the columns."""
    slices = [rows.assign(among=f"{name}: " + rows[name].astype(str)) for name in SLICES]
    rows = pd.concat([rows.assign(among="all"), *slices])
    keys = [rows[name] for name in ("among", "type", "kind")]

    def per_run(name: str, of: str = "judged") -> Any:
        """Each run counts the same, however many numbers of a kind it has."""
        return (rows[name] / rows[of].where(rows[of] > 0)).groupby(keys)

    wrong, is_interval = per_run("wrong"), (rows["type"] == "interval").groupby(keys).all()
    columns = {
        "runs": wrong.count(),
        **rows[["judged", "unknown", "not_given"]].groupby(keys).sum().astype(int),
        "wrong": wrong.mean(),
        "wrong_se": wrong.sem(),
        "bias": per_run("error").mean().where(is_interval),
        "rms_error": np.sqrt(per_run("squared_error").mean()).where(is_interval),
        "findable_runs": per_run("found", "findable").count(),
        "found": per_run("found", "findable").mean(),
        "wrongly_found": per_run("wrongly_found", "findable").mean(),
    }
    return pd.DataFrame(columns)
