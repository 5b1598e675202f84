import sys
from pathlib import Path

from tauforest.dag.job import log_to
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings
from tauforest.tables.table import TableError

log_to(snakemake.log[0])
# Should this run fail, the last one's report must not pass for its result.
Path(snakemake.output.cohort).parents[1].joinpath("report.html").unlink(missing_ok=True)
try:
    cohort = prepare(Settings(**snakemake.params.settings))
except TableError as error:
    sys.exit(f"Error: {error}")
print(*cohort.describe(), sep="\n")
cohort.save(snakemake.output.cohort)
