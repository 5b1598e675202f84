"""A covariate as a few bins, with cut points that people can read."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tauforest.checks import Floats, Integers

MOST_BINS = 32  # not counting that of missing values


@dataclass(frozen=True)
class Bins:
    """A number's bin b holds cuts[b - 1] < x <= cuts[b]. A factor's levels each have a bin."""

    cuts: Floats  # empty for a factor
    of_level: Integers  # empty for a number; the rarest of very many levels share the last bin
    has_missing: bool  # if so, missing values have a bin after all others
    typical: float  # if not, they count as this value: the median, or the most common level

    @classmethod
    def learn(cls, values: Floats, n_levels: int) -> Self:
        """Bins of about equal size. `n_levels` is 0 for a number or an ordered factor."""
        seen = np.sort(values[~np.isnan(values)])
        has_missing, no_levels = seen.size < values.size, np.zeros(0, np.int64)
        if seen.size == 0:
            return cls(np.zeros(0), no_levels, has_missing, 0.0)
        if n_levels == 0:
            return cls(_cuts(seen), no_levels, has_missing, float(seen[seen.size // 2]))
        counts = np.bincount(seen.astype(int), minlength=n_levels)
        commonest_first = np.argsort(-counts, kind="stable")
        last = min(int(np.count_nonzero(counts)), MOST_BINS) - 1
        of_level = np.argsort(commonest_first).clip(max=last)
        return cls(np.zeros(0), of_level, has_missing, float(commonest_first[0]))

    @property
    def is_factor(self) -> bool:
        """Do the bins lack an order?"""
        return self.of_level.size > 0

    @property
    def n_recorded(self) -> int:
        """The number of bins of values that are not missing."""
        return int(self.of_level.max()) + 1 if self.is_factor else self.cuts.size + 1

    @property
    def size(self) -> int:
        """The number of bins."""
        return self.n_recorded + 1 if self.has_missing else self.n_recorded

    def codes(self, values: Floats) -> Integers:
        """Each value's bin."""
        missing = np.isnan(values)
        filled = np.where(missing, self.typical, values)
        if self.is_factor:
            codes = self.of_level[filled.astype(int)]
        else:
            codes = np.searchsorted(self.cuts, filled)
        return np.where(missing & self.has_missing, self.n_recorded, codes)


def _cuts(ordered: Floats) -> Floats:
    """A cut between all neighbours if they are few, or else the roundest near each quantile."""
    distinct = np.unique(ordered)
    lowest, highest = distinct[:-1], distinct[:-1]
    if distinct.size > MOST_BINS:
        borders = np.quantile(ordered, (np.arange(MOST_BINS) + 0.5) / MOST_BINS, method="lower")
        lowest, highest = borders[:-1], borders[1:]
    following = distinct[np.searchsorted(distinct, highest, "right").clip(max=distinct.size - 1)]
    cuts = [roundest(low, high) for low, high in zip(lowest, following, strict=True) if low < high]
    # Cuts with no value between them are one cut.
    first = np.unique(np.searchsorted(ordered, cuts, "right"), return_index=True)[1]
    return np.array(cuts, float)[first]


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low` and below `high`."""
    if low <= 0 < high:
        return 0.0
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(largest, max(largest - 15, -300), -1):
        for multiple in (5, 1):
            below = math.floor(low / (multiple * 10.0**exponent))
            for count in (below, below + 1):
                candidate = float(f"{count * multiple}e{exponent}")  # free of rounding error
                if low <= candidate < high:
                    return candidate
    return float(low)
