from tauforest.steps.forest import write_forest
from tauforest.steps.job import run_step

run_step(write_forest, snakemake)
