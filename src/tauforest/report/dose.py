"""The answers about a dose, in sentences. `answers` words what a dose shares with two arms."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tauforest.analysis.all_findings import AlongDose
from tauforest.analysis.describe import cut_text
from tauforest.analysis.disclosure import rounded
from tauforest.analysis.findings import LEVEL, Rows
from tauforest.analysis.results import Analysed, Results
from tauforest.inputs.overlap import LEAST_UNEXPLAINED
from tauforest.report import answers, causes, wording

_MOST_QUOTED = 5  # doses in a sentence on the curve


def along(results: Results) -> AlongDose:
    """The curve, and the check of linearity."""
    assert results.all_findings.dose is not None
    return results.all_findings.dose


def name(of: Analysed) -> str:
    """The dose's column, under its label."""
    return of.labels.name(of.cohort.about.roles["dose"])


def amount(dose: float, of: Analysed) -> str:
    """Such as "20 mg", or "a dose of 20"."""
    unit = of.labels.units.get(of.cohort.about.roles["dose"])
    return f"{cut_text(dose)} {unit}" if unit else f"a dose of {cut_text(dose)}"


def halves(of: Analysed) -> str:
    """A sentence on the two groups by which patients are counted and described."""
    given = np.asarray(of.cohort.dose)
    cut = amount(rounded(given[of.cohort.treatment == 0].max(), given), of)
    return (
        f"Lower doses are those up to about {cut.removeprefix('a dose of ')}, and higher doses the "
        "rest."
    )


def frame(rows: Rows) -> pd.DataFrame:
    """A curve, indexed by dose."""
    return pd.DataFrame.from_dict(rows, "index").rename(index=float)


def is_bent(results: Results) -> bool:
    """Do the data contradict a straight line?"""
    p_value = along(results).linearity.p_value
    return p_value is not None and p_value < LEVEL


def sentences(results: Results) -> dict[str, str]:
    """Each question that the data answer, in the order to read them. A bent curve comes first."""
    curve, line = (
        {"Along the doses": _curve(results)},
        {"Is it a straight line?": linearity(results)},
    )
    found: dict[str, str | None] = {"The slope": answers.relative_effect(results), **curve, **line}
    competing = {"Competing events": causes.competing_events(results)}
    found |= competing
    heterogeneity = answers.heterogeneity(results)
    if is_bent(results):
        slope = wording.interval(results.findings.average, results.scale).spelt_out()
        average = (
            f"Averaged over the doses that were given, the adjusted {results.scale.name} is "
            f"{slope}. Do not apply that to any one change of dose."
        )
        found = {**curve, **line, "The average slope": average, **competing}
        if (results.findings.heterogeneity_p_value or 1) < LEVEL:
            heterogeneity += " The bend alone can cause this, where patients differ in their doses."
    elif text := answers.who_gains(results):
        doses = along(results)
        found["Who responds more"] = (
            f"Each patient's straight line is used to compare {amount(doses.high, results)} with "
            f"{amount(doses.low, results)}. {text}"
        )
    found[f"Is the {results.scale.name} the same for all?"] = heterogeneity
    if results.settings.better:
        found["Which dose to give"] = (
            "tauforest seeks no rule for a dose. For one, group the doses into arms in a column of "
            "their own, and give that as --treatment, with --control."
        )
    return {question: text for question, text in found.items() if text}


def linearity(results: Results) -> str:
    """The check, and what follows from it."""
    test = along(results).linearity
    if test.p_value is None:
        return f"Linearity could not be tested: {answers.refusal(test.why_none or '', results)}."
    p = wording.p_value(test.p_value)
    if is_bent(results):
        return (
            f"The response is bent: a step in dose does more at some doses than at others ({p}). "
            "Go by the curve."
        )
    return (
        f"There is no clear sign that a step in dose changes the {_plain_scale(results)} more at "
        f"some doses than at others ({p}). The curve's intervals show what bends remain possible."
    )


def cautions(results: Results) -> Iterator[str]:
    """Where patients who are alike hardly differ in their doses."""
    doses, left = along(results), results.support.unexplained
    if left is not None and left < LEAST_UNEXPLAINED:
        yield (
            f"The covariates explain {1 - left:.0%} of the dose's variance, so patients who are "
            "alike got much the same dose. Look for a covariate that records the treatment."
        )
    if doses.curve:
        shares = frame(doses.curve)["supported"][[doses.low, doses.high]]
        if shares.min() < 0.5:
            yield (
                f"Only {shares.min():.0%} of the patients could well have got "
                f"{amount(shares.idxmin(), results)}. For the others, the curve extrapolates there."
            )


def _plain_scale(results: Results) -> str:
    ratio = results.scale.name.partition(" ratio")[0]
    return ratio if results.scale.is_ratio else "outcome"


def _curve(results: Results) -> str:
    doses, scale, findings = along(results), answers.main_scale(results), results.findings
    if scale is None or not doses.curve:
        return f"There is no dose-response curve: {answers.why_no_absolute(results)}."
    curve, quoted = frame(doses.curve)["estimate"], {doses.low, doses.high}
    if is_bent(results):
        places = np.linspace(0, len(curve) - 1, _MOST_QUOTED).round().astype(int)
        quoted = set(curve.index[places])
    levels = [f"{scale.level(curve[dose])} with {amount(dose, results)}" for dose in sorted(quoted)]
    return (
        f"If all patients got the same dose, {scale.name} would be {wording.listed(levels)}. From "
        f"{amount(doses.low, results)} to {amount(doses.high, results)}, the difference is "
        f"{scale.spelt_out(findings.absolute[findings.measure or ''])}."
    )
