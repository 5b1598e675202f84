"""The words that differ between two arms, several arms and a dose. The sections are the same."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tauforest.analysis.analysed import Analysed


@dataclass(frozen=True)
class Terms:
    """Those of two arms, unless they are replaced. Braces are filled in where a term is used."""

    titles: dict[str, str] = field(default_factory=dict)  # of sections, by their usual ones
    heading: Callable[[str], str] = str  # from an arm's name, whose case is the user's
    question: str = "{treated} versus {control}"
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
    chance: str = "chance of treatment"
    lot: str = "{chance}"
    untreated: str = "without treatment"
    # In text that stands once for all comparisons, and in text that each has for itself.
    that_arm: str = "{treated}"
    this_arm: str = "{treated}"
    with_arm: str = ""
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
    # Of balance.
    imbalance: str = (
        "SMD is the standardised mean difference; beyond 0.1 it matters.{largest} The weights are "
        "those of the absolute effects, over the patients with overlap. An SMD that would give "
        "away a small count is left out."
    )
    largest: str = ""
    imbalances: tuple[str, str] = ("SMD", "SMD, weighted")
    imbalance_axis: tuple[str, str] = ("standardised difference", "After weighting")
    unbalanced: str = "After weighting, the arms still differ by more than 0.1 in"
    balanced: str = "After weighting, no covariate differs by more than 0.1."
    least_balanced: str = "in which the arms differ most"
    all_overlap: str = "All patients have counterparts in the other arm."


TWO_ARMS = Terms()
SEVERAL_ARMS = replace(
    TWO_ARMS,
    titles={
        "The overall effect": "The overall effects",
        "Does the ranking work?": "Do the rankings work?",
        "Whom to treat": "Which arm to give",
    },
    other_parts="every arm",
    any_other="some arm",
    another="another",
    bands="Bands would hide the curves; the tables have intervals.",
    lines="The solid line marks no effect.",
    to_compare="the same arm's other subgroups",
    chance="chance of each arm",
    lot="{chance} for each arm but {control}",
    untreated="with {control}",
    that_arm="that arm",
    this_arm="This arm",
    with_arm=" with {treated}",
    unadjusted=" Intervals and p-values are not adjusted for the number of arms.",
    crude="Against {control}. The crude estimate compares the arms as they are. The adjusted one "
    "compares patients with the same covariates, with most weight on those who could well have got "
    "any arm.",
    picks="picks among the arms",
    uniform="giving one arm to all",
    each_uniform="giving any one arm to all",
    worth="for any arm to be worth more than {control}",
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


def terms(of: Analysed) -> Terms:
    """Those of this study."""
    if of.cohort.dose is not None:
        return DOSE
    return SEVERAL_ARMS if of.cohort.has_several_arms else TWO_ARMS


def say(term: str, of: Analysed, **more: object) -> str:
    """A term with the names of this study's arms or dose, and with `more`, in its braces."""
    about = of.cohort.about
    dose = of.labels.name(about.roles.get("dose", ""))
    return term.format(**{"treated": of.treated, "control": about.control, "dose": dose} | more)
