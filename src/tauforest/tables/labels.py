"""Cells as labels. A label never passes through a float: 250.1 and 250.10 are two diagnoses."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

from tauforest.inputs import spelling
from tauforest.inputs.limits import MAX_LEVELS, MIN_COUNT
from tauforest.tables import meanings
from tauforest.tables.table import Table, TableError, label_text, listing

_MOST_QUOTED = 10  # labels in a column; more, or rare ones, may be patients' names
_WHOLE = r"-?\d+(?:[.,]0{1,2})?"
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,3})?")


def as_typed(column: pd.Series) -> pd.Series:
    """Each cell as text."""
    if column.dtype == "str":
        return column
    codes, distinct = pd.factorize(column)
    texts = pd.Series([label_text(value) for value in distinct], dtype="str")
    return texts.reindex(codes).set_axis(column.index).rename(column.name)


def read(table: Table, column: pd.Series) -> pd.Series:
    """Each cell's label: its declared one, or else its text, with one spelling for each label.

    Words that differ only in case, accents or spacing take their commonest spelling. Short codes
    that differ so are refused. A column that is named in --factors is kept as it was typed.
    """
    names = _names(table, as_typed(column))
    return as_typed(column).map(names).astype("str")


def factor(table: Table, column: pd.Series) -> pd.Series:
    """`read` as a factor. Levels keep the file's order, or are sorted, numbers by value."""
    if (count := column.nunique()) > MAX_LEVELS:
        raise TableError(
            f"Column {column.name!r} has {count:,} different labels; the limit is {MAX_LEVELS:,}. "
            "Group them, or exclude the column."
        )
    text = as_typed(column)
    names = _names(table, text)
    if isinstance(column.dtype, pd.CategoricalDtype):
        order, ordered = [c for c in column.cat.categories if c in names], column.cat.ordered
    else:
        are_numbers = all(value_of(cell) is not None for cell in names)
        order = sorted(names, key=_by_value if are_numbers else lambda cell: _natural(names[cell]))
        ordered = column.name in table.ordered
    levels = list(dict.fromkeys(names[cell] for cell in order))
    return text.map(names).astype(pd.CategoricalDtype(pd.Index(levels, dtype="str"), ordered))


def is_labelled(table: Table, column: pd.Series) -> bool:
    """Whether a statistics package's value labels cover most of the column's values."""
    if not (declared := table.value_labels.get(str(column.name))):
        return False
    names = [declared.get(label_text(value)) for value in column.dropna().unique()]
    answers = [name for name in names if name is None or not meanings.is_no_answer(name)]
    return answers.count(None) < len(answers) / 2


def matching(table: Table, column: pd.Series, present: list[str], wanted: str) -> list[str]:
    """Those of the `present` labels that a user means by a label, a code or another spelling."""
    declared = table.value_labels.get(str(column.name), {})
    number = value_of(wanted)
    code = wanted if number is None or number != int(number) else str(int(number))
    for text in (wanted, declared.get(wanted), declared.get(code)):
        if text in present:
            return [str(text)]
    if number is not None and column.name not in table.factors:
        return [label for label in present if value_of(label) == number]
    key = spelling.spelling_key(declared.get(code, wanted))
    alike = [label for label in present if spelling.spelling_key(label) == key]
    return alike if len(alike) == 1 else []


def refuse_lookalikes(table: Table, named: pd.Series, chosen: list[str]) -> None:
    """Refuse labels such as "D", "Daed" or "Died" beside a chosen "Dead"."""
    if named.name in table.as_is | table.factors:
        return
    others = [label for label in named.dropna().unique() if label not in chosen]
    for label in chosen:
        alike = [
            other
            for other in others
            if spelling.may_be_a_slip(label, other) or meanings.are_synonyms(label, other)
        ]
        if alike:
            raise TableError(
                f"Column {named.name!r} has {table.cells(named[named.isin(alike)])}, which would "
                f"not count as {label!r}. If they mean the same, write them in one way. If not, "
                "name the column in --as-is."
            )


def value_of(label: str) -> Decimal | None:
    """The exact number that a label spells, with either decimal mark, or None."""
    return Decimal(label.replace(",", ".")) if _NUMBER.fullmatch(label) else None


def _names(table: Table, text: pd.Series) -> dict[str, str]:
    """The label of each distinct cell."""
    counts, is_exact = text.value_counts(), text.name in table.factors
    cells = counts.index
    plain = cells
    if len(cells) and cells.str.fullmatch(_WHOLE).all():  # a gap makes programs write 2 as 2.0
        plain = cells.str.replace(r"[.,]0+$", "", regex=True)
        plain = cells if is_exact and plain.has_duplicates else plain
    declared = table.value_labels.get(str(text.name), {})
    names = {cell: declared.get(code, code) for cell, code in zip(cells, plain, strict=True)}
    if is_exact:
        return names
    usual: dict[str, str] = {}
    for spellings in spelling.variants(dict.fromkeys(names.values())):
        if not spelling.mean_the_same(spellings):
            rare = text[text.map(names) == spellings[-1]]
            raise TableError(
                f"Column {text.name!r} spells a label in more than one way ({listing(spellings)}): "
                f"{table.cells(rare)}. Spell it in one way, or name the column in --factors to "
                "keep them apart."
            )
        usual |= dict.fromkeys(spellings[1:], spellings[0])
    joined = {cell: usual.get(label, label) for cell, label in names.items()}
    sizes = counts.groupby(joined).sum() if usual else counts
    if usual and (len(sizes) > _MOST_QUOTED or sizes[list(usual.values())].min() < MIN_COUNT):
        table.note(f"Spellings in {text.name!r} that differ only in case or spaces were joined.")
    elif usual:
        pairs = listing((f"{rare!r} as {common!r}" for rare, common in usual.items()), quote=False)
        table.note(f"Spellings in {text.name!r} were joined: {pairs}.")
    return joined


def refuse_lost_digits(column: pd.Series) -> None:
    """Refuse ids that a spreadsheet or a float has already rounded, so that several are one."""
    if column.dtype == float:
        is_rounded = (np.abs(column) >= 2**53).any()
    else:
        is_rounded = as_typed(column).str.fullmatch(r"\d[.,]\d+[Ee]\+(?:1[1-9]|[2-9]\d)").any()
    if is_rounded:
        raise TableError(
            f"Column {column.name!r} holds long ids that were rounded before tauforest read them, "
            "so different ones may look alike. Export the column as text."
        )


def _by_value(label: str) -> tuple:
    return value_of(label), label


def _natural(label: str) -> tuple:
    """A key that puts "<20" before "20-50" before ">50", and "T2" before "T10"."""
    parts = re.split(r"([0-9]{1,15})", label.lstrip("<>=≤≥ "))
    words = [int(part) if position % 2 else part for position, part in enumerate(parts)]
    return words[:2], not label.startswith(("<", "≤")), words, label
