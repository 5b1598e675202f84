"""An emulated trial in sentences."""

from collections.abc import Iterator

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import Statistic
from tauforest.estimates.rounding import rounded, time_text
from tauforest.inputs.followed import Followed
from tauforest.report import answers, outcome, two_arms, wording
from tauforest.report.blocks import Block, Text

#: By the protocol's kind: who enters when, and then what the two strategies are.
_ENTRY = {
    "sustained": "whenever they are untreated and could start",
    "start": "whenever they are untreated and could start",
    "grace": "once, when first eligible, and count for both strategies until their treatment "
    "rules one out",
    "landmark": "once, if still followed at {landmark}",
}
_STRATEGIES = {
    "sustained": ("start treatment then and stay on it", "never start"),
    "start": ("start treatment then", "do not start then, whatever follows in either arm"),
    "grace": (
        "start treatment within {grace} (timed as among similar patients who did)",
        "never start",
    ),
    "landmark": ("have started treatment by then", "have not, whatever follows in either arm"),
}


def span(time: float | None, results: Analysed) -> str:
    """Such as "30 days"."""
    return time_text(time or 0, results.settings.time_unit)


def _filled(text: str, results: Analysed) -> str:
    trial = followed(results).emulation.trial
    return text.format(grace=span(trial.grace, results), landmark=span(trial.landmark, results))


def followed(results: Analysed) -> Followed:
    """Of results that are an emulated trial's."""
    assert results.cohort.followed is not None
    return results.cohort.followed


def entry(results: Analysed) -> str:
    """When patients enter a trial, to follow "Patients enter"."""
    return _filled(_ENTRY[followed(results).emulation.trial.kind], results)


def strategies(results: Analysed) -> list[str]:
    """What the treated do, and what the controls do."""
    return [_filled(text, results) for text in _STRATEGIES[followed(results).emulation.trial.kind]]


def too_late(results: Analysed) -> str:
    """A sentence if some trials open too late to reach the horizon."""
    rows = followed(results)
    if (in_time := rows.reaches()).all():
        return ""
    last = span(rounded(rows.opened[in_time].max(), rows.opened), results)
    return (
        f"Absolute effects are for decisions up to about {last} after entry, since later ones "
        "cannot be followed to the horizon."
    )


def question(results: Analysed) -> str:
    """The whole trial, for the first screen."""
    treated, control = strategies(results)
    text = (
        f"Patients enter {entry(results)}. Those who {treated} are compared with those who "
        f"{control}. Time counts from then. {too_late(results)}"
    )
    return text.strip()


def at_a_glance(results: Results) -> Iterator[Block]:
    """`question`, above the outcomes."""
    yield Text(question(results), "caption", "The emulated trial.")
    yield from two_arms.out_of_100(results)


def protocol(results: Analysed) -> dict[str, str]:
    """The parts of the trial that differ from those of a fixed treatment."""
    about, emulation = results.cohort.about, followed(results).emulation
    eligible = "Patients who have not been treated, and have had no event"
    if "eligible" in about.roles:
        eligible += f", while {results.labels.name(about.roles['eligible'])} holds"
    departs = " or a departure from the strategy" * (emulation.trial.kind in ("sustained", "grace"))
    does = zip(results.cohort.arms.values(), strategies(results), strict=True)
    return {
        "Eligibility": f"{eligible}. They enter {entry(results)}, which is time zero.",
        "Strategies": " ".join(f"With {name}, they {words}." for name, words in does),
        "Assignment": "As recorded, with adjustment for the history at time zero. Patients who are "
        "still followed stand for those with a like history who are not.",
        "Follow-up": f"From time zero until an event{departs}, or until the patient is lost. It "
        f"ends at about {span(float(f'{emulation.longest:.2g}'), results)}, after which too few "
        "are left.",
        "Outcome": f"{wording.capitalised(outcome.event_name(results))} within "
        f"{span(emulation.horizon, results)}. {too_late(results)}".strip(),
    }


def naive(results: Results) -> str | None:
    """What ever against never treated would have said."""
    scale, parts = answers.main_scale(results), []
    if (tau := results.relative(Statistic.NAIVE)).has_interval:
        parts.append(f"a {results.scale.name} of {wording.interval(tau, results.scale)}")
    if scale and (difference := results.summed_up(Statistic.NAIVE)).has_interval:
        parts.append(f"a difference of {scale.spelt_out(difference)}")
    if not parts:
        return None
    return (
        f"Ever against never treated would give {wording.listed(parts)}. That is biased: it counts "
        "as treated the time that patients had to get through before they could start, and "
        "adjusts for nothing."
    )


def sentences(results: Results) -> dict[str, str | None]:
    """Those of two arms."""
    usual = two_arms.sentences(results)
    if followed(results).emulation.trial.kind == "grace":  # both arms begin as the same patients
        return {"Answer": usual["Answer"]}
    return usual


def more(results: Results) -> dict[str, str | None]:
    """What follows the first screen."""
    return two_arms.more(results) | {"The naive comparison": naive(results)}
