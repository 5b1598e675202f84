# snakemake --profile profiles/slurm --default-resources slurm_account=... slurm_partition=...
# Each rule states its own memory and time, which grow with each retry. See docs/slurm.md.
executor: slurm
jobs: 200
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60
