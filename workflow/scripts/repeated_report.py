import pandas as pd

from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.report.papers.repeated import SECTIONS
from tauforest.studies.repeated import STUDIES

log_to(snakemake.log[0])
study, output = snakemake.wildcards.study, snakemake.output
runs = pd.concat(map(pd.read_csv, snakemake.input.runs))
summary = STUDIES[study].summarise(runs).reset_index()
for path, table in [(output.runs, runs), (output.summary, summary)]:
    write_text(path, table.to_csv(index=False, float_format="%.4g"))
SECTIONS[study](summary).save(output.section)
