from tauforest.steps.job import run_step
from tauforest.steps.pool import write_pooled

run_step(write_pooled, snakemake)
