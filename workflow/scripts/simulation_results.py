from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.studies.analysis import FIT, read_tables
from tauforest.studies.ratios import COLUMNS

log_to(snakemake.log[0])
mse = read_tables(snakemake.input.fits).drop_duplicates(FIT)[[*FIT, "mse"]]
write_text(snakemake.output.mse, mse.to_csv(index=False))
ratios = read_tables([snakemake.input.ratios])[COLUMNS]
write_text(snakemake.output.ratios, ratios.to_csv(index=False))
