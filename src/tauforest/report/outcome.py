"""The outcome and its absolute scales, in the user's words and units."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tauforest.analysis.disclosure import WITHHELD, is_withheld
from tauforest.analysis.questions import DAYS_PER_YEAR, time_unit_of
from tauforest.analysis.results import Analysed
from tauforest.decisions.rule import SIGNS
from tauforest.families.scales import EffectScale
from tauforest.report import repeats, wording
from tauforest.report.wording import LIMITS, Interval

_LOWER = {True: "lower", False: "higher"}


@dataclass(frozen=True)
class Measured:
    """An absolute scale. Differences in a share are shown in percentage points."""

    name: str  # such as "survival at 5 years"
    is_share: bool
    unit: str  # of a difference

    @property
    def factor(self) -> int:
        """From the library's numbers to those that are shown."""
        return 100 if self.is_share else 1

    @property
    def heading(self) -> str:
        """For a column of differences."""
        return f"Difference, {self.unit}" if self.unit else "Difference"

    @property
    def axis(self) -> EffectScale:
        """For a figure of differences that have been `scaled`."""
        return EffectScale(f"difference in {self.name}" + f", {self.unit}" * bool(self.unit), False)

    def level(self, value: float) -> str:
        """An arm's outcome. A noisy estimate of a share can lie outside 0 to 1."""
        if self.is_share and value == value:
            return f"{min(max(value, 0), 1):.1%}"
        return f"{wording.number(value)} {self.unit if value == value else ''}".strip()

    def amount(self, difference: float, with_unit: bool = True) -> str:
        """Such as "8.8 points"."""
        text = f"{100 * difference:z.1f}" if self.is_share else wording.number(difference)
        return f"{text} {self.unit}" if with_unit and self.unit else text

    def scaled(self, effect: Mapping[str, Any]) -> dict[str, float]:
        """A difference and its limits, in `unit`."""
        if is_withheld(effect):
            return dict.fromkeys(LIMITS, WITHHELD)
        return {key: self.factor * effect[key] for key in LIMITS}

    def cell(self, effect: Mapping[str, Any]) -> Interval:
        """A difference with its interval, for a table."""
        return wording.interval(self.scaled(effect), least_decimals=int(self.is_share))

    def spelt_out(self, effect: Mapping[str, Any]) -> str:
        """The same for a sentence."""
        return self.cell(effect).spelt_out(self.unit)


def measured(name: str, of: Analysed) -> Measured:
    """From the library's name of a measure, such as "survival at 1826"."""
    about, labels = of.cohort.about, of.labels
    column = about.roles.get("outcome", about.roles.get("lower", ""))
    is_death = about.event in (None, "death")
    if (time := name.removeprefix("survival at ")) != name:
        free = "survival" if is_death else f"survival without {event_name(of)}"
        return Measured(f"{free} at {duration(float(time), of)}", True, "points")
    if (time := name.removeprefix("restricted mean survival to ")) != name:
        free = "survival" if is_death else f"time without {event_name(of)}"
        words = f"mean {free} within {duration(float(time), of)}"
        return Measured(words, False, of.settings.time_unit or "")
    if (time := name.removeprefix("cumulative incidence at ")) != name:
        words = f"the cumulative incidence of {event_name(of)} at {duration(float(time), of)}"
        return Measured(words, True, "points")
    if (time := name.removeprefix("time lost by ")) != name:
        words = f"mean time lost to {event_name(of)} within {duration(float(time), of)}"
        return Measured(words, False, of.settings.time_unit or "")
    if (level := name.removeprefix("share with at least ")) != name:
        words = f"the share with {labels.name(column)} of at least {labels.level(column, level)}"
        return Measured(words, True, "points")
    if about.event:
        per = repeats.risk_is_per(of.cohort)
        return Measured(outcome_name(of) + f" per {per}" * bool(per), True, "points")
    return Measured(f"mean {outcome_name(of)}", False, labels.units.get(column, ""))


def duration(time: float, of: Analysed) -> str:
    """Such as "90 days". Days that make whole years are given as years."""
    unit, years = of.settings.time_unit, round(time / DAYS_PER_YEAR)
    if time_unit_of(unit) == "day" and years and abs(time - years * 365.125) <= 0.5 + years / 8:
        return "1 year" if years == 1 else f"{years} years"
    return f"{time:,g} {unit}" if unit else f"time {time:,g}"


def time_axis(last: float, of: Analysed) -> tuple[float, str]:
    """What to divide times by, and the axis's label, for a figure that ends at `last`."""
    unit = of.settings.time_unit
    if time_unit_of(unit) == "day" and last > 2 * DAYS_PER_YEAR:
        return DAYS_PER_YEAR, "Years"
    return 1.0, unit.capitalize() if unit else of.labels.with_unit(of.cohort.about.roles["time"])


def event_name(of: Analysed) -> str:
    """Such as "relapse", or "the event (status = 1)"."""
    event = of.cohort.about.event or ""
    return f"the event ({event})" if " = " in event else event


def outcome_name(of: Analysed) -> str:
    """The outcome as the subject of a sentence, such as "the time to death"."""
    roles = {role: of.labels.name(column) for role, column in of.cohort.about.roles.items()}
    if "time" in roles:
        return f"the time to {event_name(of)}"
    if "lower" in roles:
        return f"the outcome between {roles['lower']} and {roles['upper']}"
    if "exposure" in roles:
        return f"{roles['outcome']} per unit of {roles['exposure']}"
    return f"the chance of {event_name(of)}" if of.cohort.about.event else roles["outcome"]


def shifted(of: Analysed, up: bool) -> str:
    """Such as "the time to death is longer"."""
    if of.cohort.about.competing:  # its time is never seen after a competing event
        return f"the rate of {event_name(of)} among those with no event so far is {_LOWER[up]}"
    words = ("shorter", "longer") if "time" in of.cohort.about.roles else ("lower", "higher")
    return f"{outcome_name(of)} is {words[up]}"


def benefit_sign(of: Analysed) -> int:
    """What makes an absolute difference a benefit, if `better` is given.

    `better` has the sense of tau, and a longer time to the event means a lower incidence.
    """
    return SIGNS[of.settings.better or "higher"] * (-1 if of.cohort.about.competing else 1)


def question(of: Analysed) -> str:
    """For a title, such as "Drug versus Placebo"."""
    about, others = of.cohort.about, [name for arm, name in of.cohort.arms.items() if arm]
    if "dose" in about.roles:
        return f"The response to {of.labels.name(about.roles['dose'])}"
    arms = wording.listed(others) if len(others) < 5 else f"{len(others)} arms"
    return f"{arms} versus {about.control}"


def lot(of: Analysed) -> str:
    """A trial's chance of treatment, such as "0.25 for each arm but Placebo"."""
    each = f" for each arm but {of.cohort.about.control}" * of.cohort.has_several_arms
    return f"{of.settings.propensity}{each}"


def what_is_better(of: Analysed) -> str:
    """A sentence that lets the user check `better` and `min_benefit`."""
    if of.cohort.about.competing:
        return (
            f"It counts as a benefit if the cumulative incidence of {event_name(of)} is "
            f"{_LOWER[benefit_sign(of) < 0]}, even where that is due to competing events."
        )
    return f"It counts as a benefit if {shifted(of, benefit_sign(of) > 0)}."


def direction(of: Analysed, scale: EffectScale) -> str:
    """A sentence on how to read the named ratio or difference."""
    about, null = of.cohort.about, int(scale.is_ratio)
    article = "An" if scale.name[0] in "aeiou" else "A"
    return (
        f"{article} {scale.name} {'above' if scale.sign > 0 else 'below'} {null} means that "
        f"{shifted(of, True)} with {about.treated} than with {about.control}; {null} means no "
        "difference."
    )
