"""What limits trust in the answer, the gravest first."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tauforest.analysis import counts
from tauforest.analysis.balance import balance_tables
from tauforest.analysis.results import Results
from tauforest.report import causes, dose, further, overlap, repeats, withheld, wording
from tauforest.report.model_checks import worded_checks
from tauforest.report.terms import terms
from tauforest.tables.further import cohort_of

_FEW_MISSING = 0.02  # of an outcome's values
_FAR_APART = 0.25  # a standardised difference, or a correlation, that is left after adjustment


def limits(results: Results) -> list[str]:
    """Never empty: a study is either open to hidden confounding, or else only to chance."""
    if withheld.is_all_withheld(results):
        return []
    read = map(results.disclosure.sentence, results.cohort.about.warnings)
    return [*_grave(results), *read, *basis(results), *_lesser(results, overlap_in_brief(results))]


def cautions(results: Results) -> list[str]:
    """Those that are particular to this study, in full, for the console and the summary."""
    if withheld.is_all_withheld(results):
        return []
    return [*_grave(results), *_lesser(results, overlap.overlap_warnings(results))]


def basis(results: Results) -> Iterator[str]:
    """What all estimates rest on."""
    if results.settings.chance is not None:
        yield "Chance alone, as far as these data show: the arms were drawn by lot."
        return
    text = (
        f"The {terms(results).kind}s were not drawn by lot, so something that was not recorded "
        "may explain the result."
    )
    first, *others = results.comparisons
    if not others and first.facts.e_value and first.facts.e_value[1] > 1:
        ratio = wording.number(first.facts.e_value[1])
        text += (
            f" A factor that makes both arm and outcome {ratio} times as likely would leave it in "
            "doubt."
        )
    yield text


def overlap_in_brief(results: Results) -> list[str]:
    """The appendix says who they are."""
    if results.supported.all() or results.settings.target != "all":
        return []
    return [
        f"Only {counts.supported(results)} of {repeats.size(results.cohort)} have counterparts in "
        f"{terms(results).other_parts}. For the others, effects are extrapolated."
    ]


def _grave(results: Results) -> Iterator[str]:
    """Signs that the answer is wrong, or is to another question than the reader's."""
    yield from further.warnings(results)
    yield from causes.direction_warning(results)
    for comparison in results.comparisons:
        yield from causes.cause_warnings(comparison)
    if results.supported.sum() < results.supported.size / 2 and results.settings.target == "all":
        yield _advice_on_overlap(results)
    if (covered := results.findings.covered) and covered[0] < 0.9 * covered[1]:
        yield (
            f"For {results.disclosure.rough(covered[1] - covered[0])} of the {covered[1]:,} "
            "patients whom the question is about, the study has no counterparts. It says nothing "
            "of those."
        )
    after = pd.concat(table["after"].abs() for table in balance_tables(results))
    if results.settings.chance is None and after.max() > _FAR_APART:
        yield (
            f"{terms(results).far_apart.format(size=f'{after.max():.2f}', term=after.idxmax())} So "
            "the answer leans on the model of the outcome."
        )


def _lesser(results: Results, of_overlap: list[str]) -> Iterator[str]:
    yield from repeats.cautions(results.cohort)
    yield from _missing_outcomes(results)
    yield from withheld.arms_withheld(results)
    yield from of_overlap
    yield from dose.cautions(results)
    yield from (check["verdict"] for check in worded_checks(results) if check["concern"])


def _missing_outcomes(results: Results) -> Iterator[str]:
    cohort = results.cohort
    cohorts = {"the outcome": cohort} | {
        further.name(k, results): cohort_of(cohort, k)
        for k in range(1, len(cohort.about.further) + 1)
    }
    lacking = [
        f"{name} for {results.disclosure.rough(count)}"
        for name, own in cohorts.items()
        if (count := np.sum(~own.observed)) > _FEW_MISSING * own.observed.size
    ]
    if lacking:
        yield (
            f"Some {repeats.counted(cohort)} lack a value: {wording.listed(lacking)}. The others "
            "are weighted to stand for them, which assumes that they are alike."
        )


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
        f'arms that occur together, as with --where "{name} = VALUE".'
    )
