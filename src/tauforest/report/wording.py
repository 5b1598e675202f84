"""Numbers in words."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tauforest.analysis.disclosure import WITHHELD, is_withheld
from tauforest.families.scales import EffectScale

NO_INTERVAL = "There are too few clusters, or too few effective rows, to support an interval"
LIMITS = ("estimate", "lower", "upper")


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
    if value is WITHHELD:
        return "withheld"
    if value is None or not math.isfinite(value):
        return "not estimable"
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.2e}"
    return f"{value:,.{max(2 - math.floor(math.log10(abs(value) or 1)), 0)}f}"


def p_value(p: float | None) -> str:
    """Such as "p = 0.031" or "p < 0.001"."""
    if p is WITHHELD:
        return "p withheld"
    if p is None or math.isnan(p):
        return "p not estimable"
    if p > 0.99:
        return "p > 0.99"
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def bare_p_value(p: float | None) -> str:
    """For a table's cell: "0.031" or "<0.001"."""
    if p is WITHHELD:
        return number(p)
    return "" if p is None or math.isnan(p) else p_value(p).strip("p= ").replace(" ", "")


def on_scale(effect: Mapping[str, Any], scale: EffectScale) -> dict[str, float]:
    """An estimate of tau and its limits, as the named ratio or difference."""
    estimate, lower, upper = (math.nan if effect[key] is None else effect[key] for key in LIMITS)
    lower, upper = scale.interval(lower, upper)
    return {"estimate": scale.transform(estimate), "lower": lower, "upper": upper}


def has_interval(effect: Mapping[str, Any]) -> bool:
    """Are both of its limits finite?"""
    return all(effect[key] is not None and math.isfinite(effect[key]) for key in ("lower", "upper"))


def interval(
    effect: Mapping[str, Any], scale: EffectScale | None = None, least_decimals: int = 0
) -> Interval:
    """To about two digits of the interval's width; a ratio has at least two decimals."""
    if is_withheld(effect):
        return Interval(number(WITHHELD), [math.nan] * 3)
    shown = on_scale(effect, scale) if scale else effect
    values = [shown[key] for key in LIMITS]
    texts = [number(value) for value in values]
    if effect.get("penalised"):
        return Interval(f"{texts[0]} (penalised)", [values[0], math.nan, math.nan])
    if texts[0] == number(None):
        return Interval(texts[0], values)
    if not has_interval(effect) or not has_interval(shown):
        return Interval(f"{texts[0]} (no interval)", [values[0], math.nan, math.nan])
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
