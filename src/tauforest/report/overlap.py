"""Overlap and balance in words. Cut points are rounded, and counts rough."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import is_shared, rounded
from tauforest.analysis.results import Analysed, Results
from tauforest.inputs.overlap import Gap
from tauforest.report import counts
from tauforest.report.comparison import standardised_differences


def gap_sentences(of: Analysed) -> list[str]:
    """A sentence for each way in which overlap fails."""
    support, rough = of.support, of.disclosure.rough
    sentences = [
        f"{'All' if gap.all_treated else 'None'} of the patients with {_conditions(gap, of)[0]} "
        f"were treated ({rough(gap.n_rows)} patients)."
        for gap in support.gaps
    ]
    if support.n_extreme:
        sentences.append(
            f"For {rough(support.n_extreme)} {'more ' if support.gaps else ''}patients the "
            f"estimated chance of treatment is outside {_span(of)}."
        )
    return sentences


def population(of: Analysed) -> str:
    """A sentence on the patients with overlap."""
    conditions = [_conditions(gap, of)[1] for gap in of.support.gaps]
    if of.support.n_extreme:
        conditions.append(f"a chance of treatment of {_span(of)}")
    if not conditions and of.supported.all():
        return "All patients have counterparts in the other arm."
    if of.cohort.about.n_imputations:
        return (
            f"In most imputations the data support a comparison for {counts.supported(of)} of "
            f"{of.supported.size:,} patients. For the others, effects are extrapolated."
        )
    rough, treated = of.disclosure.rough, of.cohort.treatment == 1
    about, lost = of.cohort.about, ~of.supported
    return (
        f"The data support a comparison for {counts.supported(of)} of "
        f"{of.supported.size:,} patients: those with {'; '.join(conditions)}. "
        f"For the others ({rough(np.sum(lost & treated))} with {about.treated}, "
        f"{rough(np.sum(lost & ~treated))} with {about.control}), effects are extrapolated."
    )


def overlap_warnings(of: Analysed) -> list[str]:
    """One warning if some patients lack overlap, and otherwise none."""
    sentences = gap_sentences(of)[: len(of.support.gaps)]
    if len(sentences) > 3:
        sentences[3:] = ["The report lists more such gaps."]
    return [" ".join([*sentences, population(of)])] if gap_sentences(of) else []


def balance_table(results: Results) -> pd.DataFrame:
    """Standardised mean differences by term: `before`, and `after` as in the absolute effects."""
    if results.imputations:
        tables = pd.concat(map(balance_table, results.imputations))
        return tables.groupby(level=0, sort=False).mean(skipna=False)
    cohort, nuisances = results.cohort, results.nuisances
    treated, before = cohort.treatment == 1, describe.sampling_weights(cohort)
    chance_of_own_arm = np.where(treated, nuisances.propensity, 1 - nuisances.propensity)
    after = before * results.supported / (chance_of_own_arm * nuisances.chance_of_outcome)
    return standardised_differences(cohort.X, treated, before, after, results)


def _conditions(gap: Gap, of: Analysed) -> tuple[str, str]:
    """Who is inside the gap, and who is outside."""
    name, column = of.labels.name(gap.covariate), of.cohort.X[gap.covariate]
    if gap.cut is None:
        level = gap.level and of.labels.level(gap.covariate, gap.level)
        return replace(gap, covariate=name, level=level).conditions()
    cut = describe.cut_text(rounded(gap.cut, column))
    if not is_shared(gap.cut, column):
        cut = f"about {cut}"
    if gap.relation == "below":
        return f"{name} below {cut}", f"{name} of at least {cut}"
    return f"{name} above {cut}", f"{name} of at most {cut}"


def _span(of: Analysed) -> str:
    return "{:.1%} to {:.1%}".format(*of.support.propensity_range)
