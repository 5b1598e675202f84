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


def gap_sentences(of: Analysed) -> list[str]:
    """A sentence for each way in which overlap fails."""
    parts, rough, unit = _parts(of), of.disclosure.rough, repeats.counted(of.cohort)
    sentences = [
        f"{'All' if gap.all_treated else 'None'} of the patients with {_conditions(gap, of)[0]} "
        f"{f'got {what}' if what else 'were treated'} ({rough(gap.n_rows)} {unit})."
        for what, support in parts
        for gap in support.gaps
    ]
    for what, support in (part for part in parts if part[1].n_extreme):
        sentences.append(
            f"For {rough(support.n_extreme)} {'more ' if support.gaps else ''}{unit} the "
            f"estimated chance of {what or 'treatment'} is {_span(support, 'below', 'outside ')}."
        )
    return sentences


def _parts(of: Analysed) -> list[tuple[str | None, Support]]:
    """Each arm's overlap with the rest, or the commonest dose's, or that of two arms."""
    if (doses := of.cohort.dose) is not None:
        return [(dose.amount(pd.Series(doses).mode().iloc[0], of), of.findings.support)]
    return list(zip(of.cohort.about.arms, of.findings.support.by_arm, strict=True)) or [
        (None, of.findings.support)
    ]


def population(of: Analysed) -> str:
    """A sentence on the patients with overlap."""
    conditions = [_conditions(gap, of)[1] for _, support in _parts(of) for gap in support.gaps]
    conditions = list(dict.fromkeys(conditions)) + [
        f"a chance of {what or 'treatment'} of {_span(support, 'at least', '')}"
        for what, support in _parts(of)
        if support.n_extreme
    ]
    if not conditions and of.supported.all():
        return terms(of).all_overlap
    if not of.supported.any():
        return (
            f"No patient has counterparts in {terms(of).other_parts}, so effects are extrapolated."
        )
    lost = np.bincount(of.cohort.treatment[~of.supported], minlength=len(of.cohort.arms))
    sizes = [f"{of.disclosure.rough(lost[k])} with {name}" for k, name in of.cohort.arms.items()]
    by_arm = f" ({', '.join(sizes)})" if counts.keys(of.cohort) else ""
    return pooling_terms(of).population.format(
        share=f"{counts.supported(of)} of {repeats.size(of.cohort)}",
        conditions="; ".join(conditions),
        by_arm=by_arm,
    )


def overlap_warnings(of: Analysed) -> list[str]:
    """One warning if some patients lack overlap, and otherwise none."""
    sentences = gap_sentences(of)[: sum(len(support.gaps) for _, support in _parts(of))]
    if len(sentences) > 3:
        sentences[3:] = ["The report lists more such gaps."]
    return [" ".join([*sentences, population(of)])] if gap_sentences(of) else []


def _conditions(gap: Gap, of: Analysed) -> tuple[str, str]:
    """Who is inside the gap, and who is outside."""
    name, column = of.labels.name(gap.covariate), of.cohort.X[gap.covariate]
    if gap.cut is None:
        level = gap.level and of.labels.level(gap.covariate, gap.level)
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
