# The run that docs/reproduction/ shows: every cell of config/paper.yaml, with fewer replicates
# outside the main study.
#   snakemake --cores 32 --configfile config/paper.yaml config/reproduction.yaml config/als.yaml

simulation:
  studies:
    no_overlay: &ten {replicates: 10}
    gao: *ten
    gao_no_overlay: *ten
    wager_athey: *ten
    wager_athey_no_overlay: *ten
    blended: *ten
    ordinal_scores: &twenty {replicates: 20}
    forest_propensity: *twenty
    calibrated: *twenty
    calibrated_wager_athey: *ten
    inference: *twenty

predmob: {runs: 200, runs_per_job: 25}
