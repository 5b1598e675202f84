"""The figures of one analysis, to draw again or to change."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from tauforest.analysis.results import Results
from tauforest.report.analysis import analysis_document
from tauforest.report.blocks import Plot


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    """Each figure of the report, after the name of its files."""
    for plot in analysis_document(results).blocks(Plot):
        yield plot.name, plot.draw()
