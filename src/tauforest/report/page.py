"""Offline HTML pages: one file each, with styles and figures embedded and all text escaped."""

import base64
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tauforest import __version__
from tauforest.files import write_text

LIBRARIES = ["numba", "lightgbm", "numpy", "scipy", "pandas", "scikit-learn"]


@dataclass(frozen=True)
class Section:
    """A titled part of a page. `html` is trusted markup: make it with `render`."""

    title: str
    html: str

    def save(self, path: str | Path) -> None:
        """Write it as JSON, for the rule that joins the sections."""
        write_text(path, json.dumps(asdict(self)))

    @classmethod
    def load(cls, path: str | Path) -> "Section":
        """Read what `save` wrote."""
        return cls(**json.loads(Path(path).read_text(encoding="utf-8")))


def _data_uri(png: str | Path | bytes) -> str:
    content = png if isinstance(png, bytes) else Path(png).read_bytes()
    return "data:image/png;base64," + base64.b64encode(content).decode()


_TEMPLATES = Environment(
    loader=PackageLoader("tauforest.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["data_uri"] = _data_uri


def render(template: str, /, **context: Any) -> str:
    """Fill a template of report/templates/."""
    return _TEMPLATES.get_template(template).render(**context)


def page(
    title: str,
    sections: Sequence[Section],
    lead: str = "",
    opening: str = "",
    appendix: Sequence[Section] = (),
) -> str:
    """A whole page: the title, a paragraph of plain text, the contents and the sections.

    `opening` is trusted markup, which comes before the contents. The sections of an `appendix` are
    folded on a screen, and printed in full. Their titles take the place of the contents.
    """
    return render(
        "page.html", title=title, lead=lead, opening=opening, sections=sections, appendix=appendix
    )


def versions() -> dict[str, str]:
    """The versions of the software that results depend on."""
    ours = {"tauforest": __version__, "Python": python_version()}
    return ours | {name: version(name) for name in LIBRARIES}
