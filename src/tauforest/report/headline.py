"""The answers and what qualifies them, for two arms, for several, and for a dose."""

from tauforest.analysis.results import Results
from tauforest.report import answers, causes, dose, overlap, repeats, several_arms, withheld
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
    warnings = repeats.cautions(results.cohort)
    warnings += withheld.arms_withheld(results) + causes.direction_warning(results)
    warnings += [text for own in results.comparisons for text in causes.cause_warnings(own)]
    warnings += overlap.overlap_warnings(results)
    if results.supported.sum() < results.supported.size / 2:
        warnings.append(_advice_on_overlap(results))
    warnings += dose.cautions(results) if results.all_findings.dose else []
    return warnings + [check["verdict"] for check in worded_checks(results) if check["concern"]]


def _advice_on_overlap(results: Results) -> str:
    """Where most patients lack counterparts. Only with several arms may they lack just some."""
    later = "look for a covariate that was recorded after treatment began."
    if not results.all_findings.arms:
        return f"Most patients have no counterparts in {overlap.other_arms(results)}, so {later}"
    gaps = [gap for arm in results.support.by_arm for gap in arm.gaps if not gap.all_treated]
    if sum(gap.n_rows for gap in gaps) < results.supported.size / 2:
        return f"Most patients have no counterparts in some arm, so {later}"
    name = max(gaps, key=lambda gap: gap.n_rows).covariate
    return (
        f"Which arms a patient could get depends on {results.labels.name(name)}, as when the arms "
        "come from different trials. Keep it as a covariate. For absolute effects, analyse the "
        f"arms that occur together, as with --where '{name} = VALUE'."
    )
