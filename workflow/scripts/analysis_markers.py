from tauforest.steps.job import run_step
from tauforest.steps.markers import write_markers

run_step(write_markers, snakemake)
