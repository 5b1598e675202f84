"""Overlap and balance in words. Cut points are rounded, and counts rough."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tauforest.analysis import counts
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.findings import Support
from tauforest.estimates.rounding import cut_text, is_shared, rounded
from tauforest.inputs.overlap import Gap
from tauforest.report import dose, repeats
from tauforest.report.terms import pooling_terms, terms


def gap_sentences(results: Analysed) -> list[str]:
    """A sentence for each way in which overlap fails."""
    parts, rough, unit = _parts(results), results.disclosure.rough, repeats.counted(results.cohort)
    sentences = [
        f"{'All' if gap.all_treated else 'None'} of the patients with "
        f"{_conditions(gap, results)[0]} got {what or results.treated} "
        f"({rough(gap.n_rows)} {unit})."
        for what, support in parts
        for gap in support.gaps
    ]
    for what, support in (part for part in parts if part[1].n_extreme):
        sentences.append(
            f"For {rough(support.n_extreme)} {'more ' if support.gaps else ''}{unit} the "
            f"estimated chance of {what or results.treated} is "
            f"{_span(support, 'below', 'outside ')}."
        )
    return sentences


def _parts(results: Analysed) -> list[tuple[str | None, Support]]:
    """Each arm's overlap with the rest, or the commonest dose's, or that of two arms."""
    if (doses := results.cohort.dose) is not None:
        return [(dose.amount(pd.Series(doses).mode().iloc[0], results), results.findings.support)]
    return list(zip(results.cohort.about.arms, results.findings.support.by_arm, strict=True)) or [
        (None, results.findings.support)
    ]


def population(results: Analysed) -> str:
    """A sentence on the patients with overlap."""
    conditions = [
        _conditions(gap, results)[1] for _, support in _parts(results) for gap in support.gaps
    ]
    conditions = list(dict.fromkeys(conditions)) + [
        f"a chance of {what or results.treated} of {_span(support, 'at least', '')}"
        for what, support in _parts(results)
        if support.n_extreme
    ]
    if not conditions and results.supported.all():
        return terms(results).all_overlap
    if not results.supported.any():
        others = terms(results).other_parts
        return f"No patient has counterparts in {others}, so effects are extrapolated."
    lost = np.bincount(
        results.cohort.treatment[~results.supported], minlength=len(results.cohort.arms)
    )
    sizes = [
        f"{results.disclosure.rough(lost[k])} with {name}"
        for k, name in results.cohort.arms.items()
    ]
    by_arm = f" ({', '.join(sizes)})" if counts.keys(results.cohort) else ""
    return pooling_terms(results).population.format(
        share=f"{counts.supported(results)} of {repeats.size(results.cohort)}",
        conditions="; ".join(conditions),
        by_arm=by_arm,
    )


def overlap_warnings(results: Analysed) -> list[str]:
    """One warning if some patients lack overlap, and otherwise none."""
    sentences = gap_sentences(results)[: sum(len(support.gaps) for _, support in _parts(results))]
    if len(sentences) > 3:
        sentences[3:] = ["The report lists more such gaps."]
    return [" ".join([*sentences, population(results)])] if gap_sentences(results) else []


def gaps_of(values: pd.Series, results: Analysed) -> list[str]:
    """The gaps in overlap in which a patient with these covariates lies, such as "age below 40"."""
    gaps = (gap for _, support in _parts(results) for gap in support.gaps)
    inside = (gap for gap in gaps if gap.covariate in values and gap.holds(values[gap.covariate]))
    return list(dict.fromkeys(_conditions(gap, results)[0] for gap in inside))


def _conditions(gap: Gap, results: Analysed) -> tuple[str, str]:
    """Who is inside the gap, and who is outside."""
    name, column = results.labels.name(gap.covariate), results.cohort.X[gap.covariate]
    if gap.cut is None:
        level = gap.level and results.labels.level(gap.covariate, gap.level)
        return replace(gap, covariate=name, level=level).conditions()
    cut = cut_text(rounded(gap.cut, column))
    if not is_shared(gap.cut, column):
        cut = f"about {cut}"
    if gap.relation == "below":
        return f"{name} below {cut}", f"{name} of at least {cut}"
    return f"{name} above {cut}", f"{name} of at most {cut}"


def _span(support: Support, if_open: str, if_closed: str) -> str:
    low, high = support.propensity_range
    return f"{if_open} {low:.1%}" if high == 1 else f"{if_closed}{low:.1%} to {high:.1%}"
