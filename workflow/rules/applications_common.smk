"""The settings of each analysis, for applications.smk."""

from tauforest.dag.digest import file_digest
from tauforest.studies.applications import APPLICATIONS, configured_analyses

ANALYSES = configured_analyses(config)
ANALYSIS = "results/analyses/{analysis}"

# Keys that only later steps read, so that changing one refits nothing before them.
REPORT_KEYS = {"title", "source", "time_unit", "horizon"}
FOREST_KEYS = {"trees", "compare"}

for name, entry in ANALYSES.items():
    if not Path(entry["file"]).is_file():
        raise WorkflowError(f"The analysis {name} needs the file {entry['file']}, which is missing.")


def settings(without=frozenset()):
    return lambda wildcards: {
        key: value for key, value in ANALYSES[wildcards.analysis].items() if key not in without
    }


def table_digest(wildcards):
    """In `params`, in place of an input: Snakemake would take braces in a path for wildcards."""
    return file_digest(ANALYSES[wildcards.analysis]["file"])


def compared_if_asked(wildcards):
    return [f"{ANALYSIS}/steps/compared.csv"] if ANALYSES[wildcards.analysis].get("compare") else []


def by_table_size(least, per_megabyte):
    """A resource that grows with the file, and with each retry."""

    def amount(wildcards, attempt):
        megabytes = Path(ANALYSES[wildcards.analysis]["file"]).stat().st_size / 1e6
        return int(attempt * (least + per_megabyte * megabytes))

    return amount
