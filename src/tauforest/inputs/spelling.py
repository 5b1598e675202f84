"""The one rule for labels that are spelt in more than one way, and the words in a name."""

import re
import unicodedata
from collections.abc import Iterable

from tauforest.errors import InputError

_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_SPACING = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=\w)")
_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case: "patientID_2" has patient, id and 2."""
    plain = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", name))
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", plain)]


def spelling_key(label: str) -> str:
    """What is left of a label without its case, accents, spacing, leading zeros and final stop."""
    folded = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", label).casefold())
    folded = _INVISIBLE.sub("", folded)
    key = "".join(_SPACING.sub("", folded).split()).rstrip(".")
    return _LEADING_ZEROS.sub("", key) or label


def variants(labels: Iterable[str]) -> list[list[str]]:
    """The sets of two or more of these distinct labels that have one key, each in their order."""
    by_key: dict[str, list[str]] = {}
    for label in labels:
        by_key.setdefault(spelling_key(label), []).append(label)
    return [spellings for spellings in by_key.values() if len(spellings) > 1]


def mean_the_same(spellings: list[str]) -> bool:
    """Are these variants words, as "Bern" and "bern" are? In codes, as in "Aa", case may count."""

    def is_wording(label: str) -> bool:
        words = re.findall(r"[^\W\d_]+", label)
        is_usual = all(word in (word.lower(), word.upper(), word.title()) for word in words)
        return is_usual and (any(len(word) > 2 for word in words) or label.lower() == "no")

    visible = [_INVISIBLE.sub("", unicodedata.normalize("NFKC", label)) for label in spellings]
    return len({"".join(label.split()) for label in visible}) == 1 or all(map(is_wording, visible))


def refuse_variants(labels: Iterable[object], name: str) -> None:
    """Raises InputError if the argument `name` spells one of its distinct labels in two ways."""
    words = [label for label in labels if isinstance(label, str)]
    for spellings in filter(mean_the_same, variants(words)):
        raise InputError(
            f"{name} spells one label in several ways: {', '.join(map(repr, spellings))}. "
            "Spell it in one way, or use numbers"
        )


def may_be_a_slip(first: str, second: str) -> bool:
    """Could these be one word, but for a stray mark, an abbreviation or one slip of a finger?"""
    short, long = sorted((label.strip("*'\"`?!") for label in (first, second)), key=len)
    if short.lower() == long.lower():
        return True
    is_word = len(long) >= 4 and long.isalpha() and not re.search(r"[a-z][A-Z]|^[IVX]+$", long)
    short, long = short.lower(), long.lower()
    if not is_word or short[:1] != long[0]:  # "typical" and "atypical" are no slip
        return False

    def with_one_dropped(word: str) -> set[str]:
        return {word[:k] + word[k + 1 :] for k in range(len(word) + 1)}

    return len(short) == 1 or bool(with_one_dropped(short) & with_one_dropped(long))
