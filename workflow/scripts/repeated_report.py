from pathlib import Path

import pandas as pd

from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.report.papers.repeated import SECTIONS
from tauforest.studies.repeated import STUDIES

FORMAT = {"index": False, "float_format": "%.4g"}

log_to(snakemake.log[0])
study, output = snakemake.wildcards.study, snakemake.output
# A batch is empty if its runs had nothing to judge.
batches = [path for path in map(Path, snakemake.input.runs) if path.read_text().strip()]
write_text(output.runs, pd.concat(map(pd.read_csv, batches)).to_csv(**FORMAT))
runs = pd.read_csv(output.runs)  # as published, so that the summary can be recomputed from them
summary = STUDIES[study].summarise(runs).reset_index()
write_text(output.summary, summary.to_csv(**FORMAT))
SECTIONS[study](summary).save(output.section)
