"""The generated reference, as far as it can be checked without the tools of `make docs`."""

import re
import runpy
from pathlib import Path
from pkgutil import resolve_name

import tauforest
from tauforest.tables.settings import KEYS

DOCS = Path(__file__).parents[2] / "docs"


def generated(page: str) -> str:
    hook = runpy.run_path(str(DOCS / "site" / "reference.py"))
    return hook["on_page_markdown"]((DOCS / page).read_text(encoding="utf-8"))


def test_the_page_of_options_has_every_key() -> None:
    assert set(re.findall(r"key `(\w+)`", generated("options.md"))) == set(KEYS)


def test_the_python_reference_has_every_export_and_names_only_what_exists() -> None:
    paths = re.findall(r"^::: (\S+)", generated("api.md"), re.MULTILINE)
    assert {resolve_name(path).__name__ for path in paths} >= set(tauforest.__all__)
