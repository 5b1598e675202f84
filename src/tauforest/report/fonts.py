"""Users' labels in figures, in any script.

Matplotlib's own font has Latin, Greek, Cyrillic, Hebrew and Arabic letters. Others come from the
fonts that are installed. Text that none of these can draw gets a tag, which the report explains.
"""

import base64
import hashlib
import textwrap
from functools import cache
from itertools import groupby
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

MAIN_FONT = "DejaVu Sans"
_COMMON_LETTERS = "DejaVu Sans Common"  # see typeface/README.md
# A letter of each script to find a font for: simplified and traditional Chinese, Japanese, Korean,
# the scripts of South Asia, Thai, Khmer, Myanmar and Ethiopic.
_SAMPLES = "龄齡あ한कকਕકକகకಕകකกកကአ"


def font_families() -> list[str]:
    """The main font, then those to fall back on, for matplotlib's `font.family`."""
    return list(_fonts())


def drawable(label: object, width: int = 36) -> str:
    """A user's label, with a tag for what no font has, and cut to leave room for the plot."""
    text = "".join(run if known else _tag(run) for known, run in _runs(str(label)))
    return text if len(text) <= width else text[: width - 1] + "…"


def wrapped(label: str, width: int = 52) -> str:
    """`drawable`, over at most three lines of this width."""
    return textwrap.fill(drawable(label, 3 * width), width, max_lines=3, placeholder="…")


def tags(text: str) -> dict[str, str]:
    """Each piece of `text` that no font has, by the tag that stands for it in figures."""
    return {_tag(run): run for known, run in _runs(text) if not known}


def _runs(text: str) -> list[tuple[bool, str]]:
    return [(known, "".join(letters)) for known, letters in groupby(text, _has_glyph)]


def _tag(text: str) -> str:
    return f"[{base64.b32encode(hashlib.sha256(text.encode()).digest())[:4].decode()}]"


@cache
def _has_glyph(letter: str) -> bool:
    return letter.isascii() or any(font.get_char_index(ord(letter)) for font in _fonts().values())


@cache
def _fonts() -> dict[str, FT2Font]:
    """The main font, and for each sample letter the plainest installed font that has it."""
    for file in Path(__file__).with_name("typeface").glob("*.ttf"):  # named after its weight
        font_manager.fontManager.ttflist.append(
            font_manager.FontEntry(
                str(file), name=_COMMON_LETTERS, weight=int(file.stem), size="scalable"
            )
        )
    chosen = {name: FT2Font(font_manager.findfont(name)) for name in (_COMMON_LETTERS, MAIN_FONT)}
    wanted = set(map(ord, _SAMPLES))
    # Matplotlib's own list of fonts is cached, and would miss one that was installed since.
    for path in sorted(font_manager.findSystemFonts(), key=lambda p: ("Sans" not in p, p)):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):  # a file that FreeType cannot read
            continue
        covered = {code for code in wanted if font.get_char_index(code)}
        if covered and _is_plain(font):
            font_manager.fontManager.addfont(path)
            chosen.setdefault(font.family_name, font)
            wanted -= covered
    return chosen


def _is_plain(font: FT2Font) -> bool:
    is_last_resort = "lastresort" in font.family_name.lower().replace(" ", "")  # it draws boxes
    return font.scalable and font.style_name in ("Regular", "Book", "W3") and not is_last_resort
