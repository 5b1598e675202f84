from tauforest.steps.job import run_step
from tauforest.steps.pool import write_pooled_compared

run_step(write_pooled_compared, snakemake)
