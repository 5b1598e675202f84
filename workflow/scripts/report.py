from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.report.page import Section
from tauforest.report.papers.reproduction import reproduction_page

log_to(snakemake.log[0])
sections = [Section.load(path) for path in snakemake.input.sections]
write_text(snakemake.output.html, reproduction_page(sections, snakemake.params.config))
