"""The report and its first figure, for a forest that was fitted in Python."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from tauforest.analysis.of_a_forest import results_of
from tauforest.errors import NotEstimable
from tauforest.forest import ModelForest
from tauforest.report.analysis import analysis_document
from tauforest.report.blocks import Plot
from tauforest.report.designs import design
from tauforest.report.document import check_page


def first_figure(forest: ModelForest, settings: dict[str, Any]) -> Figure:
    """For one who holds the data, so nothing is withheld by default."""
    results = results_of(forest, **{"exact_counts": True} | settings).shown
    for block in design(results).figure(results):
        if isinstance(block, Plot):
            return block.draw()
    raise NotEstimable("there are too few patients or events to show effects by group")


def write_page(forest: ModelForest, path: Path, settings: dict[str, Any]) -> None:
    """See `ModelForest.report`."""
    check_page(path)
    analysis_document(results_of(forest, **settings)).save_page(path)
