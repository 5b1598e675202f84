from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.studies.agreement import overall_tables
from tauforest.studies.analysis import read_tables

log_to(snakemake.log[0])
studies = {
    study: {table: read_tables([paths[k]]) for table, paths in snakemake.input.items()}
    for k, study in enumerate(snakemake.params.studies)
}
for name, table in overall_tables(studies).items():
    write_text(snakemake.output[name], table.to_csv(index=False))
