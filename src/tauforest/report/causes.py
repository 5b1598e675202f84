"""Competing events in words: their names, their counts, and how they bear on the answer."""

from collections.abc import Iterator

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.labels import Labels
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Estimand, Group
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Offset, is_contrary, may_explain, rejects
from tauforest.report import outcome, wording
from tauforest.report.answers import main_scale
from tauforest.tables.causes import LEAST_EVENTS, LEAST_PER_ARM
from tauforest.tables.cohort import Description
from tauforest.tables.indicators import is_code

_WITHHELD = (
    "The incidence of competing events is withheld, since it would give away a count of fewer than "
    "five. The other estimates allow for them."
)


def value_name(value: str, about: Description, labels: Labels) -> str:
    """A value of the event column: by its label, or else such as "status = 2"."""
    label = labels.level(about.roles["event"], value)
    return f"{about.roles['event']} = {label}" if is_code(label) else label


def cause_names(results: Analysed) -> dict[tuple[int, ...], str]:
    """What to call each competing cause that has a model, by its `Estimand.causes`."""
    about, names = results.cohort.about, dict[tuple[int, ...], str]()
    for k, codes in enumerate(about.causes, start=1):
        values = [
            value_name(value, about, results.labels) for value in about.competing_labels(codes)
        ]
        joined = "the rarer causes together" if len(about.causes) > 1 else "all of them together"
        names[(k,)] = values[0] if len(values) < 2 else joined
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


def _all_competing(comparison: Analysed) -> Estimand:
    return comparison.difference.but(
        causes=tuple(range(1, len(comparison.cohort.about.causes) + 1))
    )


def any_event(comparison: Analysed) -> Answer | None:
    """The difference in the incidence of all causes together. A dose has no such sum."""
    competing = _all_competing(comparison)
    either = competing.but(causes=(0, *competing.causes))
    return comparison.table.get(either) if competing in comparison.table else None


def competing_events(results: Results) -> str | None:
    """For the first screen: the incidence of the competing events, and of any event."""
    about, scale, table = results.cohort.about, main_scale(results), results.table
    each = {
        name: table.get(results.difference.but(causes=k))
        for k, name in cause_names(results).items()
    }
    effects = {name: effect for name, effect in each.items() if effect and results.absolute}
    if scale is None or not effects:
        return None
    if any(effect.withheld for effect in effects.values()):
        return _WITHHELD
    if (either := any_event(results)) is None:
        parts = [f"{scale.spelt_out(effect)} for {name}" for name, effect in effects.items()]
        return f"Between the same two doses, the incidence differs by {'; '.join(parts)}."
    competing = _all_competing(results)
    treated, control = (scale.level(table[side]) for side in competing.sides)
    name, *more = (value_name(value, about, results.labels) for value in about.competing)
    what = "a competing event" if more else f"the competing event ({name})"
    text = (
        f"By the same time, {treated} with {about.treated} and {control} with {about.control} have "
        f"had {what} first: a difference of {scale.spelt_out(table[competing])}. For an event of "
        f"any kind, the difference is {scale.spelt_out(either)}."
    )
    return f"{text} So {offset}." if (offset := _offset(results)) else text


def competing_events_by_arm(results: Results) -> str | None:
    """The same for three or more arms, whose table has the incidence of any event."""
    scale, parts, lacking, offsets = main_scale(results), [], [], []
    for comparison in results.comparisons:
        if scale is None or any_event(comparison) is None:
            return None
        if (effect := comparison.table[_all_competing(comparison)]).withheld:
            lacking.append(comparison.treated)
            continue
        parts.append(f"{scale.spelt_out(effect)} with {comparison.treated}")
        offsets += (
            [f"With {comparison.treated}, {offset}."] if (offset := _offset(comparison)) else []
        )
    if not parts:
        return _WITHHELD
    shown = (
        f"Against {results.cohort.about.control}, the incidence of competing events differs by "
        f"{wording.listed(parts)}."
    )
    withheld = [f"For {wording.listed(lacking)} that is withheld."] if lacking else []
    return " ".join([shown, *withheld, *offsets])


def _offset(comparison: Results) -> str | None:
    """A clause, if a clear effect on the event goes with an opposite one on competing events."""
    effect = comparison.table[comparison.difference]
    competing = comparison.table[_all_competing(comparison)]
    extent = Offset.of(comparison.average, effect, competing, any_event(comparison) or Answer())
    if extent is Offset.NOT:
        return None
    how = "may be" if extent is Offset.PERHAPS else f"is {extent.name.lower()}"
    return (
        f"the estimated {_change(effect)} in {outcome.event_name(comparison)} {how} "
        f"offset by a {_change(competing)} in competing events"
    )


def cause_warnings(comparison: Results) -> Iterator[str]:
    """Where the event of interest alone gives a false picture of the treatment."""
    effect, event = comparison.absolute or Answer(), outcome.event_name(comparison)
    for cause, name in cause_names(comparison).items():
        if may_explain(tau := comparison.table[comparison.tau.but(causes=cause)], effect):
            rate, left = ("higher", "fewer") if tau.estimate < 0 else ("lower", "more")
            yield (
                f"The rate of a competing event ({name}) is {rate} with {comparison.treated}: the "
                f"{comparison.scale.name} is "
                f"{wording.interval(tau, comparison.scale).spelt_out()}. That leaves {left} "
                f"patients who can have {event}, and may explain some or all of the estimated "
                f"{_change(effect)} in its incidence."
            )
    if (either := any_event(comparison)) and is_contrary(either, effect):
        yield (
            f"With {comparison.treated} there is a clear {_change(either)} in events of any kind, "
            f"despite the estimated {_change(effect)} in {event}."
        )


def direction_warning(results: Analysed) -> list[str]:
    """`--better lower` is easily taken to mean a lower incidence, and means the opposite."""
    if not (results.settings.better == "lower" and results.benefit_sign > 0):
        return []
    return [
        f"--better lower says that a shorter time to {outcome.event_name(results)} is good, as for "
        "a recovery, so a higher incidence counts as a benefit. If it is a bad event, give "
        "--better higher."
    ]


def hazards_verdict(comparison: Results) -> str | None:
    """The check of proportional hazards for each competing cause."""
    tests = {
        name: test
        for cause, name in cause_names(comparison).items()
        if (
            test := comparison.table.answer(
                comparison.tau.but(causes=cause).test_across(Group(By.PERIOD))
            )
        ).p_value
        >= 0
    }
    if not tests:
        return None
    listed = "; ".join(f"{name}, {wording.p_value(test)}" for name, test in tests.items())
    text = f"Tests that the hazard ratio is the same throughout follow-up: {listed}."
    if any(map(rejects, tests.values())):
        text += (
            " Where it changes, read it as an average. Single patients' incidences rest on these "
            "models, while the overall ones are doubly robust."
        )
    return text


def _change(effect: Answer) -> str:
    return "fall" if effect.estimate < 0 else "rise"
