"""The look of every figure: journal widths, embedded fonts and a colour-blind-safe palette."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from tauforest.files import atomic
from tauforest.report.fonts import font_families

# Okabe and Ito's palette.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
SKY = "#56B4E9"
PURPLE = "#CC79A7"
YELLOW = "#F0E442"
GREY = "#777777"
PALETTE = [BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, YELLOW, GREY]

PAGE_WIDTH = 7.2  # inches: the text width of a journal page
COLUMN_WIDTH = 3.6  # that of one column. Such a figure can be read on a phone.

RC: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "figure.constrained_layout.use": True,
    "figure.figsize": (PAGE_WIDTH, 4),
    "figure.labelsize": 9,
    "font.size": 8,
    "grid.color": "#E3E3E3",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "text.parse_math": False,  # a column named "$x$" stays text
    "xtick.labelsize": 7,
    "xtick.major.width": 0.6,
    "ytick.labelsize": 7,
    "ytick.major.width": 0.6,
}
# Matplotlib takes a layout engine of None for these settings' default, also after each save.
_NO_NEW_LAYOUT: dict[Any, Any] = {
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the shared style without changing the caller's own; use as `@styled()` or `with`."""
    with _without_notes_on_fonts(), mpl.rc_context(RC | {"font.family": font_families()}):
        yield


@contextmanager
def _without_notes_on_fonts() -> Iterator[None]:
    """Matplotlib logs each font that lacks a weight such as bold, and takes the nearest one."""
    logger = logging.getLogger("matplotlib.font_manager")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def settle_layout(figure: Figure) -> None:
    """Lay the figure out now. Matplotlib would do it for each file, after a drawing on trial."""
    with styled():
        ConstrainedLayoutEngine().execute(figure)
    with mpl.rc_context(_NO_NEW_LAYOUT):
        figure.set_layout_engine(None)


@styled()
def save_figure(figure: Figure, *paths: str | Path) -> None:
    """Save in the format of each path's suffix. The files hold no date, so reruns are identical."""
    for path in map(Path, paths):
        undated = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(path.suffix)
        with (
            atomic(path) as partial,
            mpl.rc_context(_NO_NEW_LAYOUT),
            _fonts_without_layout_tables(),
        ):
            figure.savefig(partial, metadata=undated)


@contextmanager
def _fonts_without_layout_tables() -> Iterator[None]:
    """Embed fonts without their rules for placing letters: in a PDF, every letter has its place.

    Cutting those rules down to the letters in use takes longer than drawing the figure, and
    matplotlib has no setting for it.
    """
    dropped = subset.Options._drop_tables_default
    subset.Options._drop_tables_default = [*dropped, "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    try:
        yield
    finally:
        subset.Options._drop_tables_default = dropped
