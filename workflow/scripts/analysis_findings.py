from tauforest.steps.findings import write_findings
from tauforest.steps.job import run_step

run_step(write_findings, snakemake)
