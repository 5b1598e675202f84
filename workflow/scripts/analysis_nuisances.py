from tauforest.analysis.nuisances import fit_nuisances
from tauforest.dag.job import log_to
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

log_to(snakemake.log[0])
cohort, settings = Cohort.load(snakemake.input.cohort), Settings(**snakemake.params.settings)
fit_nuisances(cohort, settings, snakemake.threads).save(snakemake.output.nuisances)
