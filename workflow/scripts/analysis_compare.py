from tauforest.steps.forest import write_compared
from tauforest.steps.job import run_step

run_step(write_compared, snakemake)
