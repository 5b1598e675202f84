# The default method's own checks, with no other study. About 2 CPU hours.
#   snakemake --cores 32 --configfile config/audit.yaml

simulation: false
predmob: false
applications: false

audit:
  seed: 1
  runs: 60
  runs_per_job: 5
  trees: 500

real_tables:
  seed: 2028
  runs: 688 # 16 on each table
  runs_per_job: 16
  trees: 500

time_zero:
  seed: 2029
  runs: 200 # 20 of each design, each with four strategies
  runs_per_job: 10
  trees: 500

protocol:
  seed: 2030
  runs: 300 # a third with a hidden confounder
  runs_per_job: 30
  trees: 500
