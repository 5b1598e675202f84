from tauforest.analysis.effects import training_effects, write_effects
from tauforest.analysis.forests import fit_forest
from tauforest.analysis.nuisances import Nuisances
from tauforest.analysis.results import write_json
from tauforest.analysis.summary import summarise
from tauforest.dag.job import log_to
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

log_to(snakemake.log[0])
cohort, settings = Cohort.load(snakemake.input.cohort), Settings(**snakemake.params.settings)
nuisances = Nuisances.load(snakemake.input.nuisances)
forest = fit_forest(cohort, settings, nuisances, n_jobs=snakemake.threads)
write_effects(training_effects(forest, cohort), snakemake.output.effects)
write_json(summarise(forest, cohort, settings, nuisances), snakemake.output.summary)
forest.save(snakemake.output.model)
