"""Columns whose values are told apart by label: the treatment, an event, ordered grades."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tauforest.inputs import codes
from tauforest.inputs.limits import MAX_ARMS, MIN_ROWS_PER_ARM
from tauforest.tables import cells, labels, losses, meanings
from tauforest.tables.meanings import TRUTH
from tauforest.tables.numerals import numbers_where_possible
from tauforest.tables.settings import Label
from tauforest.tables.table import Table, TableError, label_text, listing


@dataclass(frozen=True)
class Indicator:
    """A column as 1, 0 or missing, and the labels that stand for each."""

    values: pd.Series
    yes: list[str]
    no: list[str]


@dataclass(frozen=True)
class Arms:
    """A column as each row's position among three or more labels, the control's first."""

    values: pd.Series
    labels: list[str]


def treatment(
    table: Table, column: pd.Series, treated: Label | None, control: Label | None = None
) -> Indicator | Arms:
    """1 for the `treated` arm, which needs no naming if the values leave no doubt.

    With only the `control` named, there may be more arms than two.
    """
    named = cell_labels(table, column)
    chosen = chosen_labels(table, column, named, [] if treated is None else [treated])
    controls = chosen_labels(table, column, named, [] if control is None else [control])
    counts = named.value_counts()
    if len(counts) > 2 and controls and not chosen:
        return _arms(table, column, named.mask(named.isin(controls), controls[0]), controls[0])
    if len(counts) > 2:
        arms = [*chosen, *(label for label in counts.index if label not in chosen)][:2]
        several = "leave out --treated" if controls else "name the control as --control"
        amounts = _advice_on_amounts(named)
        raise TableError(
            f"Treatment {column.name!r} has more than two values: besides {listing(arms)} it has "
            f"{table.cells(named[named.notna() & ~named.isin(arms)])}. To compare up to "
            f"{MAX_ARMS} arms, {several}.{amounts} Otherwise choose two with --where, or "
            "declare codes with --missing."
        )
    if len(counts) < 2:
        values = f"only the value {counts.index[0]!r}" if len(counts) else "no values"
        blanks = " If an empty cell means the other arm, fill it in." if named.hasnans else ""
        raise TableError(
            f"Treatment {column.name!r} has {values}, so there is nothing to compare.{blanks}"
        )
    _refuse_no_answers(table, named)
    if set(chosen) & set(controls):
        raise TableError(f"--treated and --control both name {chosen[0]!r}.")
    others = [label for label in counts.index if controls and label not in controls]
    chosen = chosen or others or _evident(named)
    if not chosen and (coded := _coded(column, named)):
        one, zero = map(meanings.says_treated, coded)
        is_reversed = (one is False or zero is True) and one != zero
        chosen = [] if is_reversed else [coded[0]]
    if not chosen:
        raise TableError(
            f"Treatment {column.name!r} has the values {listing(sorted(counts.index))}. Say which "
            "one means treated with --treated."
        )
    return _indicator(named, chosen)


def _arms(table: Table, column: pd.Series, named: pd.Series, control: str) -> Arms:
    """The arms keep the file's order, if it has one. A stray value must not become an arm."""
    counts = named.value_counts()
    if len(counts) > MAX_ARMS:
        amounts = _advice_on_amounts(named)
        raise TableError(
            f"Treatment {column.name!r} has {len(counts):,} values, and the limit is {MAX_ARMS} "
            f"arms. The rarest are {listing(counts.index[::-1])}.{amounts} Otherwise join some, "
            "choose among them with --where, or declare codes with --missing."
        )
    _refuse_no_answers(table, named, list(counts.index))
    for label, count in counts.items():  # FOLFOX and FOLFOXIRI are two arms, unless one is rare
        rarer = named.where(named.map(counts).lt(count / 3) | (named == label))
        labels.refuse_lookalikes(table, rarer, [str(label)])
    if len(rare := named[named.map(counts) < MIN_ROWS_PER_ARM]):
        raise TableError(
            f"Treatment {column.name!r} has {table.cells(rare)}, but an arm needs at least "
            f"{MIN_ROWS_PER_ARM} rows. Mend those cells, or leave them out with "
            f"{cells.missing_option(named, rare.unique())}."
        )
    levels = map(_folded, labels.factor(table, column).cat.categories)
    order = [label for label in dict.fromkeys([control, *levels]) if label in counts]
    plain = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", label) for label in order]  # 10.0, beside 2.5
    positions = named.map({label: float(k) for k, label in enumerate(order)})
    return Arms(positions, plain if len(set(plain)) == len(order) else order)


def _advice_on_amounts(named: pd.Series) -> str:
    """A sentence if most labels start with a number, and are no mere numbering such as 1, 2, 3."""
    numbers = pd.Series(named.dropna().unique()).str.extract(r"^(\d+(?:[.,]\d+)?)")[0]
    is_numbering = (
        set(named.dropna()) <= set(map(str, range(len(numbers) + 1))) and len(numbers) <= MAX_ARMS
    )
    are_amounts = numbers.count() > len(numbers) / 2 and not is_numbering
    return f" For amounts, give --dose {named.name}." if are_amounts else ""


def yes_or_no(table: Table, column: pd.Series) -> pd.Series:
    """1 or 0, for a column of truth values in any usual spelling."""
    named = cell_labels(table, column)
    truths = {label: TRUTH.get(label.lower()) for label in named.dropna().unique()}
    values = named.map(truths).astype(float)
    if len(odd := named[named.notna() & values.isna()]):
        raise TableError(f"Column {column.name!r} must say yes or no, but has {table.cells(odd)}.")
    return values


def event(table: Table, column: pd.Series, wanted: list[Label], ends_a_time: bool) -> Indicator:
    """An event indicator or a binary outcome. Values that are not chosen count as no event."""
    named = cell_labels(table, column)
    present = sorted(named.dropna().unique())
    chosen = chosen_labels(table, column, named, wanted)
    if len(present) == 1 and named.hasnans and TRUTH.get(present[0]) != 0:
        raise TableError(
            f"Column {column.name!r} has only the value {present[0]!r}, and is empty in "
            f"{table.where(named.index[named.isna()])}. If empty means no event, fill those in. "
            f'If it means unknown, leave them out with --where "{column.name} = {present[0]}".'
        )
    if chosen := chosen or _evident_event(table, column, named, ends_a_time):
        _refuse_no_answers(table, named.mask(named.isin(chosen)), present)
        labels.refuse_lookalikes(table, named, chosen)
        if ends_a_time:
            _refuse_blank_survivors(table, named)
        return _indicator(named, chosen)
    if all(TRUTH.get(label) == 0 for label in present):
        raise TableError(f"Column {column.name!r} has no events.")
    rarest = named[named == named.value_counts().index[-1]]
    others = f" (the rarest is {table.cells(rarest)}); the others will count as no event"
    if ends_a_time:
        others += ", or as competing events if --competing names them"
    raise TableError(
        f"Column {column.name!r} has the values {listing(present, 10)}. Say which mean the event "
        f"with --event-value{others if len(present) > 2 else ''}."
    )


def _refuse_blank_survivors(table: Table, named: pd.Series) -> None:
    """Refuse a column such as the cause of death, which is left empty for those who are alive."""
    n_without = sum(
        count
        for label, count in named.value_counts().items()
        if TRUTH.get(label) == 0 or meanings.says_event(label) is False
    )
    empty = named.index[named.isna()]
    if len(empty) > max(n_without, losses.MANY * len(named)) and named.name not in table.as_is:
        raise TableError(
            f"Column {named.name!r} is empty in {table.where(empty)}, more often than it says that "
            "there was no event. If empty means no event, fill in 0. If it means unknown, name "
            "the column in --as-is."
        )


def _evident_event(
    table: Table, column: pd.Series, named: pd.Series, ends_a_time: bool
) -> list[str]:
    """The label of code 1, or yes, unless the labels or the column's name speak against it."""
    name = str(column.name)
    is_reversed = meanings.one_means_censored(name, table.column_labels.get(name, ""))
    chosen = _evident(named)
    if not chosen and (coded := _coded(column, named)):
        one, zero = map(meanings.says_event, coded)
        one_is_yes, zero_is_yes = map(meanings.says_yes, coded)
        if one is True or (zero is False and one is None):
            return [coded[0]]
        if one is False or zero is True:  # a binary outcome that is called "survived" may be so
            return [coded[0]] if is_reversed and not ends_a_time else []
        if one_is_yes is False or zero_is_yes:
            return []
        # A binary outcome is reported by its label, so any will do. Censoring must be certain.
        chosen = [coded[0]] if one_is_yes or zero_is_yes is False or not ends_a_time else []
    if ends_a_time and is_reversed and (chosen or set(named.dropna()) <= set(TRUTH)):
        raise TableError(
            f"Column {name!r} is named or labelled as if 1 meant censored, as CDISC's CNSR does. "
            "Say which value means the event with --event-value: 0 if so, and otherwise 1."
        )
    return chosen


def ordinal(table: Table, column: pd.Series, levels: Sequence[Label]) -> pd.Series:
    """An ordered factor. The order is the user's, the file's declared one, or that of numbers."""
    named = cell_labels(table, column)
    if levels:
        by_level = [labels_for(table, column, named, level) for level in levels]
        order = [label for matches in by_level for label in matches]
        if len(set(order)) < len(order):
            raise TableError("--levels names a level twice.")
        unlisted = named[named.notna() & ~named.isin(order)]
        if len(unlisted):
            raise TableError(
                f"Outcome {column.name!r} has {table.cells(unlisted)}, which --levels lacks."
            )
        named = named.replace({label: matches[0] for matches in by_level for label in matches})
        order = [matches[0] for matches in by_level if matches]
        return named.astype(pd.CategoricalDtype(order, ordered=True))
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        _refuse_no_answers(table, named)
        return labels.factor(table, column)
    values = numbers_where_possible(table, column)
    if values.count() < column.count():
        raise TableError(
            f"Outcome {column.name!r} has the labels {listing(named.dropna().unique(), 10)}. "
            "Give their order, lowest first, with --levels."
        )
    cells.refuse_codes(table, values)
    return labels.factor(table, values).cat.as_ordered()


def is_code(label: str) -> bool:
    """Whether a label such as "2" or "yes" says nothing without its column's name."""
    return len(label) == 1 or label in TRUTH or not any(map(str.isalpha, label))


def cell_labels(table: Table, column: pd.Series) -> pd.Series:
    """Each cell's label, with yes, no, true and false in lower case."""
    named = labels.factor(table, column).astype("str")
    return named.map({label: _folded(label) for label in named.dropna().unique()}).astype("str")


def _folded(label: str) -> str:
    return label.lower() if label.lower() in TRUTH else label


def _refuse_no_answers(table: Table, named: pd.Series, present: Sequence[str] = ()) -> None:
    """Refuse "Unknown", and 9 or 99 beside a few codes, where they would count as an answer."""
    if named.name in table.as_is:
        return
    numbers = {float(v): label for label in present if (v := labels.value_of(label)) is not None}
    strays = codes.stray_codes(np.repeat(list(numbers), codes.PILE))
    unknown = [numbers[v] for v in numbers if v in strays or (v < 0 and len(numbers) > 2)]
    unknown += [label for label in named.dropna().unique() if meanings.is_no_answer(label)]
    if len(faults := named[named.isin(unknown)]):
        raise TableError(
            f"Column {named.name!r} has {table.cells(faults)}, which would count as an answer. If "
            f"that means missing, give {cells.missing_option(named, faults.unique())}. If it is "
            "a real answer, name the column in --as-is."
        )


def labels_for(table: Table, column: pd.Series, named: pd.Series, wanted: Label) -> list[str]:
    """The labels that the user means, also by YAML's reading of yes or no."""
    present = list(named.dropna().unique())
    if isinstance(wanted, bool):
        return [label for label in present if TRUTH.get(label) == wanted]
    return labels.matching(table, column, present, label_text(wanted).strip())


def chosen_labels(
    table: Table, column: pd.Series, named: pd.Series, wanted: list[Label]
) -> list[str]:
    """`labels_for` each of the `wanted` values. One that the column lacks is refused."""
    by_value = [labels_for(table, column, named, label) for label in wanted]
    if [] in by_value:
        raise TableError(
            f"Column {column.name!r} never has the value {wanted[by_value.index([])]!r}. It has "
            f"{listing(sorted(named.dropna().unique()), 10) or 'no values'}."
        )
    return list(dict.fromkeys(label for matches in by_value for label in matches))


def _evident(named: pd.Series) -> list[str]:
    """The labels that mean yes, if every label is 0, 1, yes, no, true or false."""
    truth = {label: TRUTH.get(label, labels.value_of(label)) for label in named.dropna().unique()}
    is_evident = set(truth.values()) <= {0, 1}
    return [label for label, value in truth.items() if value == 1 and is_evident]


def _coded(column: pd.Series, named: pd.Series) -> tuple[str, str] | None:
    """The declared labels of the codes 1 and 0, if the column has no other codes."""
    by_code = named.groupby(labels.as_typed(column)).first()
    if "1" not in by_code.index or not set(by_code.index) <= {"0", "1"}:
        return None
    return by_code["1"], by_code.get("0", "")


def _indicator(named: pd.Series, yes: list[str]) -> Indicator:
    no = sorted(set(named.dropna().unique()) - set(yes))
    return Indicator(named.isin(yes).astype(float).where(named.notna()), yes, no)
