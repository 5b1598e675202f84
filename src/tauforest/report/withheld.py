"""Why estimates are withheld, in words. `analysis.withholding` has decided which."""

from tauforest.analysis.disclosure import MIN_COUNT, is_withheld
from tauforest.analysis.results import Analysed, Results
from tauforest.report import wording

#: The parts whose loss the first screen mentions, by their fields in `Findings`.
_PARTS = {
    "absolute": "absolute effects",
    "support": "the effect in the patients with overlap",
    "subgroups": "subgroups",
    "risk_groups": "the quarters by baseline risk",
    "checks": "model checks",
    "causes": "competing events",
    "rule": "the rule",
}
_REMEDY = "For readers who may see the patients' data, --exact-counts withholds none."


def is_all_withheld(results: Results) -> bool:
    """Is there no effect to show?"""
    return all(is_withheld(findings.average) for findings in results.all_findings.comparisons)


def has_a_tiny_arm(of: Analysed) -> bool:
    """Would even a description of the arms be one of a few patients?"""
    arms = of.cohort.treatment
    return bool(of.disclosure.sizes(arms, len(of.cohort.arms)).min() < MIN_COUNT)


def nothing_to_show(of: Analysed) -> dict[str, str]:
    """The first screen's only answer, if all estimates are withheld."""
    where = "In one arm" if of.cohort.dose is None else "Among the lower or the higher doses"
    text = (
        f"All estimates are withheld. {where}, {_too_few(of)}, and an estimate would give their "
        f"number away. {_REMEDY}"
    )
    return {"Too few to show": text}


def arms_withheld(results: Results) -> list[str]:
    """A warning if some of several arms have no estimates."""
    names = [
        own.cohort.about.treated for own in results.comparisons if is_withheld(own.findings.average)
    ]
    if not names:
        return []
    return [
        f"The estimates for {wording.listed(names)} are withheld, with the tests of all arms and "
        f"any rule: {_too_few(results)}, and an estimate would give their number away. To compare "
        "the other arms in full, choose them with --where."
    ]


def parts_withheld(of: Analysed) -> str | None:
    """A note, if some estimates are withheld and the overall effects are not."""
    parts = [words for key, words in _PARTS.items() if key in (of.withheld or [])]
    if not parts or "average" in (of.withheld or []):
        return None
    return (
        "An estimate is withheld if, in an arm, it rests on 1 to 4 patients with or without the "
        "outcome, or would give such an estimate away by subtraction. Here that concerns "
        f"{wording.listed(parts)}. {_REMEDY}"
    )


def _too_few(of: Analysed) -> str:
    if has_a_tiny_arm(of):
        return "there are fewer than five patients"
    if of.cohort.about.event is None:
        return "fewer than five patients differ from the rest in their outcome"
    return "fewer than five patients had the event, or fewer than five did not"
