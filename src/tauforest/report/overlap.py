"""Overlap and balance in words. Cut points are rounded, and counts rough."""

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import is_shared, rounded
from tauforest.analysis.results import Results
from tauforest.inputs.overlap import Gap
from tauforest.report import counts

MIN_DESCRIBED = 10  # patients without overlap, before we say what sets them apart


def gap_sentences(results: Results) -> list[str]:
    """A sentence for each way in which overlap fails."""
    support, rough = results.findings.support, results.disclosure.rough
    sentences = [
        f"{'All' if gap.all_treated else 'None'} of the {rough(gap.n_rows)} patients with "
        f"{_conditions(gap, results)[0]} were treated."
        for gap in support.gaps
    ]
    if support.n_extreme:
        sentences.append(
            f"For {rough(support.n_extreme)} {'more ' if support.gaps else ''}patients the "
            f"estimated chance of treatment is outside {_span(results)}."
        )
    return sentences


def population(results: Results) -> str:
    """A sentence on the patients with overlap."""
    support = results.findings.support
    conditions = [_conditions(gap, results)[1] for gap in support.gaps]
    if support.n_extreme:
        conditions.append(f"a chance of treatment of {_span(results)}")
    if not conditions:
        return "All patients have counterparts in the other arm."
    return (
        f"The data support a comparison for {counts.supported(results)} of "
        f"{results.supported.size:,} patients: those with {'; '.join(conditions)}. "
        "For the others, effects are extrapolated."
    )


def traits_without_overlap(results: Results) -> dict[str, list[str]]:
    """By the arm that they nearly all get: what sets the patients without overlap apart."""
    cohort, about = results.cohort, results.cohort.about
    likely = results.propensity > cohort.treatment.mean()
    sides = {
        about.treated: ~results.supported & likely,
        about.control: ~results.supported & ~likely,
    }
    return {
        arm: traits
        for arm, rows in sides.items()
        if rows.sum() >= MIN_DESCRIBED and (traits := _traits(cohort.X, rows))
    }


def balance_table(results: Results) -> pd.DataFrame:
    """Standardised mean differences by term: `before`, and `after` as in the absolute effects.

    `before` is left out for a covariate with a small count, which could be worked out from it.
    """
    cohort, treated = results.cohort, results.cohort.treatment == 1
    before = describe.sampling_weights(cohort)
    after = describe.inverse_probability_weights(cohort, results.propensity, results.supported)
    tables = []
    for name, column in cohort.X.items():
        table = describe.differences(column, treated, before, after)
        groups = column.isna() if describe.is_continuous(column) else describe.pooled(column)
        sizes = pd.crosstab(groups.astype(object).fillna(describe.MISSING).to_numpy(), treated)
        if results.disclosure.is_small(sizes).any(axis=None):
            table.loc[table.index != name, "before"] = np.nan  # all terms but a mean are shares
        tables.append(table)
    return pd.concat(tables)


def _conditions(gap: Gap, results: Results) -> tuple[str, str]:
    """Who is inside the gap, and who is outside."""
    name, column = gap.covariate, results.cohort.X[gap.covariate]
    if gap.cut is None:
        return gap.conditions()
    cut = describe.cut_text(rounded(gap.cut, column))
    if not is_shared(gap.cut, column):
        cut = f"about {cut}"
    if gap.relation == "below":
        return f"{name} below {cut}", f"{name} of at least {cut}"
    return f"{name} above {cut}", f"{name} of at most {cut}"


def _span(results: Results) -> str:
    return "{:.1%} to {:.1%}".format(*results.findings.support.propensity_range)


def _traits(X: pd.DataFrame, rows: np.ndarray, most: int = 3) -> list[str]:
    """How `rows` differ most from the others, such as "age (higher)"."""
    ones = np.ones(len(X))
    shifts = pd.concat(describe.differences(X[name], rows, ones, ones)["before"] for name in X)
    leading = shifts[shifts.abs() > 0.3].sort_values(key=abs, ascending=False)[:most]
    traits = []
    for term, shift in leading.items():
        more, less = ("higher", "lower") if term in X else ("commoner", "rarer")
        traits.append(f"{term} ({more if shift > 0 else less})")
    return traits
