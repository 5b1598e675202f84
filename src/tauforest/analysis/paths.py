"""The files of an analysis, relative to its folder. docs/results.md says what they hold."""

IN_WORKFLOW = "results/analyses/{analysis}"  # the folder of an entry in a config

STEPS = "steps"
COHORT = "steps/cohort.parquet"
FOREST = "steps/forest.tauforest"
NUISANCES = "steps/nuisances.npz"
COMPARED = "steps/compared.csv"
MARKERS = "steps/markers.json"
FINDINGS = "steps/findings.json"
MODEL = "model.tauforest"
EFFECTS = "effects.csv"
FIGURES = "figures"
TABLES = "tables"
SUMMARY = "summary.json"
REPORT = "report.html"

#: All that the steps write. The report comes last, so that it is never there without the rest.
RESULTS = (STEPS, FIGURES, TABLES, MODEL, EFFECTS, SUMMARY, REPORT)
