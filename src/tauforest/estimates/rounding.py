"""Cut points, times and doses that are easy to read, and that are no single patient's value."""

import math

import numpy as np
from numpy.typing import ArrayLike

from tauforest.checks import Floats, Integers
from tauforest.inputs.limits import MIN_COUNT

DAYS_PER_YEAR = 365.25
_YEARS = np.array([1, 2, 3, 5, 10, 15, 20, 30])
_ROUND_TIMES = {
    "day": [7, 14, 30, 60, 90, 180, *(_YEARS * DAYS_PER_YEAR).round()],
    "week": [1, 2, 4, 8, 12, 26, *(_YEARS * 52)],
    "month": [1, 3, 6, *(_YEARS * 12)],
}


def cut_text(cut: float) -> str:
    """A cut point in full, without a needless ".0"."""
    return f"{cut:.12g}"


def cut_points(values: Floats, n_groups: int, counted: ArrayLike | None = None) -> list[float]:
    """Rounded quantiles that cut `values` into at most `n_groups` of like size.

    They are rounded by the `counted` values, if some patients have several of the others.
    """
    if (values := values[~np.isnan(values)]).size == 0:
        return []
    quantiles = np.quantile(values, np.arange(1, n_groups) / n_groups, method="lower")
    cuts = {rounded(quantile, values if counted is None else counted) for quantile in quantiles}
    return [cut for cut in sorted(cuts) if values.min() <= cut < values.max()]


def is_shared(value: float, values: ArrayLike) -> bool:
    """Do so many of `values` equal this one that it points to no patient?"""
    return bool(np.sum(np.asarray(values) == value) >= MIN_COUNT)


def rounded(value: float, values: ArrayLike, down: bool = False) -> float:
    """`value`, rounded so far that five of `values` round to the same, unless five equal it.

    A fraction of over two digits is rounded all the same, to be easier to read.

    The step is 1 or 5 times a power of ten, from about a hundredth of the interquartile range of
    `values` up to that range. `down` rounds towards minus infinity.
    """
    values = np.asarray(values, float)
    values = np.compress(~np.isnan(values), values)
    is_short = value % 1 == 0 or value == float(f"{value:.2g}")
    if is_short and is_shared(value, values):
        return float(value)
    spread = np.subtract(*np.quantile(values, [0.75, 0.25])) or values.std() or abs(value) or 1.0
    power = math.floor(math.log10(spread))
    steps = [digit * 10.0**p for p in range(power - 1, power + 1) for digit in (1, 5)]
    whole = np.floor if down else np.round
    for step in (step for step in steps if step <= spread):
        result = whole(value / step) * step
        if is_shared(whole(value / step), whole(values / step)):
            break
    return _without_noise(result)


def time_unit_of(word: str | None) -> str:
    """Such as "day" for "Days"."""
    return (word or "").strip().lower().removesuffix("s")


def time_text(time: float, time_unit: str | None) -> str:
    """Such as "30 days" or "1 year"."""
    unit = (time_unit or "").removesuffix("s") if time == 1 else time_unit or ""
    return f"{cut_text(time)} {unit}".strip()


def round_time(limit: float, time_unit: str | None) -> float:
    """The longest round time up to a positive `limit`, such as 90 days or 5 years."""
    power = 10.0 ** math.floor(math.log10(limit))
    usual = [float(time) for time in _ROUND_TIMES.get(time_unit_of(time_unit), []) if time <= limit]
    plain = [float(f"{digit * power:g}") for digit in (1, 2, 3, 5) if digit * power <= limit]
    return max(usual or plain, default=limit)


def grid(values: ArrayLike, n_steps: int, start: float | None = None) -> Floats:
    """Round, evenly spaced points, in about `n_steps` steps or fewer, that span `values`.

    The four smallest and the four largest values may lie outside, so that the ends show no outlier.
    `start`, if given, takes the place of the lower end.
    """
    ordered = np.sort(np.asarray(values, float))
    low, high = ordered[MIN_COUNT - 1] if start is None else start, ordered[-MIN_COUNT]
    least = (high - low) / n_steps or 1.0
    power = 10.0 ** math.floor(math.log10(least))
    step = next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= least)
    if (ordered % 1 == 0).all():
        step = max(step, 1.0)
    first = math.floor(low / step)
    multiples = range(first, max(math.ceil(high / step), first + 1) + 1)
    return np.array([_without_noise(k * step) for k in multiples])


def blurred(values: ArrayLike) -> Floats:
    """`values` in ascending order, each replaced by the mean of five or more neighbours."""
    ordered = np.sort(np.asarray(values, float))
    n_groups = max(ordered.size // MIN_COUNT, 1)
    group: Integers = np.arange(ordered.size) * n_groups // max(ordered.size, 1)
    return (np.bincount(group, ordered) / np.bincount(group))[group]


def _without_noise(value: float) -> float:
    """0.30000000000000004 as 0.3, and -0 as 0."""
    return float(f"{value:.12g}") + 0.0
