# The run that docs/reproduction/ shows: the main study and predMOB's at full size, the others
# at fewer replicates and the supplements at the smallest size only.
#   snakemake --cores 32 --configfile config/paper.yaml config/reproduction.yaml config/als.yaml

simulation:
  batch_size: 20
  run:
    - main
    - no_overlay
    - gao
    - gao_no_overlay
    - wager_athey
    - wager_athey_no_overlay
    - blended
    - calibrated
  studies:
    no_overlay: &supplement
      n: [800]
      p: [10]
      replicates: 10
    gao: *supplement
    gao_no_overlay: *supplement
    wager_athey: *supplement
    wager_athey_no_overlay: *supplement
    blended: *supplement
    calibrated:
      replicates: 20
      methods: [calibrated]
