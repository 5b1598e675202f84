from tauforest.analysis.forests import compared_effects
from tauforest.analysis.nuisances import Nuisances
from tauforest.dag.job import log_to
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

log_to(snakemake.log[0])
cohort, settings = Cohort.load(snakemake.input.cohort), Settings(**snakemake.params.settings)
nuisances = Nuisances.load(snakemake.input.nuisances)
compared_effects(cohort, settings, nuisances, snakemake.threads).to_csv(snakemake.output.effects)
