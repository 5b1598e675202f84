"""Covariates that give away the treatment or the outcome."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

MIN_ROWS_TO_JUDGE = 10  # per class; with fewer, chance alone separates the classes
PROBE_ROWS = 128


def leaks(X: pd.DataFrame, y: Any, treatment: np.ndarray) -> list[str]:
    """A message for each covariate that determines the treatment or copies the outcome."""
    if len(treatment) != len(X):
        return []
    arms = [1] if treatment.max() <= 1 else range(int(treatment.max()) + 1)
    arm_tests = [_separation_test(treatment == arm, slack=0.02) for arm in arms]
    outcome_tests = list(_outcome_tests(y, len(X)))
    columns = {name: _Values.of(column) for name, column in X.items()}
    problems = []
    for name, values in columns.items():
        if any(determines(values) for determines in arm_tests):
            problems.append(
                f"Covariate {name!r} determines the treatment, so no treated and untreated "
                "patients are alike. If it records the treatment (a dose, say), exclude it. "
                "If whole sites had one treatment, give it as the cluster instead."
            )
        elif any(copies(values) for copies in outcome_tests):
            problems.append(
                f"Covariate {name!r} copies the outcome, wholly or in many rows. Exclude it, and "
                "everything else that was recorded after treatment began."
            )
    if not problems and (parts := _parts_of_outcome(columns, y, len(X))):
        problems.append(
            f"The outcome can be worked out from the covariates {', '.join(map(repr, parts))}. "
            "Exclude those that were recorded after treatment began."
        )
    return problems


def copies_of_dose(X: pd.DataFrame, dose: np.ndarray) -> dict[Hashable, str]:
    """A message for each covariate that is the dose in other units, or a grouping of it."""
    doses, found = _Values(dose, True), {}
    copies = _copy_test(doses, is_time=False)
    for name, column in X.items():
        values = _Values.of(column)
        level = pd.factorize(values.x, use_na_sentinel=False)[0]
        if level.max() >= 20:  # as with the days on the drug, which only the untreated lack
            level = np.select([np.isnan(values.x), values.x == 0], [1, 2])
        means = pd.Series(dose).groupby(level).mean()
        ends = (level == k for k in (means.idxmin(), means.idxmax()))
        if copies(values) or any(_separation_test(rows, slack=0.02)(doses) for rows in ends):
            found[name] = (
                f"Covariate {name!r} copies the dose, or says in which range it lies, so patients "
                "who are alike in it do not differ in their doses. If it records the treatment, "
                "exclude it. If whole sites had one dose, give it as the cluster instead."
            )
    return found


def recorded_by_outcome(X: pd.DataFrame, y: Any) -> dict[Hashable, str]:
    """A sentence for each covariate whose being recorded at all gives away much of the outcome.

    A score taken in the second week is missing for those who died in the first, so adjusting for
    its gaps adjusts for the outcome.
    """
    gaps = X.isna()
    if not gaps.to_numpy().any():
        return {}
    gaps = gaps.loc[:, (gaps.sum() >= MIN_ROWS_TO_JUDGE).to_numpy()]
    found = {}
    for contrast in _contrasts(y, len(X)) if gaps.shape[1] else ():
        sides = [gaps.to_numpy()[rows] for rows in (contrast.first, contrast.second)]
        missing = np.array([side.sum(axis=0) for side in sides])
        sizes = np.array([[len(side)] for side in sides])
        if sizes.min() < MIN_ROWS_TO_JUDGE:
            continue
        cells = np.array([missing, sizes - missing]) + 0.5
        log_ratio = np.abs(np.diff(np.log(cells[0] / cells[1]), axis=0)[0])
        is_clear = log_ratio > 4 * np.sqrt((1 / cells).sum(axis=(0, 1)))
        is_wide = np.ptp(missing / sizes, axis=0) > 0.15
        for j in np.flatnonzero(is_clear & is_wide & (log_ratio > np.log(contrast.odds_ratio))):
            first, second = missing[:, j] / sizes[:, 0]
            found[gaps.columns[j]] = (
                f"Covariate {gaps.columns[j]!r} is missing in {first:.0%} of {contrast.words}, but "
                f"in {second:.0%} of the others, as if it was recorded after treatment began."
            )
    return found


class _Contrast(NamedTuple):
    """Two sets of rows that fared differently, and the odds ratio of a gap that is too large."""

    first: np.ndarray
    second: np.ndarray
    words: str
    odds_ratio: float


def _contrasts(y: Any, n: int) -> Iterator[_Contrast]:
    columns = outcome_columns(y, n)
    if "time" in columns and "event" in columns:
        time, event = columns["time"], columns["event"] == 1
        # Rows censored before the cut are on neither side: recent patients may well have more
        # tests, and have had less time for an event.
        for cut in np.nanquantile(time[event], [0.25, 0.5, 0.75]) if event.any() else ():
            yield _Contrast(event & (time <= cut), time > cut, "the rows with an early event", 5)
        yield _Contrast(event, ~event, "the rows with the event", 20)
    elif columns:
        outcome = next(iter(columns.values()))
        levels = np.unique(outcome[np.isfinite(outcome)])
        if len(levels) == 2:
            yield _Contrast(outcome == levels[1], outcome == levels[0], "one outcome's rows", 5)
        elif len(levels) > 2:
            cut = min(np.median(outcome[np.isfinite(outcome)]), levels[-2])
            yield _Contrast(outcome > cut, outcome <= cut, "the rows with a high outcome", 20)


def outcome_columns(y: Any, n: int) -> dict[str, np.ndarray]:
    """The outcome's columns as floats, by role. None of them if `y` does not have n rows."""
    columns = {}
    for role, column in _by_role(y).items():
        if role == "event" and not types.is_numeric_dtype(column):
            column = column.astype(str).str.strip().str.lower().isin(["1", "1.0", "yes", "true"])
        elif isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
            column = column.cat.codes.where(column.notna())
        if len(column) == n:
            columns[role] = _Values.of(column).x
    return columns


def _by_role(y: Any) -> dict[str, pd.Series]:
    if not isinstance(y, pd.DataFrame):
        return {"outcome": pd.Series(y)} if np.ndim(y) == 1 else {}
    roles = {role: y[role] for role in ("time", "event", "lower", "upper") if role in y}
    return roles or ({"outcome": y.iloc[:, 0]} if y.shape[1] else {})


class _Values(NamedTuple):
    """A column as floats, with a factor's levels as codes."""

    x: np.ndarray
    numeric: bool

    @classmethod
    def of(cls, column: pd.Series) -> "_Values":
        if column.dtype.kind == "m":
            column = column / pd.Timedelta(days=1)
        if types.is_numeric_dtype(column) and not types.is_complex_dtype(column):
            return cls(column.to_numpy(float, na_value=np.nan), True)
        codes = pd.factorize(column)[0]
        return cls(np.where(codes < 0, np.nan, codes), False)

    def take(self, rows: np.ndarray) -> "_Values":
        return _Values(self.x[rows], self.numeric)


# Each test below first looks at a probe of evenly spaced rows, which clears most columns cheaply.
_Test = Callable[[_Values], bool]


def _probe(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(len(rows) // PROBE_ROWS, 1)]


def _outcome_tests(y: Any, n: int) -> Iterator[_Test]:
    for role, column in _by_role(y).items():
        outcome = _Values.of(column)
        levels = pd.unique(outcome.x[np.isfinite(outcome.x)])
        if len(column) == n and len(levels) == 2:
            yield _separation_test(outcome.x == levels[0], slack=0.0)
        elif len(column) == n:
            yield _copy_test(outcome, is_time=role == "time" and len(levels) > 50)


def _separation_test(label: np.ndarray, slack: float) -> _Test:
    """Whether a rule on one column errs for at most `slack` of the smaller class."""
    classes = np.flatnonzero(label), np.flatnonzero(~label)
    smaller, rows = min(map(len, classes)), np.concatenate([_probe(c) for c in classes])
    return lambda column: (
        smaller >= MIN_ROWS_TO_JUDGE
        and _errors(column.take(rows), label[rows], len(label)) <= PROBE_ROWS / 4
        and _errors(column, label, len(label)) <= slack * smaller
    )


def _errors(column: _Values, label: np.ndarray, n: int) -> float:
    """The fewest errors of a rule by level, by one cut, or by what is missing."""
    values, codes = np.unique(column.x, return_inverse=True)  # NaN is the last value
    yes, no = np.bincount(codes, label), np.bincount(codes, ~label)
    if len(values) <= (min(20, n / 5) if column.numeric else n / 5):
        return np.minimum(yes, no).sum()
    errors = 0
    if np.isnan(values[-1]):
        errors, yes, no = min(yes[-1], no[-1]), yes[:-1], no[:-1]
    if not column.numeric:
        return errors + min(yes.sum(), no.sum())
    wrong = no.sum() + np.append(0, np.cumsum(yes - no))  # of "yes above the cut", at each cut
    return errors + min(wrong.min(), yes.sum() + no.sum() - wrong.max())


def _copy_test(outcome: _Values, is_time: bool) -> _Test:
    known = np.isfinite(outcome.x)

    def test(column: _Values) -> bool:
        rows = np.flatnonzero(known & np.isfinite(column.x))
        if len(rows) < 2 * MIN_ROWS_TO_JUDGE:
            return False
        # Another endpoint's follow-up time is equal wherever both are censored.
        if is_time and np.mean((column.x == outcome.x) & (column.x > 0)) > 0.2:
            return True
        probe = _probe(rows)
        if _likeness(column.take(probe), outcome.take(probe)) < 0.98:
            return False
        return _likeness(column.take(rows), outcome.take(rows)) > 0.999

    return test


def _parts_of_outcome(columns: dict[Hashable, _Values], y: Any, n: int) -> list[Hashable]:
    """The covariates of which the outcome is a weighted sum, as a change is of two weighings."""
    if np.shape(y) != (n,) or not (outcome := _Values.of(pd.Series(y))).numeric:
        return []
    rows = np.flatnonzero(np.isfinite(outcome.x))
    rows = rows[:: max(len(rows) // (PROBE_ROWS + 2 * len(columns)), 1)]
    usable = {
        name: x
        for name, column in columns.items()
        if column.numeric and np.isfinite(x := column.x[rows]).all() and len(set(x)) > 1
    }
    target = outcome.x[rows]
    if not 2 <= len(usable) <= (len(rows) - 20) / 2 or len(np.unique(target)) < 20:
        return []
    matrix = np.column_stack([*usable.values(), target])
    matrix = (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)
    slopes = np.linalg.lstsq(matrix[:, :-1], matrix[:, -1], rcond=1e-6)[0]
    if np.var(matrix[:, -1] - matrix[:, :-1] @ slopes) > 1e-4:
        return []
    return [name for name, slope in zip(usable, slopes, strict=True) if abs(slope) > 0.02]


def _likeness(first: _Values, second: _Values) -> float:
    """The size of the rank correlation; for labels, 1 if they match one to one, and else 0."""
    if np.ptp(first.x) == 0 or np.ptp(second.x) == 0:
        return 0.0
    if not (first.numeric and second.numeric):
        a, b = pd.factorize(first.x)[0], pd.factorize(second.x)[0]
        return float(a.max() < len(a) / 5 and (a == b).all())
    a, b = _centred_ranks(first.x), _centred_ranks(second.x)
    return abs(a @ b) / np.sqrt((a @ a) * (b @ b))


def _centred_ranks(x: np.ndarray) -> np.ndarray:
    ordered = np.sort(x)
    return (ordered.searchsorted(x, "left") + ordered.searchsorted(x, "right") - len(x)) / 2
