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
        count, is_all = results.disclosure.rough(*covered), covered[0] == covered[1]
        some = f"the {count}" if is_all else f"{count} of the {covered[1]:,}"
        if results.settings.target_file:
            like = "judged from" if is_all else "who are like"
            return f"{some} patients in {Path(target).name}, {like} this study's {size}"
        arm = results.cohort.arms[int(target == "treated")]
        like = "" if is_all else ", and who have counterparts in the other arm"
        return f"{some} {repeats.counted(results.cohort)} who had {arm}{like}"
    if target == "overlap":
        return f"{size}, weighted towards those who could well have had {either}"
    if results.supported.all() or results.findings.doses or not results.findings.measures:
        return size
    return f"{counts.supported(results)} of {size}, who could have had {either}"
