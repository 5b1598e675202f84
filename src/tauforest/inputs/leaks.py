"""Covariates that give away the treatment or the outcome.

Each function returns a sentence for each such covariate, by name. No verdict rests on the order
of the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs.limits import MIN_CLUSTERS
from tauforest.inputs.rows import as_floats, is_numeric

MIN_ROWS_TO_JUDGE = 10  # per class; with fewer, chance alone separates the classes
FEW_VALUES = 20
#: A rule may err for these shares of the smaller class, and still count as giving the class away.
TREATMENT_SLACK, OUTCOME_SLACK = 0.02, 0.05
PROBE_ROWS = 256  # so many rows, drawn at random, clear most columns cheaply
_COMMON_END = 0.05  # the share of rows from which an outcome's lowest or highest value is a group
_AS_CLUSTER = "If whole sites had one treatment, give it as the cluster instead."
_NO_COMPARISON = (
    "If each arm comes from a trial or site of its own, these data cannot tell the treatment's "
    "effect from their other differences."
)


def determining_treatment(X: pd.DataFrame, arm: Integers) -> dict[str, str]:
    """The covariates from which a row's arm can be told. `arm` numbers the arms from 0."""
    in_each_arm = [arm == k for k in ([1] if arm.max() <= 1 else range(int(arm.max()) + 1))]
    probes = [np.append(_probe(in_arm), _probe(~in_arm)) for in_arm in in_each_arm]

    def determines(column: _Values) -> bool:
        return any(
            _errors(column.take(probe), in_arm[probe], len(arm)) <= len(probe) / 8
            and _separates(column, in_arm, TREATMENT_SLACK)
            for in_arm, probe in zip(in_each_arm, probes, strict=True)
        )

    return {
        name: f"Covariate {name!r} determines the treatment, so no treated and untreated "
        "patients are alike. If it records the treatment (a dose, say), exclude it. "
        + (_AS_CLUSTER if column.nunique() >= MIN_CLUSTERS else _NO_COMPARISON)
        for name, column in X.items()
        if determines(_Values.read(column))
    }


def copies_of_dose(X: pd.DataFrame, dose: Floats, half: Integers) -> dict[str, str]:
    """The covariates that are the dose in other units, or a grouping of it.

    `half` is 1 for the rows with the higher doses.
    """
    doses, is_untreated = _Values(dose, True), dose == dose.min()

    def copies(column: _Values) -> bool:
        level = column.codes
        if level.max() >= FEW_VALUES:
            if _separates(column, half == 1, TREATMENT_SLACK):  # as the dose per kilogram may
                return True
            # As with the days on the drug, which only the untreated lack.
            level = np.select([np.isnan(column.x), column.x == 0], [1, 2])
        return (
            _ranks_agree(column, doses)
            or _is_grouping(_Values(level.astype(float), False), doses)
            or _separates(column, is_untreated, TREATMENT_SLACK)
        )

    return {
        name: f"Covariate {name!r} copies the dose, or says in which range it lies. If it records "
        "the treatment, exclude it. If whole sites had one dose, give it as the cluster instead."
        for name, column in X.items()
        if copies(_Values.read(column))
    }


def revealing_outcome(X: pd.DataFrame, outcome: dict[str, Floats]) -> dict[str, str]:
    """The covariates that seem to have been worked out from the outcome, or recorded after it.

    `outcome` has its columns by role. Rows in which it is missing are ignored.
    """
    if not outcome:
        return {}
    known = ~np.isnan(list(outcome.values())).all(axis=0)
    if "time" in outcome and "event" in outcome:
        known = ~np.isnan(outcome["time"] + outcome["event"])
    X, outcome = X if known.all() else X[known], {role: x[known] for role, x in outcome.items()}
    if len(X) < 2 * MIN_ROWS_TO_JUDGE:
        return {}
    targets = {role: _Values(x, True) for role, x in outcome.items()}
    sources = list(_sources_of_groups(targets))

    def copies(column: _Values) -> bool:
        return (
            any(_copies(column, target) for target in targets.values())
            or any(_is_grouping(column, source) for source in sources)
            or ("time" in targets and _is_another_endpoint(column, targets["time"]))
        )

    sentences = {
        name: f"Covariate {name!r} copies the outcome, or says in which range it lies."
        for name, column in X.items()
        if copies(_Values.read(column))
    }
    if not sentences and "outcome" in outcome:
        parts = _parts_of_outcome(X, outcome["outcome"])
        named = ", ".join(map(repr, parts))
        sentences = dict.fromkeys(
            parts, f"The outcome can be worked out from the covariates {named}."
        )
    return _recorded_by_outcome(X, outcome) | sentences


@dataclass(frozen=True)
class _Values:
    """A column as floats, with a factor's levels as codes. NaN is missing."""

    x: Floats
    is_ordered: bool

    @classmethod
    def read(cls, column: pd.Series) -> Self:
        return cls(as_floats(column), column.dtype.kind == "m" or is_numeric(column))

    def take(self, rows: Integers) -> "_Values":
        return _Values(self.x[rows], self.is_ordered)

    @cached_property
    def codes(self) -> Integers:
        """Each row's position among the distinct values. Missing is the last of them."""
        return pd.factorize(self.x, sort=True, use_na_sentinel=False)[0]

    @cached_property
    def known(self) -> Flags:
        return np.isfinite(self.x)

    @cached_property
    def probe(self) -> Integers:
        return _probe(self.known)


def _probe(among: Flags, size: int = PROBE_ROWS) -> Integers:
    rows = np.flatnonzero(among)
    return rows if len(rows) <= size else np.random.default_rng(0).choice(rows, size, replace=False)


def _separates(column: _Values, label: Flags, slack: float) -> bool:
    """Does a rule on the column tell the label, but for `slack` of the smaller class?"""
    smaller = min(label.sum(), (~label).sum())
    return smaller >= MIN_ROWS_TO_JUDGE and _errors(column, label, len(label)) <= slack * smaller


def _errors(column: _Values, label: Flags, n: int) -> float:
    """The fewest errors of a rule by level, by one cut, or by what is missing."""
    yes, no = np.bincount(column.codes, label), np.bincount(column.codes, ~label)
    if len(yes) <= (min(FEW_VALUES, n / 5) if column.is_ordered else n / 5):
        return np.minimum(yes, no).sum()
    errors = 0
    if np.isnan(column.x).any():
        errors, yes, no = min(yes[-1], no[-1]), yes[:-1], no[:-1]
    if not column.is_ordered:
        return errors + min(yes.sum(), no.sum())
    wrong = no.sum() + np.append(0, np.cumsum(yes - no))  # of "yes above the cut", at each cut
    return errors + min(wrong.min(), yes.sum() + no.sum() - wrong.max())


def _copies(column: _Values, outcome: _Values) -> bool:
    """Can the outcome be read off the column?"""
    if outcome.codes.max() != 1:
        return _ranks_agree(column, outcome) or _is_curve(column, outcome)
    label, probe = outcome.codes == 1, outcome.probe
    is_possible = _errors(column.take(probe), label[probe], len(label)) <= len(probe) / 20
    return is_possible and _separates(column, label, slack=0.0)


def _ranks_agree(column: _Values, target: _Values) -> bool:
    def correlation(rows: Integers) -> float:
        a, b = _centred_ranks(column.x[rows]), _centred_ranks(target.x[rows])
        return float(abs(a @ b) / np.sqrt((a @ a) * (b @ b) + 1e-12))

    rows = np.flatnonzero(both := column.known & target.known)
    if not column.is_ordered or len(rows) < 2 * MIN_ROWS_TO_JUDGE:
        return False
    probe = target.probe if column.known.all() else _probe(both)
    # A probe of a column that is nearly all zeros may hold nothing else.
    is_possible = correlation(probe) > 0.8 or np.ptp(column.x[probe]) == 0
    return is_possible and correlation(rows) > 0.999


def _is_curve(column: _Values, target: _Values) -> bool:
    """Does the column turn at most once along the target, as its square or a rounding of it do?"""

    def holds(rows: Integers | Flags) -> bool:
        x, along = column.x[rows], target.x[rows]
        steps = np.diff(x[np.lexsort((x, along))])
        rises = steps[np.abs(steps) > 0] > 0
        return np.diff(rises).sum() <= 1 and min(len(rises), len(set(along))) >= FEW_VALUES

    return column.is_ordered and holds(target.probe) and holds(column.known & target.known)


def _centred_ranks(x: Floats) -> Floats:
    ordered = np.sort(x)
    return (ordered.searchsorted(x, "left") + ordered.searchsorted(x, "right") - len(x)) / 2


def _is_another_endpoint(column: _Values, time: _Values) -> bool:
    """Another endpoint's follow-up time equals this one's wherever both are censored."""
    share_equal = np.mean((column.x == time.x) & (time.x > 0))
    if share_equal < 0.2 or column.codes.max() < FEW_VALUES:
        return False
    # Columns also agree by chance, as where both pile up at 100. Cohen's kappa allows for that.
    shares = [pd.Series(values.x).value_counts() / len(values.x) for values in (column, time)]
    by_chance = (shares[0] * shares[1]).drop(0.0, errors="ignore").sum()
    return bool(share_equal - by_chance > 0.2 * (1 - by_chance))


def _sources_of_groups(outcome: dict[str, _Values]) -> Iterator[_Values]:
    """The quantities that a user may have cut into groups.

    A time of censoring is none of them: it often follows from the year of entry.
    """
    if "time" not in outcome or "event" not in outcome:
        yield from outcome.values()
        return
    time, has_event = outcome["time"].x, outcome["event"].x == 1
    yield outcome["event"]
    yield _Values(np.where(has_event, time, np.nan), True)  # "followed for a year"
    yield _Values(np.where(has_event, time, time.max() + 1), True)  # "died within a year"


def _is_grouping(column: _Values, source: _Values) -> bool:
    """Is the column a function of the source, as a flag for low birth weight is of the weight?"""
    if len(np.unique(column.x[source.probe])) > FEW_VALUES:
        return False
    rows = source.known & (column.known | (column.codes.max() == 1))  # a flag may be 1 or empty
    level, position = column.codes[rows], source.codes[rows]
    sizes = np.bincount(level)
    common = np.flatnonzero(sizes >= MIN_ROWS_TO_JUDGE)
    if not 2 <= len(common) <= FEW_VALUES or not all(
        _is_range(level == k, position) for k in common
    ):
        return False
    groups = sorted((source.x[rows][level == k] for k in common), key=np.median)
    return source.codes.max() < FEW_VALUES or not all(map(_stand_apart, groups, groups[1:]))


def _stand_apart(lower: Floats, upper: Floats) -> bool:
    """Is there a valley between two sets of values?

    A strong predictor leaves one. A cut does not, since it passes through the values.
    """
    gap = np.quantile(upper, 0.1) - np.quantile(lower, 0.9)
    is_pile = any(np.ptp(np.quantile(values, [0.25, 0.75])) == 0 for values in (lower, upper))
    return bool(not is_pile and gap > 0.55 * (lower.std() + upper.std()))


def _is_range(label: Flags, position: Integers) -> bool:
    """Are the labelled rows those inside, or outside, one range of positions?"""
    yes, no = np.bincount(position, label), np.bincount(position, ~label)
    smaller, tied = min(yes.sum(), no.sum()), np.minimum(yes, no)
    if len(yes) <= min(FEW_VALUES, len(label) / 5):
        return tied.sum() <= OUTCOME_SLACK * smaller
    # A rule errs on all labelled rows, less the largest surplus of them that a range holds.
    surplus = np.append(0, np.cumsum(yes - no))
    inside = yes.sum() - np.max(surplus - np.minimum.accumulate(surplus))
    outside = no.sum() - np.max(np.maximum.accumulate(surplus) - surplus)
    # If the outcome was rounded after it was cut, the value at the cut is in both groups.
    rounding = min(tied.max(), smaller / 4)
    return min(inside, outside) - rounding <= OUTCOME_SLACK * smaller


def _parts_of_outcome(X: pd.DataFrame, outcome: Floats) -> list[str]:
    """The covariates of which the outcome is a weighted sum, or a product of powers.

    A change in weight is such a sum of two weighings, and a weight such a product of the height
    and the body mass index.
    """
    if len(np.unique(outcome)) < FEW_VALUES:
        return []
    # As many columns, the fullest first, as leave half of the rows complete.
    columns, complete = {}, np.isfinite(outcome)
    for name in X.count().sort_values(ascending=False, kind="stable").index:
        column = _Values.read(X[name])
        is_number = column.is_ordered or column.codes.max() == 1
        if is_number and np.mean(complete & column.known) >= 0.5:
            columns[name], complete = column.x, complete & column.known
    rows = np.flatnonzero(complete)
    probe = _probe(complete, PROBE_ROWS + 2 * len(columns))
    if parts := _terms_of_sum(columns, outcome, probe, rows):
        return parts
    if not (outcome > 0).all():
        return []
    logs = {name: np.log(x) for name, x in columns.items() if not (x <= 0).any()}
    return _terms_of_sum(logs, np.log(outcome), probe, rows)


def _terms_of_sum(
    columns: dict[str, Floats], target: Floats, probe: Integers, rows: Integers
) -> list[str]:
    """The columns whose weighted sum is the target in these rows, if any."""
    if not 2 <= len(columns) <= (len(probe) - 20) / 2:
        return []
    for among, unexplained in ((probe, 0.01), (rows, 1e-4)):
        matrix = np.column_stack([x[among] for x in (*columns.values(), target)])
        spread = matrix.std(axis=0)
        matrix = (matrix - matrix.mean(axis=0)) / np.where(spread > 0, spread, 1)
        slopes = np.linalg.lstsq(matrix[:, :-1], matrix[:, -1], rcond=1e-6)[0]
        if np.var(matrix[:, -1] - matrix[:, :-1] @ slopes) > unexplained:
            return []
    return [name for name, slope in zip(columns, slopes, strict=True) if abs(slope) > 0.02]


def _recorded_by_outcome(X: pd.DataFrame, outcome: dict[str, Floats]) -> dict[str, str]:
    """The covariates whose being recorded at all gives away much of the outcome.

    A score taken in the second week is missing for those who died in the first, so adjusting for
    its gaps adjusts for the outcome.
    """
    gaps = X.isna()
    if not gaps.to_numpy().any():
        return {}
    gaps = gaps.loc[:, (gaps.sum() >= MIN_ROWS_TO_JUDGE).to_numpy()]
    sentences = {}
    for contrast in _contrasts(outcome) if gaps.shape[1] else ():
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
            sentences[gaps.columns[j]] = (
                f"Covariate {gaps.columns[j]!r} is missing in {first:.0%} of {contrast.words}, but "
                f"in {second:.0%} of the others, as if it was recorded after treatment began."
            )
    return sentences


class _Contrast(NamedTuple):
    """Two sets of rows that fared differently, and the odds ratio of a gap that is too large."""

    first: Flags
    second: Flags
    words: str
    odds_ratio: float


def _contrasts(columns: dict[str, Floats]) -> Iterator[_Contrast]:
    if "time" in columns and "event" in columns:
        time, event = columns["time"], columns["event"] == 1
        # Rows censored before the cut are on neither side: recent patients may well have more
        # tests, and have had less time for an event.
        for cut in np.nanquantile(time[event], [0.25, 0.5, 0.75]) if event.any() else ():
            yield _Contrast(event & (time <= cut), time > cut, "the rows with an early event", 5)
        yield _Contrast(event, ~event, "the rows with the event", 20)
    else:
        outcome = next(iter(columns.values()))
        levels = np.unique(outcome[np.isfinite(outcome)])
        if len(levels) == 2:
            yield _Contrast(outcome == levels[1], outcome == levels[0], "one outcome's rows", 5)
        elif len(levels) > 2:
            # An end of the scale, such as death or no earnings, can rule a measurement out. Along
            # the rest of it, gaps go with the outcome as any covariate may.
            for end, word in [(levels[0], "lowest"), (levels[-1], "highest")]:
                if np.mean(outcome == end) >= _COMMON_END:
                    words = f"the rows with the {word} outcome"
                    yield _Contrast(outcome == end, outcome != end, words, 20)
