from pathlib import Path

from tauforest.dag.job import log_to
from tauforest.report.papers.study import present_study
from tauforest.studies.analysis import read_tables

log_to(snakemake.log[0])
tables = {name: read_tables([path]) for name, path in snakemake.input.items()}
present_study(snakemake.params.study, tables, Path(snakemake.output[0]).parent)
