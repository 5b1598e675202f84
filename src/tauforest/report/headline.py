"""The answers and what qualifies them, for the first screen, the console and the summary."""

from tauforest.analysis.results import Results
from tauforest.report import causes, dose, further, overlap, repeats, withheld
from tauforest.report.designs import design
from tauforest.report.model_checks import worded_checks
from tauforest.report.terms import terms


def answered_questions(results: Results) -> dict[str, str]:
    """Each question that the data answer, by its few words, in the order to read them."""
    if withheld.is_all_withheld(results):
        return withheld.nothing_to_show(results)
    sentences = design(results).sentences(results)
    return {question: text for question, text in sentences.items() if text}


def headline(results: Results) -> list[str]:
    """The same for the console and the summary, which lack the first screen's table of arms."""
    return [*design(results).in_words(results), *answered_questions(results).values()]


def cautions(results: Results) -> list[str]:
    """What qualifies the answers: competing causes, a lack of overlap, and failed checks."""
    if withheld.is_all_withheld(results):
        return []
    warnings = [*further.warnings(results), *repeats.cautions(results.cohort)]
    warnings += withheld.arms_withheld(results) + causes.direction_warning(results)
    warnings += [
        text for comparison in results.comparisons for text in causes.cause_warnings(comparison)
    ]
    warnings += overlap.overlap_warnings(results)
    if results.supported.sum() < results.supported.size / 2:
        warnings.append(_advice_on_overlap(results))
    warnings += dose.cautions(results)
    return warnings + [check["verdict"] for check in worded_checks(results) if check["concern"]]


def _advice_on_overlap(results: Results) -> str:
    """Where most patients lack counterparts. Only with several arms may they lack just some."""
    by_arm = results.findings.support.by_arm
    gaps = [gap for arm in by_arm for gap in arm.gaps if not gap.all_treated]
    if sum(gap.n_rows for gap in gaps) < results.supported.size / 2:
        return (
            f"Most patients have no counterparts in {terms(results).any_other}, so look for a "
            "covariate that was recorded after treatment began."
        )
    name = max(gaps, key=lambda gap: gap.n_rows).covariate
    return (
        f"Which arms a patient could get depends on {results.labels.name(name)}, as when the arms "
        "come from different trials. Keep it as a covariate. For absolute effects, analyse the "
        f"arms that occur together, as with --where '{name} = VALUE'."
    )
