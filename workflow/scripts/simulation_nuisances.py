from tauforest.dag.job import log_to
from tauforest.studies.batch import load_batch, save_batch
from tauforest.studies.nuisances import fit_nuisances

log_to(snakemake.log[0])
data, overlay = load_batch(snakemake.input.data), snakemake.wildcards.overlay == "overlay"
nuisances = {
    replicate: fit_nuisances(data[replicate], families, overlay)
    for replicate, families in snakemake.params.families.items()
}
save_batch(snakemake.output.nuisances, nuisances)
