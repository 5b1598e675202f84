from tauforest.steps.job import run_step
from tauforest.steps.report import write_report

run_step(write_report, snakemake)
