from pathlib import Path

from tauforest.dag.job import log_to
from tauforest.report.analysis import applications_section

log_to(snakemake.log[0])
folders = [Path(report).parent for report in snakemake.input.reports]
applications_section(folders, snakemake.params.skipped).save(snakemake.output.section)
