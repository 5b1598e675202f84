from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.studies.analysis import analyse, read_tables

log_to(snakemake.log[0])
for name, table in analyse(read_tables(snakemake.input.fits), snakemake.params.study).items():
    write_text(snakemake.output[name], table.to_csv(index=False))
