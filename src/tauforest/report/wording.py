"""Numbers in words."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from tauforest.estimates.table import Answer
from tauforest.estimates.views import as_ratio
from tauforest.families.scales import EffectScale

NO_INTERVAL = "There are too few clusters, or too few effective rows, to support an interval"
WITHHELD = "withheld"


@dataclass(frozen=True)
class Interval:
    """An estimate with its limits, as text and as the three numbers."""

    text: str
    values: list[float]

    def __str__(self) -> str:
        return self.text

    def spelt_out(self, unit: str = "") -> str:
        """Such as "8.8 points (95% interval 1.0 to 16.5)"."""
        estimate, bracket, rest = self.text.partition(" (")
        unit = f" {unit}" if unit and bracket else ""
        return f"{estimate}{unit}{bracket}{'95% interval ' if ' to ' in rest else ''}{rest}"


def number(value: float | None) -> str:
    """Three significant digits, without an exponent at everyday sizes."""
    if value is None or not math.isfinite(value):
        return "not estimable"
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.2e}"
    return f"{value:,.{max(2 - math.floor(math.log10(abs(value) or 1)), 0)}f}"


def p_value(test: Answer) -> str:
    """Such as "p = 0.031" or "p < 0.001"."""
    if math.isnan(p := test.p_value):
        return f"p {WITHHELD}" if test.withheld else "p not estimable"
    if p > 0.99:
        return "p > 0.99"
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def bare_p_value(test: Answer) -> str:
    """For a table's cell: "0.031" or "<0.001"."""
    if math.isnan(test.p_value):
        return WITHHELD if test.withheld else ""
    return p_value(test).strip("p= ").replace(" ", "")


def interval(effect: Answer, scale: EffectScale | None = None, least_decimals: int = 0) -> Interval:
    """To about two digits of the interval's width; a ratio has at least two decimals."""
    shown = as_ratio(effect, scale) if scale else effect
    values = [shown.estimate, shown.lower, shown.upper]
    texts = [number(value) for value in values]
    if math.isnan(effect.estimate):
        return Interval(effect.status.value, values)
    if not (effect.has_interval and shown.has_interval):
        remark = "penalised" if effect.penalised else "no interval"
        return Interval(f"{texts[0]} ({remark})", [values[0], math.nan, math.nan])
    is_ratio = bool(scale and scale.is_ratio)
    width = values[2] - values[1]
    finest = min(3 * width, values[1]) if is_ratio else width
    if 1e-5 < finest < 1e9 and values[2] < 1e9:
        decimals = max(1 - math.floor(math.log10(finest)), 2 if is_ratio else least_decimals)
        texts = [f"{value:z,.{decimals}f}" for value in values]
    return Interval("{} ({} to {})".format(*texts), values)


def capitalised(text: str) -> str:
    """With a capital first letter, and the others as they are."""
    return text[:1].upper() + text[1:]


def model_name(family: str) -> str:
    """Such as "a Cox model"."""
    name = {"cox": "Cox", "weibull": "Weibull", "poisson": "Poisson"}.get(family, family)
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name} model"


def listed(words: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
