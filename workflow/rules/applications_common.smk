"""The settings of each analysis, for applications.smk."""

from tauforest.analysis import paths
from tauforest.dag.digest import file_digest
from tauforest.errors import InputError
from tauforest.studies.applications import APPLICATIONS, configured_analyses
from tauforest.tables.settings import Step
from tauforest.tables.size import cells_in, parquet_shape

ANALYSIS = paths.IN_WORKFLOW
try:
    ANALYSES = configured_analyses(config)
except InputError as error:
    raise WorkflowError(f"The config is not valid. {error}") from None

for name, entry in ANALYSES.items():
    for file in [entry.file, *filter(None, [entry.labels, entry.target_file])]:
        if not Path(file).is_file():
            raise WorkflowError(f"The analysis {name} needs the file {file}, which is missing.")


def any_of(names):
    """A wildcard's constraint. Without names, it matches nothing."""
    return f"(?:{'|'.join(names) or '(?!)'})"


POOLED = any_of(name for name, entry in ANALYSES.items() if entry.imputation)
PLAIN = any_of(name for name, entry in ANALYSES.items() if not entry.imputation)
# What a forest is fitted to: a whole table, or one imputation, such as "drug/steps/imputations/3".
FITTED = any_of([PLAIN, rf"{POOLED}/{paths.IMPUTATIONS}/\d+"])


def entry_of(wildcards):
    return ANALYSES[wildcards.analysis.split("/")[0]]


def split_cohorts(wildcards):
    """The folder with each imputation's cohort. How many there are is known once it is written."""
    return checkpoints.imputations_split.get(analysis=wildcards.analysis).output.cohorts


def of_each_imputation(file):
    def files(wildcards):
        count = len(list(Path(split_cohorts(wildcards)).glob("*.parquet")))
        folder = Path(ANALYSIS.format(analysis=wildcards.analysis))
        return [str(own / file) for own in paths.imputations(folder, count)]

    return files


def settings(step):
    """The settings that this step depends on, so that a change of any other does not rerun it."""
    return lambda wildcards: entry_of(wildcards).read_by(step)


def threads_to_prepare(wildcards):
    """An emulated trial has models of its own."""
    return 8 if entry_of(wildcards).may_emulate else 1


def table_digest(wildcards):
    """In `params`, in place of an input: Snakemake would take braces in a path for wildcards."""
    return file_digest(entry_of(wildcards).file)


def other_digests(wildcards):
    """Of the labels, and of the target's table."""
    entry = entry_of(wildcards)
    return [file_digest(file) for file in (entry.labels, entry.target_file) if file]


def compared_if_asked(wildcards):
    return [f"{ANALYSIS}/{paths.COMPARED}"] if entry_of(wildcards).compare else []


def by_file(least, per_million_cells):
    """A resource that grows with the table's rows times columns, and with each retry."""

    def amount(wildcards, attempt):
        cells = cells_in(Path(entry_of(wildcards).file))
        return int(attempt * (least + per_million_cells * cells / 1e6))

    return amount


def by_cohort(least, per_million_cells, per_million_rows=0):
    """The same for a job's prepared cohorts, where a row's share is that with 500 trees.

    Until a cohort is written, Snakemake shows the resource as <TBD>.
    """

    def amount(wildcards, input, attempt):
        shapes = [parquet_shape(file) for file in input if file.endswith(paths.COHORT)]
        per_row = per_million_rows * max(1, entry_of(wildcards).trees / 500)
        growth = sum(rows * (per_row + per_million_cells * columns) for rows, columns in shapes)
        return int(attempt * (least + growth / 1e6))

    return amount
