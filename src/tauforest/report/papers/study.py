"""A simulation study's figures, tables and part of the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tauforest.files import write_text
from tauforest.report.page import Section, render
from tauforest.report.papers import study_figures, study_tables
from tauforest.report.papers.latex import latex_table
from tauforest.report.papers.study_labels import method_label
from tauforest.report.style import save_figure
from tauforest.studies.agreement import directions
from tauforest.studies.contrasts import boxplot_name, table_names
from tauforest.studies.methods import is_own

TITLES = {
    "main": "Model-based forests: the main study",
    "no_overlay": "The main setups without overlay",
    "gao": "Supplement A: Gao's methods",
    "gao_no_overlay": "Supplement A, without overlay",
    "wager_athey": "Supplement B: Wager and Athey's setups",
    "wager_athey_no_overlay": "Supplement B, without overlay",
    "blended": "Honest forests and splits on τ alone",
    "ordinal_scores": "Ordinal forests: two scores, or one for every threshold",
    "forest_propensity": "Setup C with a regression forest's propensity",
    "calibrated": "The calibrated method beside the paper's",
    "calibrated_wager_athey": "The calibrated method in Wager and Athey's setups",
    "inference": "The overall effect and the heterogeneity test",
    "power": "The power of the heterogeneity test",
}


def present_study(
    study: Mapping[str, Any], results: Mapping[str, pd.DataFrame], folder: Path
) -> None:
    """Write the files that `study_files` lists, from the tables of `analyse`."""
    name, methods = study["name"], study["methods"]
    fits, means, calibrated = results["fits"], results["means"], results["calibrated"]

    def figure(stem: str, drawing: Figure) -> Path:
        save_figure(drawing, folder / f"{stem}.pdf", folder / f"{stem}.png")
        return folder / f"{stem}.png"

    def table(stem: str, frame: pd.DataFrame, caption: str, labels: int = 2) -> dict[str, Any]:
        write_text(folder / f"{stem}.csv", frame.to_csv(index=False))
        write_text(folder / f"{stem}.tex", latex_table(frame, caption, labels))
        return {"stem": stem, "frame": frame, "caption": caption}

    boxplots = figure(boxplot_name(name), study_figures.boxplots(fits))
    parts: dict[str, Any] = {"boxplots": boxplots, "ratios": []}
    for stem, pair in table_names(name, methods).items():
        rows = results["ratios"].groupby(["numerator", "denominator"]).get_group(pair)
        caption = "MSE of {} over that of {}".format(*map(method_label, pair))
        contrast = table(stem, study_tables.ratio_table(rows), caption)
        parts["ratios"].append(contrast | {"overview": study_tables.ratio_overview(rows)})
    if set(methods) != {"calibrated"}:
        caption = "Mean MSE in each cell, beside the published value"
        by_method = means["method"].map(method_label).rename("Method")
        parts["published"] = {
            "figure": figure("beside_published", study_figures.beside_published(means)),
            "table": table("beside_published", study_tables.means_table(means), caption),
            "pooled": study_tables.geometric_means(means, "over_published", by_method),
        }
    if "calibrated" in methods:
        caption = "The calibrated method in each cell: accuracy, 95% intervals and the 5% test"
        by_setup = calibrated["setup"].rename("Setup")
        parts["calibrated"] = {
            "figure": figure("coverage", study_figures.coverage(calibrated)),
            "table": table("coverage", study_tables.coverage_table(calibrated), caption),
            "pooled": study_tables.geometric_means(calibrated, "over_best", by_setup),
        }
    if name == "main":
        parts["directions"] = directions(results["ratios"])["same_direction"]
    ours = fits[~fits["method"].map(is_own)]
    counts = ours.filter(["node_fits", "failed_node_fits", "missing_predictions", "penalised"])
    html = render(
        "study.html", study=study, forests=len(ours), counts=counts.sum().astype(int), **parts
    )
    Section(TITLES.get(name, f"Study {name}"), html).save(folder / "section.json")
