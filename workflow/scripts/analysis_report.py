from pathlib import Path

from tauforest.analysis.results import Results
from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.report.analysis import analysis_page
from tauforest.report.analysis_figures import save_figures

log_to(snakemake.log[0])
results = Results.load(Path(snakemake.output.html).parent)
figures = save_figures(results, Path(snakemake.output.figures))
write_text(snakemake.output.html, analysis_page(results, figures))
