from tauforest.dag.job import log_to
from tauforest.files import atomic
from tauforest.studies.markers.gbsg2 import analyse, read_gbsg2

log_to(snakemake.log[0])
trial = read_gbsg2(snakemake.input.data)
analysis = analyse(trial, seed=snakemake.params.seed, **snakemake.params.forests)
for name, table in analysis._asdict().items():
    with atomic(snakemake.output[name]) as path:
        table.to_csv(path, index=False)
