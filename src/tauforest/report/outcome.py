"""The outcome and its absolute scales, in the user's words and units."""

import math
from dataclasses import dataclass

from tauforest.analysis.analysed import Analysed
from tauforest.estimates.rounding import DAYS_PER_YEAR, time_unit_of
from tauforest.estimates.table import Answer
from tauforest.families.scales import EffectScale
from tauforest.inference.measures import Measure
from tauforest.report import repeats, wording
from tauforest.report.terms import say, terms
from tauforest.report.wording import Interval

_LOWER = {True: "lower", False: "higher"}


@dataclass(frozen=True)
class Measured:
    """An absolute scale. Differences in a share are shown in percentage points."""

    name: str  # such as "survival at 5 years"
    is_share: bool
    unit: str  # of a difference
    event: str = ""  # the words of `name` that a table leaves to its caption, if any

    @property
    def title(self) -> str:
        """For a heading or an axis."""
        return wording.capitalised(self.name.removeprefix("the "))

    @property
    def brief(self) -> str:
        """`title` without `event`."""
        return self.title.replace(self.event, "", 1)

    @property
    def after_comma(self) -> str:
        """The unit of a difference, to end a heading."""
        return f", {self.unit}" if self.unit else ""

    @property
    def of_a_level(self) -> str:
        """The same for an outcome itself."""
        return ", %" if self.is_share else self.after_comma

    @property
    def factor(self) -> int:
        """From the library's numbers to those that are shown."""
        return 100 if self.is_share else 1

    @property
    def heading(self) -> str:
        """For a column of differences."""
        return f"Difference{self.after_comma}"

    @property
    def axis(self) -> EffectScale:
        """For a figure of differences that have been `scaled`."""
        return EffectScale(f"difference in {self.name}{self.after_comma}", False)

    def level(self, outcome: Answer) -> str:
        """An arm's outcome. A noisy estimate of a share can lie outside 0 to 1."""
        if math.isnan(outcome.estimate):
            return outcome.status.value
        if self.is_share:
            return f"{min(max(outcome.estimate, 0), 1):.1%}"
        return f"{wording.number(outcome.estimate)} {self.unit}".strip()

    def amount(self, difference: float, with_unit: bool = True) -> str:
        """Such as "8.8 points"."""
        text = f"{100 * difference:z.1f}" if self.is_share else wording.number(difference)
        return f"{text} {self.unit}" if with_unit and self.unit else text

    def scaled(self, effect: Answer) -> Answer:
        """A difference and its limits, in `unit`."""
        return effect.times(self.factor)

    def cell(self, effect: Answer) -> Interval:
        """A difference with its interval, for a table."""
        return wording.interval(self.scaled(effect), least_decimals=int(self.is_share))

    def spelt_out(self, effect: Answer) -> str:
        """The same for a sentence."""
        return self.cell(effect).spelt_out(self.unit)


@dataclass(frozen=True)
class CurveTerms:
    """The words that differ between survival and, where events compete, cumulative incidence."""

    name: str = "survival"
    of: str = "share without"
    start: float = 1.0
    axis: str = "Share without the event"
    specific: str = ""
    scores: str = "scores"  # the key of their reference
    note: str = ""
    not_counted: str = ""
    no_loss: str = ""
    not_assumed: str = ""
    to_weigh: str = ""
    which_is_better: str = ""
    through: str = ""
    caveat: str = ""  # to end advice
    of_a_dose: tuple[str, ...] = ()  # paragraphs below its curve
    shifted: str = "{outcome} is {direction}"
    benefit: str = "It counts as a benefit if {shifted}."


_INCIDENCE = CurveTerms(
    name="incidence",
    of="cumulative incidence of",
    start=0.0,
    axis="Share with {event}",
    specific="cause-specific ",
    scores="incidence",
    note=" All concern {event}. Time lost runs from that event to the period's end.",
    not_counted=" Competing events are not counted.",
    no_loss="A competing event is no loss to follow-up. ",
    not_assumed=" Nothing of the kind is assumed of competing events.",
    to_weigh=" To weigh competing events alike, add them to --event-value in a second analysis.",
    which_is_better=" For a bad event it is higher: a longer time to it, and so a lower incidence.",
    through=" or their competing events",
    caveat=" The advice is only about {event}: a competing event is no harm or gain in itself.",
    of_a_dose=("A higher dose can also change this incidence through the competing events below.",),
    # The event's time is never seen after a competing one.
    shifted="the rate of {event} among those with no event so far is {rate}",
    benefit="It counts as a benefit if the cumulative incidence of {event} is {incidence}, even "
    "where that is due to competing events.",
)


def curve_terms(results: Analysed) -> CurveTerms:
    """Those of this study."""
    return _INCIDENCE if results.cohort.about.competing else CurveTerms()


def measured(measure: Measure, results: Analysed) -> Measured:
    """A measure of the library's, in the user's words."""
    about, labels = results.cohort.about, results.labels
    column = about.roles.get("outcome", about.roles.get("lower", ""))
    if measure.horizon is not None:
        time, event = duration(measure.horizon, results), event_name(results)
        unit = "points" if measure.is_share else results.settings.time_unit or ""
        without = "" if about.event in (None, "death") else f" without {event}"
        name, words = {
            "survival": (f"survival{without} at {time}", ""),
            "restricted mean survival": (
                f"mean {f'time{without}' if without else 'survival'} within {time}",
                "",
            ),
            "cumulative incidence": (
                f"the cumulative incidence of {event} at {time}",
                f" of {event}",
            ),
            "time lost": (f"mean time lost to {event} within {time}", f" to {event}"),
        }[measure.kind]
        return Measured(name, measure.is_share, unit, words)
    if measure.at_least is not None:
        level = labels.level(column, str(measure.at_least))
        return Measured(f"the share with {labels.name(column)} of at least {level}", True, "points")
    if measure.kind == "risk":
        per = repeats.risk_is_per(results.cohort)
        return Measured(outcome_name(results) + (f" per {per}" if per else ""), True, "points")
    if measure.kind in ("mean", "rate"):
        return Measured(f"mean {outcome_name(results)}", False, labels.units.get(column, ""))
    return Measured(
        f"{measure.kind} of {outcome_name(results)}",
        measure.is_share,
        "points" if measure.is_share else "",
    )


def duration(time: float, results: Analysed) -> str:
    """Such as "90 days". Days that make whole years are given as years."""
    unit, years = results.settings.time_unit, round(time / DAYS_PER_YEAR)
    if time_unit_of(unit) == "day" and years and abs(time - years * 365.125) <= 0.5 + years / 8:
        return "1 year" if years == 1 else f"{years} years"
    return f"{time:,g} {unit}" if unit else f"time {time:,g}"


def time_axis(last: float, results: Analysed) -> tuple[float, str]:
    """What to divide times by, and the axis's label, for a figure that ends at `last`."""
    unit = results.settings.time_unit
    if time_unit_of(unit) == "day" and last > 2 * DAYS_PER_YEAR:
        return DAYS_PER_YEAR, "Years"
    return 1.0, unit.capitalize() if unit else results.labels.with_unit(
        results.cohort.about.roles["time"]
    )


def event_name(results: Analysed) -> str:
    """Such as "relapse", or "the event (status = 1)"."""
    event = results.cohort.about.event or ""
    return f"the event ({event})" if " = " in event else event


def outcome_name(results: Analysed) -> str:
    """The outcome as the subject of a sentence, such as "the time to death"."""
    roles = {
        role: results.labels.name(column) for role, column in results.cohort.about.roles.items()
    }
    if "time" in roles:
        return f"the time to {event_name(results)}"
    if "lower" in roles:
        return f"the outcome between {roles['lower']} and {roles['upper']}"
    if "exposure" in roles:
        return f"{roles['outcome']} per unit of {roles['exposure']}"
    return (
        f"the chance of {event_name(results)}" if results.cohort.about.event else roles["outcome"]
    )


def shifted(results: Analysed, up: bool) -> str:
    """Such as "the time to death is longer"."""
    words = ("shorter", "longer") if "time" in results.cohort.about.roles else ("lower", "higher")
    return curve_terms(results).shifted.format(
        outcome=outcome_name(results),
        direction=words[up],
        event=event_name(results),
        rate=_LOWER[up],
    )


def question(results: Analysed) -> str:
    """For a title, such as "Drug versus Placebo"."""
    return say(terms(results).question, results, treated=other_arms(results))


def other_arms(results: Analysed) -> str:
    """The names of all but the control, or their number."""
    others = [name for arm, name in results.cohort.arms.items() if arm]
    return wording.listed(others) if len(others) < 5 else f"{len(others)} arms"


def lot(results: Analysed) -> str:
    """A trial's chance of treatment, such as "0.25 for each arm but Placebo"."""
    return say(terms(results).lot, results, chance=results.settings.chance)


def what_is_better(results: Analysed) -> str:
    """A sentence that lets the user check `better` and `min_benefit`."""
    is_up = results.benefit_sign > 0
    return curve_terms(results).benefit.format(
        shifted=shifted(results, is_up), event=event_name(results), incidence=_LOWER[not is_up]
    )


def direction(results: Analysed, scale: EffectScale) -> str:
    """A sentence on how to read the named ratio or difference."""
    about, null = results.cohort.about, int(scale.is_ratio)
    article = "An" if scale.name[0] in "aeiou" else "A"
    return (
        f"{article} {scale.name} {'above' if scale.sign > 0 else 'below'} {null} means that "
        f"{shifted(results, True)} with {say(terms(results).that_arm, results)} than with "
        f"{about.control}; {null} means no difference."
    )
