"""The words that differ between kinds of treatment, and with imputations."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from tauforest.analysis.analysed import Analysed
from tauforest.report.wording import capitalised


class Kind(Enum):
    """Of treatment."""

    TWO_ARMS = auto()
    SEVERAL_ARMS = auto()
    DOSE = auto()
    EMULATED = auto()  # two strategies, where treatment starts during follow-up


def kind_of(results: Analysed) -> Kind:
    """That of this study."""
    if results.cohort.dose is not None:
        return Kind.DOSE
    if results.cohort.about.emulation is not None:
        return Kind.EMULATED
    return Kind.SEVERAL_ARMS if results.cohort.has_several_arms else Kind.TWO_ARMS


@dataclass(frozen=True)
class Terms:
    """Those of two arms, unless they are replaced. Braces are filled in where a term is used."""

    titles: dict[str, str] = field(default_factory=dict)  # of sections, by their usual ones
    heading: Callable[[str], str] = str  # from an arm's name, whose case is the user's
    question: str = "{treated} versus {control}"
    between: str = "between {treated} and {control}"
    either: str = "either"
    advice: str = "Whom to treat"
    aim: str = "compared {outcome} between {arms}"
    kind: str = "arm"
    kinds: str = "the arms"
    part: str = "arm"  # of the patients, by which they are described
    any_part: str = "an arm"
    one_part: str = "In one arm"
    each_part: str = "in each arm"
    other_parts: str = "the other arm"
    any_other: str = "the other arm"
    another: str = "the other"
    chance: str = "chance of each arm"
    lot: str = "{chance}"
    untreated: str = "without treatment"
    basis: str = (
        "cover all that affected both the arm and the outcome, and all date from before either"
    )
    # In text that stands once for all comparisons, and in text that each has for itself.
    that_arm: str = "{treated}"
    this_arm: str = "{treated}"
    with_arm: str = ""
    lead: str = ""
    unadjusted: str = ""
    versus: str = "{treated} versus {control}: the"
    crude: str = "The crude estimate compares the arms as they are. Adjusted: {estimand}"
    bands: str = "Bands are pointwise 95% intervals, and may overlap where the difference is clear."
    lines: str = "The solid line marks no effect, and the dotted line the overall effect."
    to_compare: str = "the dotted overall effect"
    # Of a rule, and of giving one arm to all.
    picks: str = "picks out patients"
    uniform: str = "treating all or none"
    each_uniform: str = "both treating all and treating none"
    worth: str = "to be worth the treatment"
    orders: tuple[str, str] = ("Treat none", "Treat all")  # of the control, and of another arm
    actions: tuple[str, str] = ("treating none", "treating all")
    gains: str = "{over_treated}, and {over_control}"
    favoured: str = "Of those two, the data favour {action}{worth}."
    leaning: str = "The estimate leans to {action}{worth}, but the data do not settle that."
    # Of balance.
    imbalance: str = (
        "SMD is the standardised mean difference; beyond 0.1 it matters.{largest} The weights are "
        "those of the absolute effects. An SMD that would give "
        "away a small count is left out."
    )
    largest: str = ""
    imbalances: tuple[str, str] = ("SMD", "SMD, weighted")
    imbalance_axis: tuple[str, str] = ("standardised difference", "After weighting")
    unbalanced: str = "After weighting, the arms still differ by more than 0.1 in"
    far_apart: str = (
        "Even after weighting, the arms differ by {size} standard deviations in {term}."
    )
    balanced: str = "After weighting, no covariate differs by more than 0.1."
    least_balanced: str = "in which the arms differ most"
    all_overlap: str = "All patients have counterparts in the other arm."


TWO_ARMS = Terms()
SEVERAL_ARMS = replace(
    TWO_ARMS,
    titles={
        "The overall effect": "The overall effects",
    },
    other_parts="every arm",
    any_other="some arm",
    another="another",
    bands="Bands would hide the curves; the tables have intervals.",
    lines="The solid line marks no effect.",
    to_compare="the same arm's other subgroups",
    between="from {control} with each of {treated}",
    either="any arm",
    advice="Which arm to give",
    lot="{chance} for each arm but {control}",
    untreated="with {control}",
    that_arm="that arm",
    this_arm="This arm",
    with_arm=" with {treated}",
    lead="With {treated}.",
    unadjusted=" Intervals and p-values are not adjusted for the number of arms.",
    crude="Against {control}. The crude estimate compares the arms as they are. The adjusted one "
    "compares patients with the same covariates, with most weight on those who could well have got "
    "any arm.",
    picks="picks among the arms",
    uniform="giving one arm to all",
    each_uniform="giving any one arm to all",
    worth="for any arm to be worth more than {control}",
    orders=("Give all {arm}", "Give all {arm}"),
    actions=("giving all {arm}", "giving all {arm}"),
    gains="{over_best}, the best single arm",
    favoured="The data favour {arm} over each other arm{worth}.",
    leaning="The estimates lean to {arm}{worth}, but the data do not set it apart from {rivals}.",
    largest=" It is the largest of any arm's against {control}.",
    all_overlap="All patients have counterparts in every arm.",
)
DOSE = replace(
    TWO_ARMS,
    titles={
        "The overall effect": "The slope",
        "Effects by patient": "Slopes by patient",
        "The arms at baseline": "Who got which dose",
    },
    heading=str.capitalize,
    question="The response to {dose}",
    between="with {dose}",
    advice="Which dose to give",
    basis="cover all that affected both the dose and the outcome, and all date from before either",
    far_apart="Even after adjustment, the dose has a correlation of {size} with {term}.",
    aim="related {outcome} to {dose}, as a dose,",
    kind="dose",
    kinds="doses",
    part="group",
    any_part="the lower or the higher doses",
    one_part="Among the lower or the higher doses",
    each_part="on lower doses, and on higher ones",
    other_parts="the other doses",
    any_other="the other doses",
    chance="expected dose",
    versus="The",
    crude="The crude estimate takes the doses as they are. Adjusted: {estimand}",
    imbalance="The correlation is with the dose itself; the adjusted one with what is left of the "
    "dose once its expectation is taken off, from which the effect is estimated.",
    imbalances=("Correlation", "Adjusted"),
    imbalance_axis=("correlation with the dose", "Adjusted"),
    unbalanced="After adjustment, the correlation with the dose is still beyond 0.1 for",
    balanced="After adjustment, no covariate's correlation with the dose is beyond 0.1.",
    least_balanced="that go most with the dose",
    all_overlap="No range or level of one covariate is confined to the commonest dose.",
)
EMULATED = replace(
    TWO_ARMS,
    titles={"The arms at baseline": "The arms at time zero"},
    advice="Whom to start",
    heading=capitalised,
    question="An emulated trial of {treated} versus {control}",
    versus="For {treated} versus {control}, the",
    aim="compared {outcome} between {arms}, by emulating a trial,",
    chance="chance of starting",
    untreated="with {control}",
    basis="cover all that affected both the outcome and a decision on treatment or a loss to "
    "follow-up, and each value was known before the decision that it goes with",
    crude="The crude estimate compares the patient-trials as they are, until they depart from "
    "their strategy. Adjusted, also for those departures: {estimand}",
)

_TERMS = {
    Kind.TWO_ARMS: TWO_ARMS,
    Kind.SEVERAL_ARMS: SEVERAL_ARMS,
    Kind.DOSE: DOSE,
    Kind.EMULATED: EMULATED,
}


@dataclass(frozen=True)
class PoolingTerms:
    """Those of a table without imputations, unless they are replaced."""

    basis: str = ""  # of the first screen's answers
    baseline: str = ""  # this and the next end a table's caption
    counts: str = ""
    population: str = (
        "The data support a comparison for {share}: those with {conditions}. For the "
        "others{by_arm}, effects are extrapolated."
    )


_POOLED = PoolingTerms(
    basis=" Estimates and tests are pooled over {imputations} imputations of the missing values.",
    baseline=" Imputed values count as missing here, but not in the last two columns.",
    counts=" Counts are means over the imputations{rounding}.",
    population="In most imputations the data support a comparison for {share}. For the others, "
    "effects are extrapolated.",
)


def terms(results: Analysed) -> Terms:
    """Those of this study."""
    return _TERMS[kind_of(results)]


def pooling_terms(results: Analysed) -> PoolingTerms:
    """Those of this study."""
    return _POOLED if results.cohort.about.n_imputations else PoolingTerms()


def say(term: str, results: Analysed, **more: object) -> str:
    """A term with the names of this study's arms or dose, and with `more`, in its braces."""
    about = results.cohort.about
    dose = results.labels.name(about.roles.get("dose", ""))
    names = {"treated": results.treated, "control": about.control, "dose": dose}
    return term.format(imputations=about.n_imputations, **names | more)
