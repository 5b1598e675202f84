# The default method's own checks, with no other study. About 4.5 CPU hours.
#   snakemake --cores 32 --configfile config/audit.yaml

simulation: false
predmob: false
applications: false

audit: &repeated
  seed: 1
  runs: 200
  runs_per_job: 5
  trees: 500

decisions: *repeated

designs: *repeated

imputation:
  <<: *repeated
  trees: 100 # a run fits five forests
