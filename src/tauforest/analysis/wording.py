"""Numbers and findings in words."""

import math
from collections.abc import Mapping
from typing import Any

from tauforest.families.scales import EffectScale
from tauforest.tables.cohort import Description

LEVEL = 0.05


def number(value: float | None) -> str:
    """Three significant digits, without an exponent at everyday sizes."""
    if value is None or not math.isfinite(value):
        return "not estimable"
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.2e}"
    return f"{value:,.{max(2 - math.floor(math.log10(abs(value) or 1)), 0)}f}"


def p_value(p: float | None) -> str:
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


def with_interval(effect: Mapping[str, Any], scale: EffectScale | None = None) -> str:
    """To about two digits of the interval's width; a ratio has at least two decimals."""
    shown = on_scale(effect, scale) if scale else effect
    values = [shown[key] for key in ("estimate", "lower", "upper")]
    texts = [number(value) for value in values]
    if effect.get("penalised"):
        return f"{texts[0]} (penalised)"
    if number(None) in texts:
        return number(None)
    is_ratio = bool(scale and scale.is_ratio)
    width = values[2] - values[1]
    finest = min(3 * width, values[1]) if is_ratio else width
    if 1e-5 < finest < 1e9 and values[2] < 1e9:
        decimals = max(1 - math.floor(math.log10(finest)), 2 * is_ratio)
        texts = [f"{value:,.{decimals}f}" for value in values]
    return "{} ({} to {})".format(*texts)


def outcome_name(about: Description) -> str:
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
    null = int(scale.is_ratio)
    article = "An" if scale.name[0] in "aeiou" else "A"
    return (
        f"{article} {scale.name} {'above' if scale.sign > 0 else 'below'} {null} means that "
        f"{shifted(about, True)} with {about.treated} than with {about.control}; {null} means no "
        "difference."
    )


def headline(summary: Mapping[str, Any], about: Description, scale: EffectScale) -> list[str]:
    effect, p = summary["average_effect"], summary["heterogeneity_p_value"]
    shown = with_interval(effect, scale)
    if effect["penalised"]:
        meaning = "The data set no limit to it, as when an arm has no events: its size means little"
    elif effect["lower"] > 0 or effect["upper"] < 0:
        meaning = f"On average {shifted(about, effect['estimate'] > 0)} with {about.treated}"
        meaning += ", provided that no confounder is missing" * summary["observational"]
    else:
        meaning = "The interval is compatible with no effect, so the direction is uncertain"
    shown = shown if effect["penalised"] else shown.replace(" (", " (95% interval ")
    comparison = f"{about.treated} versus {about.control}"
    lines = [f"{comparison}: the adjusted {scale.name} is {shown}. {meaning}."]
    if (supported := summary["overlap"]["n_supported"]) < summary["n_used"] / 2:
        lines.append(
            f"Only {supported:,} of the {summary['n_used']:,} patients have counterparts in "
            "the other arm, so look for a covariate that was recorded after treatment began."
        )
    if p < LEVEL:
        lines.append(f"There is evidence that the effect differs between patients ({p_value(p)}).")
    else:
        lines.append(
            f"There is no clear evidence that the effect differs between patients ({p_value(p)}), "
            "so the overall effect is the best guide for each of them."
        )
    return lines
