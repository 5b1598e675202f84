"""The files of an analysis, relative to its folder. docs/results.md says what they hold."""

from pathlib import Path

IN_WORKFLOW = "results/analyses/{analysis}"  # the folder of an entry in a config

STEPS = "steps"
COHORT = "steps/cohort.parquet"
FOREST = "steps/forest.tauforest"
NUISANCES = "steps/nuisances.npz"
COMPARED = "steps/compared.csv"
MARKERS = "steps/markers.json"
FINDINGS = "steps/findings.json"
IMPUTATIONS = "steps/imputations"  # has a folder for each, from 1, that is laid out like this one
SPLIT = "steps/split"  # in the workflow: their cohorts, as the table's one job writes them
MODEL = "model.tauforest"
EFFECTS = "effects.csv"
ESTIMATES = "estimates.csv"
FIGURES = "figures"
TABLES = "tables"
SUMMARY = "summary.json"
REPORT = "report.html"

#: All that the steps write. The report comes last, so that it is never there without the rest.
RESULTS = (STEPS, FIGURES, TABLES, MODEL, EFFECTS, ESTIMATES, SUMMARY, REPORT)


def imputations(folder: Path, count: int) -> list[Path]:
    """The folders of an analysis's imputations."""
    return [folder / IMPUTATIONS / str(number) for number in range(1, count + 1)]
