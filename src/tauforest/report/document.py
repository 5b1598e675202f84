"""A report's blocks as files: the page, each figure as PNG and PDF, and each table as CSV."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tauforest.analysis import paths
from tauforest.analysis.own_files import make_room, own_files, write_listing
from tauforest.files import write_text
from tauforest.report.blocks import Block, Plot, Table
from tauforest.report.page import Section, page, render
from tauforest.report.style import save_figure, settle_layout

T = TypeVar("T")


@dataclass(frozen=True)
class Document:
    """A title, the blocks of the first screen, and those of each section by its heading."""

    title: str
    opening: list[Block]
    sections: dict[str, list[Block]]

    def blocks(self, kind: type[T]) -> list[T]:
        """All of one kind, in the page's order."""
        parts = [self.opening, *self.sections.values()]
        return [block for part in parts for block in part if isinstance(block, kind)]

    def html(self, figures: Mapping[str, Path]) -> str:
        """The page, with the PNG files in `figures` embedded. An empty section is left out."""
        sections = [
            Section(title, blocks_html(blocks, figures))
            for title, blocks in self.sections.items()
            if blocks
        ]
        return page(self.title, sections, opening=blocks_html(self.opening, figures))

    def save(self, folder: Path) -> None:
        """Write figures/, tables/ and report.html, in place of an earlier report's files."""
        names = [f"{paths.TABLES}/{table.name}.csv" for table in self.blocks(Table)]
        for plot in self.blocks(Plot):
            names += [f"{paths.FIGURES}/{plot.name}.{suffix}" for suffix in ("png", "pdf")]
        for earlier in own_files(folder):
            if earlier.startswith((f"{paths.FIGURES}/", f"{paths.TABLES}/")):
                (folder / earlier).unlink()
        for name in names:
            make_room(folder / name)
        write_listing(folder, names)
        for table in self.blocks(Table):
            # Without this mark, Excel takes UTF-8 for Windows text.
            write_text(folder / paths.TABLES / f"{table.name}.csv", "\ufeff" + table.csv())
        figures = save_plots(self.blocks(Plot), folder / paths.FIGURES)
        write_text(folder / paths.REPORT, self.html(figures))


def blocks_html(blocks: Iterable[Block], figures: Mapping[str, Path]) -> str:
    """The blocks as markup. A plot that `figures` lacks is left out."""
    kinds = [(type(block).__name__, block) for block in blocks]
    return render("blocks.html", blocks=kinds, figures=figures)


def save_plots(plots: Iterable[Plot], folder: Path) -> dict[str, Path]:
    """Writes each as PDF and PNG, and returns the PNG files by name."""
    saved = {}
    for plot in plots:
        figure, saved[plot.name] = plot.draw(), folder / f"{plot.name}.png"
        settle_layout(figure)
        save_figure(figure, saved[plot.name], folder / f"{plot.name}.pdf")
    return saved
