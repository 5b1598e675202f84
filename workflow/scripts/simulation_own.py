import pandas as pd

from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.studies.batch import load_batch
from tauforest.studies.own import judge_own, own_method

log_to(snakemake.log[0])
job, params = snakemake.wildcards, snakemake.params
data, overlay = load_batch(snakemake.input.data), job.overlay == "overlay"
method = own_method(job.method, params.method)
rows = [
    {"setup": job.setup, "overlay": overlay, "family": family, "n": job.n, "p": job.p}
    | {"method": name, "replicate": r}
    | judge_own(name, method, data[r], family, overlay)
    for r, family, name in params.fits
]
write_text(snakemake.output.fits, pd.DataFrame(rows).to_csv(index=False))
