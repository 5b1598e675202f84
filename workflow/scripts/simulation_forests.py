import pandas as pd

from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.studies.batch import load_batch
from tauforest.studies.forests import judge_forest

log_to(snakemake.log[0])
job, params = snakemake.wildcards, snakemake.params
data = load_batch(snakemake.input.data)
nuisances = load_batch(snakemake.input.nuisances) if snakemake.input.nuisances else {}
overlay = job.overlay == "overlay"
rows = [
    {"setup": job.setup, "overlay": overlay, "family": family, "n": job.n, "p": job.p}
    | {"method": method, "replicate": r}
    | judge_forest(
        data[r], nuisances.get(r, {}), family, overlay, method, params.trees, params.ordinal_scores
    )
    for r, family, method in params.fits
]
write_text(snakemake.output.fits, pd.DataFrame(rows).to_csv(index=False))
