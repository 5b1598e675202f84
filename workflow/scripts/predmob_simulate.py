from tauforest.dag.job import log_to
from tauforest.files import atomic
from tauforest.studies.markers.simulate import accuracy, identification

log_to(snakemake.log[0])
runs = range(int(snakemake.wildcards.first), int(snakemake.wildcards.last) + 1)
for study in (identification, accuracy):
    table = study(runs, snakemake.params.trees, snakemake.params.seed)
    with atomic(snakemake.output[study.__name__]) as path:
        table.to_csv(path, index=False, float_format="%.4g")
