"""The answers and what qualifies them, for two arms, for several, and for a dose."""

from tauforest.analysis.results import Results
from tauforest.report import answers, causes, dose, overlap, several_arms, withheld
from tauforest.report.model_checks import worded_checks


def answered_questions(results: Results) -> dict[str, str]:
    """The first screen's sentences, by their question."""
    if withheld.is_all_withheld(results):
        return withheld.nothing_to_show(results)
    if results.all_findings.arms:
        return several_arms.sentences(results)
    return dose.sentences(results) if results.all_findings.dose else answers.answers(results)


def headline(results: Results) -> list[str]:
    """The same for the console and the summary, which lack the first screen's table of arms."""
    has_arms = results.all_findings.arms and not withheld.is_all_withheld(results)
    effects = several_arms.effects(results) if has_arms else []
    return [*effects, *answered_questions(results).values()]


def cautions(results: Results) -> list[str]:
    """What qualifies the answers: competing causes, a lack of overlap, and failed checks."""
    if withheld.is_all_withheld(results):
        return []
    warnings = withheld.arms_withheld(results) + causes.direction_warning(results)
    warnings += [text for own in results.comparisons for text in causes.cause_warnings(own)]
    warnings += overlap.overlap_warnings(results)
    if results.supported.sum() < results.supported.size / 2:
        where = "some arm" if results.all_findings.arms else overlap.other_arms(results)
        warnings.append(
            f"Most patients have no counterparts in {where}, so look for a "
            "covariate that was recorded after treatment began."
        )
    warnings += dose.cautions(results) if results.all_findings.dose else []
    return warnings + [check["verdict"] for check in worded_checks(results) if check["concern"]]
