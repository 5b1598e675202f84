from tauforest.steps.cohort import write_cohort
from tauforest.steps.job import run_step

run_step(write_cohort, snakemake)
