import pandas as pd

from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.studies.repeated import STUDIES

log_to(snakemake.log[0])
job, params = snakemake.wildcards, snakemake.params
runs = range(int(job.first), int(job.last) + 1)
rows = [row for run in runs for row in STUDIES[job.study].run(run, params.seed, params.trees)]
write_text(snakemake.output.runs, pd.DataFrame(rows).to_csv(index=False, float_format="%.6g"))
