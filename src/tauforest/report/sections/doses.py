"""The sections that differ with a dose."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.results import Results
from tauforest.inputs.limits import MAX_ARMS
from tauforest.report import answers, counts, dose, outcome, overlap, wording
from tauforest.report.blocks import Block, Cell, Items, Plot, Table, Text
from tauforest.report.comparison import comparison_rows
from tauforest.report.dose_figures import curve_figure, expected_dose_figure
from tauforest.report.markers import balance_figure
from tauforest.report.sections import patients
from tauforest.report.style import COLUMN_WIDTH
from tauforest.tables.table import listing

_MOST_ROWS = 12  # of the curve's table
_LEAST_EXPLAINED = 0.02  # of the dose's variance, for a figure of that


def figure(results: Results) -> Iterator[Plot]:
    """The mean outcome by dose, if there is a curve."""
    doses, scale = dose.along(results), answers.main_scale(results)
    if scale is None or not doses.curve:
        return
    yield Plot(
        "dose-response",
        f"{wording.capitalised(scale.name)} if all patients had got each dose, with pointwise 95% "
        "intervals. No straight line is assumed. The bars show where the doses lie, and those at "
        "the ends take in all doses beyond them.",
        partial(curve_figure, results, dose.frame(doses.curve), scale),
    )


def curve(results: Results) -> Iterator[Block]:
    """The curve as a table, and its figure unless the first screen has that."""
    doses, scale = dose.along(results), answers.main_scale(results)
    if scale is None or not doses.curve:
        return
    means, differences = dose.frame(doses.curve), dose.frame(doses.differences)
    if not dose.is_bent(results):
        yield from figure(results)
    as_arms = ""
    if dose.is_bent(results) and np.unique(np.asarray(results.cohort.dose)).size <= MAX_ARMS:
        as_arms = " So few doses can also be compared as arms, with --treatment and --control."
    yield Text(dose.linearity(results) + as_arms, lead="Is it a straight line?")
    stride = math.ceil(len(means) / _MOST_ROWS)
    shown = {*means.index[means.index.get_loc(doses.low) % stride :: stride], doses.high}
    rows: list[list[Cell]] = [
        [
            describe.cut_text(at),
            scale.cell(means.loc[at].to_dict()),
            scale.cell(differences.loc[at].to_dict()) if at != doses.low else "",
            f"{means.at[at, 'supported']:.0%}",
        ]
        for at in sorted(shown)
    ]
    unit = ", %" if scale.is_share else f", {scale.unit}" * bool(scale.unit)
    yield Table(
        "dose-response",
        f"Differences are from {dose.amount(doses.low, results)}, and their intervals are not "
        "adjusted for the number of doses. Within reach is the share of patients who could well "
        "have got that dose; for the others the model extrapolates.",
        [
            results.labels.with_unit(results.cohort.about.roles["dose"]),
            wording.capitalised(scale.name.removeprefix("the ")) + unit,
            scale.heading,
            "Within reach",
        ],
        rows,
    )
    if results.findings.causes:
        yield Text(
            "A higher dose can also change this incidence through the competing events below."
        )


def slope(results: Results) -> Iterator[Block]:
    """The crude and the adjusted slope, per round amount and per unit."""
    findings, scales = results.findings, [results.scale, results.per(1.0)]
    scales = list({scale.name: scale for scale in scales}.values())
    effects = {"Crude": findings.crude, "Adjusted": findings.average}
    if findings.support.effect:
        effects["Adjusted, in the patients with overlap"] = findings.support.effect
    yield Text(f"{outcome.direction(results, results.scale)} Brackets hold 95% intervals.")
    if dose.is_bent(results):
        yield Text(
            "The response is no straight line. This slope, and those by patient and by subgroup, "
            "are averages over the doses that those patients got.",
            "note",
        )
    yield Table(
        "relative-effect",
        f"The crude estimate takes the doses as they are. Adjusted: {findings.estimand}",
        ["Estimate", *(wording.capitalised(scale.name) for scale in scales), "p"],
        [
            [
                name,
                *(wording.interval(effect, s) for s in scales),
                wording.bare_p_value(effect["p_value"]),
            ]
            for name, effect in effects.items()
        ],
    )


def by_patient(results: Results) -> Iterator[Block]:
    """As for two arms, with the two doses that the differences compare."""
    doses = dose.along(results)
    yield from patients.by_patient(results)
    if "difference" in results.patients:
        yield Text(
            "Patients' absolute differences, as in effects.csv, compare "
            f"{dose.amount(doses.high, results)} with {dose.amount(doses.low, results)}, along "
            f"each patient's own {'curve' if dose.is_bent(results) else 'straight line'}."
        )


def balance(results: Results) -> Iterator[Block]:
    """The baseline table by halves of the dose, and each covariate's tie to it."""
    cohort, ties = results.cohort, _ties(results)
    sides = [cohort.treatment == half for half in cohort.arms]
    yield Table(
        "baseline",
        "Medians (quartiles), or counts (percent of those with a known value). Quartiles are "
        f"rounded, and rare levels pooled. {dose.halves(results)} The correlation is "
        "with the dose itself; the adjusted one with what is left of the dose once its expectation "
        "is taken off, from which the effect is estimated."
        + " Imputed values count as missing here, but not in the correlations."
        * bool(results.imputations),
        ["Covariate", *map(wording.capitalised, cohort.arms.values()), "Correlation", "Adjusted"],
        comparison_rows(cohort.X, sides, partial(counts.covariate_tally, results), ties, results),
    )
    after = ties["after"].abs().sort_values(ascending=False)
    if len(apart := after.index[after > 0.1]):
        yield Text(
            f"After adjustment, the correlation with the dose is still beyond 0.1 for "
            f"{listing(apart, 10, quote=False)}. There, the estimate leans on the model of the "
            "outcome."
        )
    elif after.notna().any():
        yield Text("After adjustment, no covariate's correlation with the dose is beyond 0.1.")
    if _is_explained(results) and ties.count().all():
        yield Plot(
            "balance",
            "The covariates that go most with the dose. Left of the dotted line is balanced.",
            partial(balance_figure, ties.dropna(how="all"), COLUMN_WIDTH, of_a_dose=True),
        )


def common_support(results: Results) -> Iterator[Block]:
    """How much patients who are alike differ in their doses."""
    yield Text(
        f"The covariates leave {results.support.unexplained or 0:.0%} of the dose's variance "
        "unexplained. The effect is estimated from that part alone, in which patients who are "
        "alike differ. It is all of it in a trial, and under a tenth is too little."
    )
    if findings := overlap.gap_sentences(results):
        yield Items(findings)
        yield Text(f"{overlap.population(results)} They are marked in effects.csv.")
    if _is_explained(results):
        yield Plot(
            "expected-dose",
            "Patients are grouped by the dose that their covariates predict. Each line holds the "
            "middle 80% of the doses that they got, and each bar the middle half. Doses can be "
            "compared in all patients where all lines overlap.",
            partial(expected_dose_figure, results),
        )


def _is_explained(results: Results) -> bool:
    return (results.support.unexplained or 0) < 1 - _LEAST_EXPLAINED


def _ties(results: Results) -> pd.DataFrame:
    """By labelled term, its correlation with the dose `before` and `after` centring that."""
    if results.imputations:
        tables = pd.concat(map(_ties, results.imputations))
        return tables.groupby(level=0, sort=False).mean(skipna=False)
    cohort, given = results.cohort, np.asarray(results.cohort.dose)
    weights = describe.sampling_weights(cohort) / results.nuisances.chance_of_outcome
    doses = {"before": given, "after": given - results.propensity}
    columns, rules = map(results.shown, cohort.X), results.disclosure
    return pd.concat(describe.correlations(column, doses, weights, rules) for column in columns)
