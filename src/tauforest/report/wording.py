"""Numbers and findings in words."""

import math
from collections.abc import Mapping
from typing import Any

from tauforest.families.scales import EffectScale
from tauforest.tables.cohort import Description

NO_INTERVAL = "There are too few clusters, or too few effective rows, to support an interval"


def number(value: float | None) -> str:
    """Three significant digits, without an exponent at everyday sizes."""
    if value is None or not math.isfinite(value):
        return "not estimable"
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.2e}"
    return f"{value:,.{max(2 - math.floor(math.log10(abs(value) or 1)), 0)}f}"


def p_value(p: float | None) -> str:
    """Such as "p = 0.031" or "p < 0.001"."""
    if p is None or math.isnan(p):
        return "p not estimable"
    if p > 0.99:
        return "p > 0.99"
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def on_scale(effect: Mapping[str, Any], scale: EffectScale) -> dict[str, float]:
    """An estimate of tau and its limits, as the named ratio or difference."""
    estimate, lower, upper = (
        math.nan if effect[key] is None else effect[key] for key in ("estimate", "lower", "upper")
    )
    lower, upper = scale.interval(lower, upper)
    return {"estimate": scale.transform(estimate), "lower": lower, "upper": upper}


def has_interval(effect: Mapping[str, Any]) -> bool:
    """Are both of its limits finite?"""
    return all(effect[key] is not None and math.isfinite(effect[key]) for key in ("lower", "upper"))


def with_interval(effect: Mapping[str, Any], scale: EffectScale | None = None) -> str:
    """To about two digits of the interval's width; a ratio has at least two decimals."""
    shown = on_scale(effect, scale) if scale else effect
    values = [shown[key] for key in ("estimate", "lower", "upper")]
    texts = [number(value) for value in values]
    if effect.get("penalised"):
        return f"{texts[0]} (penalised)"
    if texts[0] == number(None):
        return texts[0]
    if not has_interval(shown):
        return f"{texts[0]} (no interval)"
    is_ratio = bool(scale and scale.is_ratio)
    width = values[2] - values[1]
    finest = min(3 * width, values[1]) if is_ratio else width
    if 1e-5 < finest < 1e9 and values[2] < 1e9:
        decimals = max(1 - math.floor(math.log10(finest)), 2 if is_ratio else 0)
        texts = [f"{value:,.{decimals}f}" for value in values]
    return "{} ({} to {})".format(*texts)


def outcome_name(about: Description) -> str:
    """The outcome as the subject of a sentence, such as "the time to death"."""
    roles = about.roles
    event = f"the event ({about.event})" if " = " in (about.event or "") else about.event
    if "time" in roles:
        return f"the time to {event}"
    if "lower" in roles:
        return f"the outcome between {roles['lower']} and {roles['upper']}"
    if "exposure" in roles:
        return f"{roles['outcome']} per unit of {roles['exposure']}"
    return f"the chance of {event}" if event else roles["outcome"]


def shifted(about: Description, up: bool) -> str:
    """Such as "the time to death is longer"."""
    words = ("shorter", "longer") if "time" in about.roles else ("lower", "higher")
    return f"{outcome_name(about)} is {words[up]}"


def direction(about: Description, scale: EffectScale) -> str:
    """A sentence on how to read the named ratio or difference."""
    null = int(scale.is_ratio)
    article = "An" if scale.name[0] in "aeiou" else "A"
    return (
        f"{article} {scale.name} {'above' if scale.sign > 0 else 'below'} {null} means that "
        f"{shifted(about, True)} with {about.treated} than with {about.control}; {null} means no "
        "difference."
    )
