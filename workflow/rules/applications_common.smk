"""The settings of each analysis, for applications.smk."""

from tauforest.analysis import paths
from tauforest.dag.digest import file_digest
from tauforest.errors import InputError
from tauforest.studies.applications import APPLICATIONS, configured_analyses
from tauforest.tables.settings import Step

ANALYSIS = paths.IN_WORKFLOW
try:
    ANALYSES = configured_analyses(config)
except InputError as error:
    raise WorkflowError(f"The config is not valid. {error}") from None

for name, entry in ANALYSES.items():
    for file in [entry.file, *filter(None, [entry.labels])]:
        if not Path(file).is_file():
            raise WorkflowError(f"The analysis {name} needs the file {file}, which is missing.")


def settings(step):
    """The settings that this step depends on, so that a change of any other does not rerun it."""
    return lambda wildcards: ANALYSES[wildcards.analysis].read_by(step)


def table_digest(wildcards):
    """In `params`, in place of an input: Snakemake would take braces in a path for wildcards."""
    return file_digest(ANALYSES[wildcards.analysis].file)


def labels_digest(wildcards):
    file = ANALYSES[wildcards.analysis].labels
    return file and file_digest(file)


def compared_if_asked(wildcards):
    return [f"{ANALYSIS}/{paths.COMPARED}"] if ANALYSES[wildcards.analysis].compare else []


def by_table_size(least, per_megabyte):
    """A resource that grows with the file, and with each retry."""

    def amount(wildcards, attempt):
        megabytes = Path(ANALYSES[wildcards.analysis].file).stat().st_size / 1e6
        return int(attempt * (least + per_megabyte * megabytes))

    return amount
