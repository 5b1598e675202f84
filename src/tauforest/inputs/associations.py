"""Columns that go with the treatment or the outcome where they should not.

In a trial, no covariate should go with the arm. And a column that is left out for its looks, as a
row number or a date is, should not bear on the answer.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import special

from tauforest.checks import Floats, Integers
from tauforest.inputs import leaks, screening
from tauforest.inputs.clusters import cluster_totals
from tauforest.inputs.covariates import Variable
from tauforest.inputs.draft import Draft, Rows

FALSE_ALARM = 1e-4  # the chance that any covariate of a sound trial is called imbalanced
CLEAR = 3.0  # the z value from which a column that is left out goes with something
LEAST_BIAS = 0.25  # in standard errors: a confounder that does less may be left out
COMMON_LEVEL = 0.02  # the share of the rows from which a level is looked at
MOST_PROXIES = 20  # so many covariates may stand in for a column that is left out
_STORE_ANEW = (
    "store it as numbers or as a few labels, under a name of its own (a year in place of a date, "
    "say)"
)


def imbalanced(
    covariates: list[Variable], arm: Integers, weight: Floats, cluster: Integers
) -> dict[str, str]:
    """A sentence for each covariate in which a trial's arms differ beyond chance."""
    arms, share = _indicators(arm), weight / weight.sum()
    arms -= share @ arms
    largest, n_tests = {}, 0
    for variable in covariates:
        z = [_z(weight * (term - share @ term), arms, cluster) for term in _terms(variable)]
        largest[variable.name], n_tests = np.max(z, initial=0), n_tests + np.size(z)
    limit = -special.ndtri(FALSE_ALARM / (2 * max(n_tests, 1)))
    return {
        name: f"The arms differ in {name!r} by {z:.1f} standard errors, which is beyond chance in "
        "a randomised trial, as if it was recorded after treatment began."
        for name, z in largest.items()
        if z > limit
    }


def refuse_lost_covariates(draft: Draft) -> None:
    """Refuse to leave out a column for its looks, if it matters and nothing else is wrong.

    A date or a text matters if it is a confounder, given the covariates. Numbers that count up
    may as well be ranks or years, so they matter already if they predict the outcome or the effect.
    """
    rows, remedies = draft.observed(), draft.remedies
    if draft.problems or not rows.result:
        return
    for name, why in draft.unused.items():
        if why not in screening.GUESSES or screening.named_like_id(name):
            continue
        column = rows.read(name, least_share=1)
        if screening.numbers_the_rows(name, column):
            continue
        counts_up = screening.counts_up(name, column)
        if tied_to := _bears_on(_as_variable(name, column), rows, counts_up):
            can_vouch = counts_up and why != screening.UNNAMED
            keep = remedies.vouch_for_it.format(repr(name)) if can_vouch else _STORE_ANEW
            draft.problems.append(
                f"Column {name!r} would be left out, as {why}. But it goes with {tied_to}. If it "
                f"is no covariate, {remedies.exclude_it}. Otherwise {keep}."
            )


def _bears_on(variable: Variable, rows: Rows, counts_up: bool) -> str | None:
    """What a column that is left out goes with, if that matters."""
    # One that would be refused as a covariate, as the row number of a sorted table may be, is
    # rightly left out.
    frame = pd.DataFrame({variable.name: variable.values})
    if leaks.determining_treatment(frame, rows.arm) or leaks.revealing_outcome(frame, rows.result):
        return None
    arms, scores, cluster = _indicators(rows.arm), _outcome_scores(rows.result), rows.cluster
    for term in _terms(variable, with_gaps=False):
        with_arm, with_outcome, with_effect = _ties(term, rows.variables, arms, scores, cluster)
        bias = with_arm * with_outcome / np.sqrt(cluster.max() + 1)  # in standard errors
        if min(with_arm, with_outcome) > CLEAR and bias > LEAST_BIAS:
            return "both the treatment and the outcome"
        if counts_up and max(with_outcome, with_effect) > CLEAR:
            return "the outcome"
    return None


def _ties(
    term: Floats, covariates: list[Variable], arms: Floats, scores: Floats, cluster: Integers
) -> tuple[float, float, float]:
    """The z values of a term with the arm, the outcome and the effect, given the covariates."""
    known = np.column_stack([np.ones(len(term)), *_proxies(term, covariates)])
    if _residuals(term, known).var() <= 0.01 * term.var():  # as an age does for a date of birth
        return 0.0, 0.0, 0.0
    with_arm = _z(_residuals(term, known), _residuals(arms, known), cluster)
    known = np.column_stack([known, arms])
    term, scores = _residuals(term, known), _residuals(scores, known)
    with_effect = [_z(term * (in_arm - in_arm.mean()), scores, cluster) for in_arm in arms.T]
    return with_arm.max(), _z(term, scores, cluster).max(), np.max(with_effect)


def _proxies(term: Floats, covariates: list[Variable]) -> list[Floats]:
    """The covariates that predict a term best. A factor enters as its levels' means of the term."""
    rated: list[tuple[float, Floats]] = []
    for variable in covariates:
        if variable.levels is None:
            proxy = _ranks(variable.values)
        else:
            level = variable.codes()
            proxy = (np.bincount(level, term) / np.bincount(level))[level] - term.mean()
        rated.append((float(abs(proxy @ term) / (np.linalg.norm(proxy) or 1)), proxy))
        rated = sorted(rated, key=lambda pair: -pair[0])[: min(MOST_PROXIES, len(term) // 10)]
    return [proxy for _, proxy in rated]


def _residuals(values: Floats, design: Floats) -> Floats:
    return values - design @ np.linalg.lstsq(design, values, rcond=1e-8)[0]


def _z(term: Floats, signals: Floats, cluster: Integers) -> Floats:
    """(k,): the size of the score test of a centred term (n,) with each centred signal (n, k).

    The variance is the larger of the permutation variance and the cluster-robust one. Either
    alone is too small for a rare level, and the first is for clusters.
    """
    totals = cluster_totals(term[:, None] * signals, cluster)
    variance = np.maximum((totals**2).sum(axis=0), (term @ term) * (signals**2).mean(axis=0))
    return np.abs(totals.sum(axis=0)) / np.sqrt(variance + 1e-12)


def _terms(variable: Variable, with_gaps: bool = True) -> Iterator[Floats]:
    """A number's ranks, or a flag for each common level; and a flag for being missing."""
    x = variable.values
    if variable.levels is None:
        yield _ranks(x)
    else:
        levels, counts = np.unique(x[~np.isnan(x)], return_counts=True)
        yield from (1.0 * (x == level) for level in levels[counts >= COMMON_LEVEL * len(x)])
    if with_gaps and np.isnan(x).any():
        yield 1.0 * np.isnan(x)


def _ranks(x: Floats) -> Floats:
    """Ranks as shares, less their mean. A missing value gets 0."""
    ranks, known = np.zeros(x.size), ~np.isnan(x)
    _, place, counts = np.unique(x[known], return_inverse=True, return_counts=True)
    ranks[known] = (counts.cumsum() - counts / 2)[place] / place.size - 0.5  # quicker than pandas'
    return ranks


def _indicators(arm: Integers) -> Floats:
    """(n, k): a flag for each arm. Of two arms, the second says it all."""
    flags = 1.0 * (arm[:, None] == np.unique(arm))
    return flags[:, 1:] if flags.shape[1] == 2 else flags


def _outcome_scores(outcome: dict[str, Floats]) -> Floats:
    """(n, k): how each row fared, centred: ranks, or log-rank scores for censored times.

    Censored times would not do, because those who entered late are followed for less long.
    """
    if "time" not in outcome or "event" not in outcome:
        return np.column_stack([_ranks(x) for x in outcome.values()])
    known = ~np.isnan(outcome["time"] + outcome["event"])
    event, position = outcome["event"][known], np.unique_inverse(outcome["time"][known])[1]
    at_risk = np.cumsum(np.bincount(position)[::-1])[::-1]
    scores = np.zeros((len(known), 1))
    scores[known, 0] = event - np.cumsum(np.bincount(position, event) / at_risk)[position]
    return scores


def _as_variable(name: str, column: pd.Series) -> Variable:
    """Numbers and dates as numbers. Text is a factor, unless it starts with them, as 120/80."""
    if types.is_numeric_dtype(column):
        return Variable(name, column.to_numpy(float, na_value=np.nan), None)
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct).astype(str)
    values = pd.to_numeric(text.str.extract(r"^(\d+(?:\.\d+)?)")[0])
    if screening.why_no_covariate(name, column) == screening.DATES:
        values = _times(text)
    if values.count() < len(text) / 2:
        return Variable(name, np.where(codes < 0, np.nan, codes), list(text))
    return Variable(name, np.append(values.to_numpy(float), np.nan)[codes], None)


def _times(dates: pd.Series) -> pd.Series:
    """Written dates as seconds. A day taken for a month misplaces a date only within its year."""
    is_iso = dates.str.match(r"\d{4}").all()
    times = pd.to_datetime(dates, format="mixed", dayfirst=not is_iso, errors="coerce", utc=True)
    return (times - times.min()).dt.total_seconds()
