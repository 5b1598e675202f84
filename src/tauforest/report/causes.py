"""Competing events in words: their names, their counts, and how they bear on the answer."""

from collections.abc import Iterator, Mapping
from typing import Any

from tauforest.analysis.disclosure import is_withheld
from tauforest.analysis.findings import ALL_COMPETING, ANY_EVENT, LEVEL, AbsoluteEffect
from tauforest.analysis.labels import Labels
from tauforest.analysis.results import Analysed, Results
from tauforest.report import outcome, wording
from tauforest.tables.causes import LEAST_EVENTS, LEAST_PER_ARM
from tauforest.tables.cohort import Description
from tauforest.tables.indicators import is_code


def value_name(value: str, about: Description, labels: Labels) -> str:
    """A value of the event column: by its label, or else such as "status = 2"."""
    label = labels.level(about.roles["event"], value)
    return f"{about.roles['event']} = {label}" if is_code(label) else label


def cause_names(of: Analysed) -> dict[str, str]:
    """What to call each competing cause that has a model, by its key in `Causes`."""
    about, names = of.cohort.about, {}
    for codes in about.causes:
        values = [value_name(value, about, of.labels) for value in about.competing_labels(codes)]
        joined = "the rarer causes together" if len(about.causes) > 1 else "all of them together"
        names[about.cause_name(codes)] = values[0] if len(values) < 2 else joined
    return names


def how_read(about: Description, labels: Labels) -> list[str]:
    """Which values are censored, and which competing events share a model."""
    if not about.competing:
        return []

    def listed(values: list[str]) -> str:
        return "; ".join(value_name(value, about, labels) for value in values)

    lines = [f"Censored: {listed(about.censored) or 'no value'}."]
    if not about.causes:
        lines.append("No row in use has a competing event.")
    elif len(rare := about.competing_labels(about.causes[-1])) > 1:
        lines.append(
            f"These competing events share one model: {listed(rare)}. Each model needs "
            f"{LEAST_EVENTS} events, {LEAST_PER_ARM} in each arm, and there are at most nine."
        )
    return lines


def competing_events(results: Results) -> str | None:
    """For the first screen: the incidence of the competing events, and of any event."""
    causes, findings, about = results.findings.causes, results.findings, results.cohort.about
    if causes is None or not causes.absolute or findings.measure is None:
        return None
    scale = outcome.measured(findings.measure, results)
    if is_withheld(causes.absolute.get(ALL_COMPETING) or next(iter(causes.absolute.values()))):
        return (
            "The incidence of competing events is withheld, since it would give away a count of "
            "fewer than five. The other estimates allow for them."
        )
    if ANY_EVENT not in causes.absolute:  # a dose has no sums
        names = cause_names(results)
        parts = [f"{scale.spelt_out(e)} for {names[cause]}" for cause, e in causes.absolute.items()]
        return f"Between the same two doses, the incidence differs by {'; '.join(parts)}."
    competing, either = causes.absolute[ALL_COMPETING], causes.absolute[ANY_EVENT]
    name, *more = (value_name(value, about, results.labels) for value in about.competing)
    what = "a competing event" if more else f"the competing event ({name})"
    text = (
        f"By the same time, {scale.level(competing['treated'])} with {about.treated} and "
        f"{scale.level(competing['control'])} with {about.control} have had {what} first: a "
        f"difference of {scale.spelt_out(competing)}. For an event of any kind, the difference is "
        f"{scale.spelt_out(either)}."
    )
    return f"{text} So {offset}." if (offset := _offset(results)) else text


def competing_events_by_arm(results: Results) -> str | None:
    """The same for three or more arms, whose table has the incidence of any event."""
    parts, offsets = [], []
    for own in results.comparisons:
        causes, arm = own.findings.causes, own.cohort.about.treated
        if causes is None or not causes.absolute:
            return None
        scale = outcome.measured(own.findings.measure or "", own)
        effect = causes.absolute[ALL_COMPETING]
        amount = "an amount that is withheld" if is_withheld(effect) else scale.spelt_out(effect)
        parts.append(f"{amount} with {arm}")
        offsets += [f" With {arm}, {offset}."] if (offset := _offset(own)) else []
    return (
        f"Against {results.cohort.about.control}, the incidence of competing events differs by "
        f"{wording.listed(parts)}.{''.join(offsets)}"
    )


def _offset(results: Results) -> str | None:
    """A clause, if a clear effect on the event goes with an opposite one on competing events."""
    findings = results.findings
    assert findings.causes is not None  # callers have seen to that
    own = findings.absolute[findings.measure or ""]
    competing, either = (findings.causes.absolute[key] for key in (ALL_COMPETING, ANY_EVENT))
    is_clear = _clear_sign(own) or _clear_sign(findings.average)
    if not (is_clear and own["estimate"] * competing["estimate"] < 0):
        return None
    extent = "partly" if own["estimate"] * either["estimate"] > 0 else "wholly"
    return (
        f"the estimated {_change(own)} in {outcome.event_name(results)} is {extent} offset by a "
        f"{_change(competing)} in competing events"
    )


def cause_warnings(results: Results) -> Iterator[str]:
    """Where the event of interest alone gives a false picture of the treatment."""
    causes, findings, scale = results.findings.causes, results.findings, results.scale
    if causes is None or (own := findings.absolute.get(findings.measure or "")) is None:
        return
    names, event = cause_names(results), outcome.event_name(results)
    treated = results.cohort.about.treated
    for cause, effect in causes.effects.items():
        # A cause that comes sooner has a negative tau, and lowers the incidence of all others.
        if _clear_sign(effect) * own["estimate"] > 0:
            rate, left = ("higher", "fewer") if effect["estimate"] < 0 else ("lower", "more")
            yield (
                f"The rate of a competing event ({names[cause]}) is {rate} with {treated}: the "
                f"{scale.name} is {wording.interval(effect, scale).spelt_out()}. That leaves "
                f"{left} patients who can have {event}, and may explain some or all of the "
                f"estimated {_change(own)} in its incidence."
            )
    if (either := causes.absolute.get(ANY_EVENT)) and _clear_sign(either) * own["estimate"] < 0:
        yield (
            f"With {treated} there is a clear {_change(either)} in events of any kind, despite "
            f"the estimated {_change(own)} in {event}."
        )


def direction_warning(of: Analysed) -> list[str]:
    """`--better lower` is easily taken to mean a lower incidence, and means the opposite."""
    if not (of.cohort.about.competing and of.settings.better == "lower"):
        return []
    return [
        f"--better lower says that a shorter time to {outcome.event_name(of)} is good, as for a "
        "recovery, so a higher incidence counts as a benefit. If it is a bad event, give --better "
        "higher."
    ]


def with_caveat(advice: str | None, of: Analysed) -> str | None:
    """Advice on whom to treat, with what it overlooks where events compete."""
    if not (advice and of.cohort.about.causes):
        return advice
    return (
        f"{advice} This weighs {outcome.event_name(of)} alone: a competing event counts as no harm "
        "or gain in itself."
    )


def hazards_verdict(results: Results) -> str | None:
    """The check of proportional hazards for each competing cause."""
    if (causes := results.findings.causes) is None or not causes.hazards:
        return None
    names, checks = cause_names(results), causes.hazards
    tests = [f"{names[cause]}, {wording.p_value(own.p_value)}" for cause, own in checks.items()]
    text = f"Tests that the hazard ratio is the same throughout follow-up: {'; '.join(tests)}."
    if any(own.p_value < LEVEL for own in checks.values()):
        text += (
            " Where it changes, read it as an average. Single patients' incidences rest on these "
            "models, while the overall ones are doubly robust."
        )
    return text


def _clear_sign(effect: Mapping[str, Any]) -> int:
    """1 or -1 if the interval lies on one side of 0, and otherwise 0."""
    return int(effect["lower"] > 0) - int(effect["upper"] < 0)


def _change(effect: AbsoluteEffect) -> str:
    return "fall" if effect["estimate"] < 0 else "rise"
