"""Why estimates are withheld, in words. `analysis.withholding` has decided which."""

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import RULE, By, Estimand
from tauforest.inputs.limits import MIN_COUNT
from tauforest.report import wording
from tauforest.report.terms import terms

#: The groups whose loss the first screen mentions.
_GROUPS = {
    By.OVERLAP: "the effect in the patients with overlap",
    By.COVARIATE: "subgroups",
    By.BASELINE_RISK: "the quarters by baseline risk",
    By.PREDICTED_EFFECT: "the quarters by predicted effect",
    By.BENEFIT: "the quarters of predicted benefit",
    By.SCORE: "the quarters of the score",
    By.RANKING: "the quarters of the ranking",
    By.SHARE_RANKED_FIRST: "the start of the targeting curve",
    By.PERIOD: "model checks",
    By.THRESHOLD: "model checks",
}
_REMEDY = "For readers who may see the patients' data, --exact-counts withholds none."


def is_all_withheld(results: Analysed) -> bool:
    """Is there no effect to show?"""
    return all(answer.withheld for answer in results.table.values())


def parts(results: Analysed) -> list[str]:
    """The parts of the report that have lost any estimate, in words."""

    def part(estimand: Estimand) -> str | None:
        if estimand.outcome > 0:
            return "further outcomes"
        if estimand.group:
            return _GROUPS.get(estimand.group.by)
        if estimand.contrast.strategy == RULE:
            return "the rule"
        if estimand.causes != (0,):
            return "competing events"
        if estimand.measure is None:
            return "overall effects"
        return None if estimand.measure not in results.findings.measures else "absolute effects"

    lost = (part(estimand) for estimand, answer in results.table.items() if answer.withheld)
    return list(dict.fromkeys(filter(None, lost)))


def has_a_tiny_arm(results: Analysed) -> bool:
    """Would even a description of the arms be one of a few patients?"""
    arms = results.cohort.treatment
    return bool(results.disclosure.sizes(arms, len(results.cohort.arms)).min() < MIN_COUNT)


def nothing_to_show(results: Analysed) -> dict[str, str]:
    """The first screen's only answer, if all estimates are withheld."""
    text = (
        f"All estimates are withheld. {terms(results).one_part}, {_too_few(results)}, and an "
        f"estimate would give their number away. {_REMEDY}"
    )
    return {"Too few to show": text}


def arms_withheld(results: Results) -> list[str]:
    """A warning if some of several arms have no estimates."""
    names = [
        comparison.treated for comparison in results.comparisons if comparison.average.withheld
    ]
    if not names:
        return []
    return [
        f"The estimates for {wording.listed(names)} are withheld, with the tests of all arms and "
        f"any rule: {_too_few(results)}, and an estimate would give their number away. To compare "
        "the other arms in full, choose them with --where."
    ]


def parts_withheld(results: Analysed) -> str | None:
    """A note, if some estimates are withheld and the overall effects are not."""
    if not (lost := parts(results)) or is_all_withheld(results):
        return None
    return (
        "An estimate is withheld if, in an arm, it rests on 1 to 4 patients with or without the "
        "outcome, or would give such an estimate away by subtraction. Here that concerns "
        f"{wording.listed(lost)}. {_REMEDY}"
    )


def _too_few(results: Analysed) -> str:
    if has_a_tiny_arm(results):
        return "there are fewer than five patients"
    if results.cohort.about.event is None:
        return "fewer than five patients differ from the rest in their outcome"
    return "fewer than five patients had the event, or fewer than five did not"
