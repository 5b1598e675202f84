from tauforest.dag.job import log_to
from tauforest.studies.batch import save_batch
from tauforest.studies.simulate import simulate

log_to(snakemake.log[0])
job, params = snakemake.wildcards, snakemake.params
batch = {
    replicate: simulate(job.setup, int(job.n), int(job.p), replicate, params.seed, params.test_rows)
    for replicate in range(int(job.first), int(job.last) + 1)
}
save_batch(snakemake.output.data, batch)
