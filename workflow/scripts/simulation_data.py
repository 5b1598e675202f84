from tauforest.dag.job import log_to
from tauforest.studies.batch import save_batch
from tauforest.studies.own import own_setup
from tauforest.studies.simulate import simulate

log_to(snakemake.log[0])
job, params = snakemake.wildcards, snakemake.params
n, p = int(job.n), int(job.p)
own = params.own and own_setup(job.setup, params.own, p)
batch = {
    replicate: simulate(job.setup, n, p, replicate, params.seed, params.test_rows, own)
    for replicate in range(int(job.first), int(job.last) + 1)
}
save_batch(snakemake.output.data, batch)
