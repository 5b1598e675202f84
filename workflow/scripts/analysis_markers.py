from tauforest.analysis.markers import screen_markers
from tauforest.analysis.nuisances import Nuisances
from tauforest.analysis.results import write_json
from tauforest.dag.job import log_to
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

log_to(snakemake.log[0])
cohort, settings = Cohort.load(snakemake.input.cohort), Settings(**snakemake.params.settings)
nuisances = Nuisances.load(snakemake.input.nuisances)
write_json(screen_markers(cohort, settings, nuisances, snakemake.threads), snakemake.output.markers)
