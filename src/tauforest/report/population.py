"""Whom the absolute effects are about, in words."""

from pathlib import Path

from tauforest.analysis import counts
from tauforest.analysis.analysed import Analysed
from tauforest.report import repeats
from tauforest.report.terms import terms


def who(results: Analysed) -> str:
    """For a caption, such as "all patients with overlap"."""
    about, target = results.cohort.about, results.settings.target
    return {
        "all": "all patients" if results.supported.all() else "all patients with overlap",
        "treated": f"the patients who had {about.treated}",
        "control": f"the patients who had {about.control}",
        "overlap": "the patients under overlap weights",
    }.get(target) or f"the patients in {Path(target).name}"


def who_exactly(results: Analysed) -> str:
    """The same with their number, for the question."""
    target, size, either = (
        results.settings.target,
        repeats.size(results.cohort),
        terms(results).either,
    )
    if covered := results.findings.covered:
        count, name = results.disclosure.rough(*covered), Path(target).name
        if covered[0] == covered[1]:
            return f"the {count} patients in {name}, judged from this study's {size}"
        return f"{count} of the {covered[1]:,} patients in {name}, who are like this study's {size}"
    if target == "overlap":
        return f"{size}, weighted towards those who could well have had {either}"
    if target != "all":
        return f"{who(results)} and have counterparts in the other arm, of this study's {size}"
    if results.supported.all() or results.findings.doses or not results.findings.measures:
        return size
    return f"{counts.supported(results)} of {size}, who could have had {either}"
