"""New patients whose numbers are in other units or codes than those that a model was fitted to.

Patients may honestly be older or sicker, so lying beyond the model's own is not enough. Another
unit multiplies both the level and the spread, and other codes move a whole short scale. No reason
that is given here shows a value of the model's patients.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from tauforest import checks
from tauforest.checks import Flags, Floats, Table
from tauforest.errors import InputError
from tauforest.inputs.covariates import Encoding
from tauforest.inputs.screening import AS_IS, is_vouched_for
from tauforest.inputs.spelling import words_of

MOST_CODES = 10  # distinct whole numbers, for a column to count as codes
FEWEST_VALUES = 5  # distinct ones, to judge a spread by
#: A cohort may be in another unit if its median is this many times the model's, or that fraction
#: of it, and beyond this percentile of the model's patients. Pounds are 2.2 times kilograms.
SMALL_FACTOR, FAR_TAIL = 1.8, 3
LARGE_FACTOR, NEAR_TAIL = 8.0, 5
NARROW = (
    2.0  # the most that the middle two thirds may span, as a ratio, for a small factor to count
)


@dataclass(frozen=True, repr=False)
class Scale:
    """What is usual for a column of numbers. A size is the absolute value of one that is not 0."""

    name: str
    codes: list[float]  # its distinct values, if they are few and whole
    shares: list[float]  # of the rows, for each code
    sizes: Floats  # the percentiles 0 to 100
    spread: float
    is_positive: bool

    @classmethod
    def of(cls, name: str, values: Floats) -> Self | None:
        """None if the column is constant or empty, and so shows no scale."""
        values = values[np.isfinite(values)]
        codes, counts = np.unique(values, return_counts=True)
        if codes.size < 2:
            return None
        if codes.size > MOST_CODES or (codes % 1).any():
            codes, counts = codes[:0], counts[:0]
        nonzero, shares = values[values != 0], (counts / values.size).tolist()
        sizes = _percentiles(np.abs(nonzero))
        return cls(name, codes.tolist(), shares, sizes, _spread(nonzero), bool(values.min() > 0))

    def why_not(self, values: Floats) -> str | None:
        """Why these values seem to be on another scale, if they do. It follows their name."""
        values = values[np.isfinite(values)]
        if self.codes and values.size and self._is_recoded(values):
            present = [f"{code:g}" for code in np.unique(values)]
            noun = "codes" if len(present) > 1 else "code"
            return (
                f"has the {noun} {', '.join(present)}, where the model's patients were coded "
                "otherwise"
            )
        is_signed = np.sum(values < 0) >= max(FEWEST_VALUES, values.size / 5)
        if self.is_positive and is_signed and not _is_grid(values):
            return "is often negative, as a logarithm is, where the model's patients never were"
        nonzero = values[values != 0]
        sizes = np.abs(nonzero)
        if not sizes.size or (self.sizes[0] <= sizes.min() and sizes.max() <= self.sizes[-1]):
            return None
        is_far = self._is_far(sizes, has_zeros=sizes.size < values.size)
        factor = float(np.median(sizes[is_far] if is_far.any() else sizes) / self.sizes[50])
        # One cohort may well be twice as old as another, and no two units of age are that close.
        least = LARGE_FACTOR if self._is_age else SMALL_FACTOR
        if 1 / least < factor < least:
            return None
        if is_far.any() or (self._is_multiplied(nonzero, factor) and not _is_grid(values)):
            return f"has values that are {times(factor)} those of the model's patients"
        return None

    @property
    def _is_age(self) -> bool:
        return any(word.startswith("age") for word in words_of(self.name))

    def _is_recoded(self, values: Floats) -> bool:
        low, high = self.codes[0], self.codes[-1]
        is_unseen = (values < low) | (values > high)
        if not is_unseen.any() or (values % 1).any():
            return False
        present = set(np.unique(values).tolist())
        # 0/1 and 1/2 stand for no and yes, so that even one patient shows a mix-up.
        if self.codes == [0, 1] and len(present) <= 2 and is_unseen.mean() > 0.02:
            return True
        if self.codes == [1, 2] and present <= {0, 1}:
            return True
        step = 1 if values.max() > high else -1
        vacated = self.shares[0 if step == 1 else -1]  # the code that a shift leaves unused
        return (
            abs(high) <= MOST_CODES  # years and the like do move on
            and len(present) > 1
            and {code - step for code in present} <= set(self.codes)
            and (1 - vacated) ** values.size < 0.001
        )

    def _is_far(self, sizes: Floats, has_zeros: bool) -> Flags:
        """Marks sizes that no patient could have, unless they are strays or the end of a grid."""
        least, greatest = self.sizes[0], self.sizes[-1]
        margin = max((self.sizes[84] / self.sizes[16]) ** 3, 2.0)  # six SDs of the logarithm
        is_far = sizes > greatest * min(margin, 10.0)
        if self.is_positive:
            is_far |= sizes < least / margin
        elif has_zeros:  # such as a dose in grams. Without zeros, it may be the mean of a count.
            is_far |= sizes < least / max(margin, LARGE_FACTOR)
        n_between = np.sum((sizes < least) | (sizes > greatest)) - is_far.sum()
        # Such as the patients of one laboratory.
        are_a_group = is_far.sum() >= max(FEWEST_VALUES, sizes.size / 20, 5 * n_between)
        return is_far & (is_far.mean() > 0.5 or are_a_group)

    def _is_multiplied(self, values: Floats, factor: float) -> bool:
        n_distinct = np.unique(values).size
        if n_distinct < FEWEST_VALUES or not self.spread:
            return False
        is_large = not 1 / LARGE_FACTOR < factor < LARGE_FACTOR
        tail = NEAR_TAIL if is_large else FAR_TAIL
        if self.sizes[tail] <= factor * self.sizes[50] <= self.sizes[100 - tail]:
            return False
        # Weights and heights differ little between cohorts. What varies widely within one, such as
        # a count or a duration, may be some times larger in another, and more in a handful.
        low, high = np.percentile(np.abs(values), [16, 84])
        is_wide = max(high / low, self.sizes[84] / self.sizes[16]) > NARROW
        if is_wide and (not is_large or n_distinct < 2 * FEWEST_VALUES):
            return False
        # A shift leaves the spread as it was, and another unit multiplies it by the factor.
        return 0.5 < math.log(_spread(values) / self.spread) / math.log(factor) < 1.5


def scales_of(encoding: Encoding, x: Floats) -> list[Scale]:
    """Those of the columns of numbers in the encoded rows `x`. A factor has its levels instead."""
    numeric = [j for j, levels in enumerate(encoding.levels) if levels is None]
    numeric = [j for j in numeric if encoding.names[j] not in encoding.optional]
    return list(filter(None, (Scale.of(encoding.names[j], x[:, j]) for j in numeric)))


def read_new(X: Table, encoding: Encoding, scales: Iterable[Scale]) -> Floats:
    """New rows, encoded. Raises InputError if a column seems to be in other units or codes."""
    x = encoding.encode(X := checks.as_pandas(X))
    columns = dict(zip(encoding.names, x.T, strict=True))
    refuse({s.name: s.why_not(columns[s.name]) for s in scales if s.name in columns}, X)
    return x


def refuse(reasons: Mapping[str, str | None], X: Table) -> None:
    """Raises InputError for the columns that have a reason, unless X vouches for them."""
    names = [name for name, reason in reasons.items() if reason and not is_vouched_for(X, name)]
    if names:
        raise InputError(
            " ".join(f"{name!r} {reasons[name]}." for name in names)
            + " Convert to the model's units or codes. If these patients really differ so, give X "
            f"as a DataFrame, and list {', '.join(map(repr, names))} in X.attrs[{AS_IS!r}]."
        )


def times(factor: float) -> str:
    """Such as "about 90 times" or "about 1/30 of". One digit gives away nobody's value."""
    rounded = float(f"{max(factor, 1 / factor):.1g}")
    return f"about {rounded:,.0f} times" if factor > 1 else f"about 1/{rounded:,.0f} of"


def _percentiles(values: Floats) -> Floats:
    """Those from 0 to 100. One sort is quicker than numpy's search for each."""
    places = np.arange(101) / 100 * (values.size - 1)
    return np.interp(places, np.arange(values.size), np.sort(values))


def _spread(values: Floats) -> float:
    """The distance between the outer deciles, or else between the ends."""
    return float(np.ptp(_percentiles(values)[[10, 90]]) or np.ptp(values))


def _is_grid(values: Floats) -> bool:
    """Are these evenly spaced and equally common, as the points of a plot are?"""
    points, counts = np.unique(values, return_counts=True)
    steps = np.diff(points)
    return bool(np.ptp(counts) == 0 and np.ptp(steps) <= steps.mean() / 2)
