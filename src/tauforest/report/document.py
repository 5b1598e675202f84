"""A report's blocks as files: the page, each figure as PNG and PDF, and each table as CSV."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from tauforest.analysis import paths
from tauforest.analysis.own_files import make_room, own_files, write_listing
from tauforest.errors import InputError
from tauforest.files import write_text
from tauforest.report.blocks import Block, Plot, Table
from tauforest.report.page import Section, page, render
from tauforest.report.style import save_figure, settle_layout

T = TypeVar("T")
_MARK = b"<!-- A single page, which tauforest may replace. -->"


@dataclass(frozen=True)
class Document:
    """A title, the blocks of the first screen, and those of each section by its heading."""

    title: str
    opening: list[Block]  # a plot among them stands beside those before it, but the first
    sections: dict[str, list[Block]]
    appendix: dict[str, list[Block]] = field(default_factory=dict)  # folded

    def blocks(self, kind: type[T]) -> list[T]:
        """All of one kind, in the page's order."""
        parts = [self.opening, *self.sections.values(), *self.appendix.values()]
        return [block for part in parts for block in part if isinstance(block, kind)]

    def html(self, figures: Mapping[str, Path]) -> str:
        """The page, with the PNG files in `figures` embedded. An empty section is left out."""
        numbers = {plot.name: k for k, plot in enumerate(self.blocks(Plot), 1)}
        markup = partial(blocks_html, figures=figures, numbers=numbers)

        def filled(parts: dict[str, list[Block]]) -> list[Section]:
            return [Section(title, markup(blocks)) for title, blocks in parts.items() if blocks]

        opening = markup(self.opening)
        if places := [k for k, block in enumerate(self.opening) if isinstance(block, Plot)]:
            (lead, *answers), (plot, *rest) = self.opening[: places[0]], self.opening[places[0] :]
            wide = [block for block in answers if isinstance(block, Table)]
            beside = [block for block in answers if not isinstance(block, Table)]
            glance = render("glance.html", answers=markup(beside), figure=markup([plot]))
            opening = markup([lead, *wide]) + glance + markup(rest)
        return page(self.title, filled(self.sections), "", opening, filled(self.appendix))

    def save_page(self, path: str | Path) -> None:
        """Write the page alone."""
        with TemporaryDirectory() as scratch:
            html = self.html(save_plots(self.blocks(Plot), Path(scratch)))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_text(path, html.replace("<head>", f"<head>{_MARK.decode()}", 1))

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


def check_page(path: Path) -> None:
    """Raises InputError unless a page may be written there. Only an earlier one is replaced."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"The page is HTML, so its name must end in .html, and not be {path.name}."
        )
    if path.exists() and path.stat().st_size:
        with open(path, "rb") as earlier:
            if _MARK not in earlier.read(1000):
                raise InputError(
                    f"{path} exists, and is no such page of tauforest's. Choose another name."
                )


def blocks_html(
    blocks: Iterable[Block], figures: Mapping[str, Path], numbers: Mapping[str, int] | None = None
) -> str:
    """The blocks as markup, with any plots' `numbers`. A plot that `figures` lacks is left out."""
    kinds = [(type(block).__name__, block) for block in blocks]
    return render("blocks.html", blocks=kinds, figures=figures, numbers=numbers or {})


def save_plots(plots: Iterable[Plot], folder: Path) -> dict[str, Path]:
    """Writes each as PDF and PNG, and returns the PNG files by name."""
    saved = {}
    for plot in plots:
        figure, saved[plot.name] = plot.draw(), folder / f"{plot.name}.png"
        settle_layout(figure)
        save_figure(figure, saved[plot.name], folder / f"{plot.name}.pdf")
    return saved
