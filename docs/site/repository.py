"""Makes the links of the repository's Markdown work on the site too.

README.md becomes the home page. Any other file outside docs/ that a page links to is taken into the
site under repository/: Markdown and pictures as they are, and other text as a listing.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
#: The path in a link or an image, unless it has a scheme.
LINK = re.compile(r"(?<=\]\()(?![a-z]+:)[^)#\s]+")
AS_THEY_ARE = {".md", ".csv", ".png", ".svg", ".pdf"}

_sources: dict[str, Path] = {}  # of each page that is written in Markdown, by its place


def place(path: Path) -> str:
    """Where a file of the repository stands among the site's sources."""
    if path == ROOT / "README.md":
        return "index.md"
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    ending = "" if path.suffix in AS_THEY_ARE else ".md"
    return f"repository/{path.relative_to(ROOT).as_posix()}{ending}"


def content(path: Path) -> bytes | str:
    """What the site shows for a file outside docs/."""
    if path.suffix in AS_THEY_ARE:
        return path.read_bytes()
    listing = f"````{path.suffix[1:] or 'text'}\n{path.read_text(encoding='utf-8')}\n````"
    return f"---\nsearch: {{exclude: true}}\n---\n# {path.relative_to(ROOT)}\n\n{listing}\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Adds the files that the pages lead to. A missing one is left for MkDocs to report."""
    _sources.clear()
    waiting = [ROOT / "README.md", *(DOCS / page.src_uri for page in files.documentation_pages())]
    while waiting:
        path = waiting.pop()
        if not (path.is_relative_to(ROOT) and path.is_file()) or place(path) in _sources:
            continue
        if place(path) not in files.src_uris:
            level = InclusionLevel.NOT_IN_NAV
            files.append(
                File.generated(config, place(path), content=content(path), inclusion=level)
            )
        if path.suffix == ".md":
            _sources[place(path)] = path
            links = LINK.findall(path.read_text(encoding="utf-8"))
            waiting += [(path.parent / link).resolve() for link in links]
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Points each link at its file's place in the site."""
    here = page.file.src_uri
    if here not in _sources:
        return markdown

    def moved(link: re.Match[str]) -> str:
        target = (_sources[here].parent / link[0]).resolve()
        return posixpath.relpath(place(target), posixpath.dirname(here) or ".")

    return LINK.sub(moved, markdown)
