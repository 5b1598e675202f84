import runpy

from tauforest.dag.job import log_to

log_to(snakemake.log[0])
runpy.run_module("tauforest.core", run_name="__main__")
