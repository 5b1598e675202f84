# snakemake --profile profiles/slurm --default-resources slurm_account=... slurm_partition=...
# Each rule states its own memory and time, which grow with each retry. See docs/slurm.md.
executor: slurm
jobs: 200
local-cores: 2
retries: 2
keep-going: true
latency-wait: 60
# Snakemake retries a preempted job, so SLURM must not resume it too.
slurm-no-requeue: true
# A batch's nuisances and forests are one cluster job, which does them in turn on one core.
resources: {turns: 1}
set-resource-scopes: {turns: local}
