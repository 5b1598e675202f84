"""Who has counterparts in the other arms, or on other doses."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tauforest.analysis.results import Results
from tauforest.checks import Floats, Integers
from tauforest.report import cohort_figures, overlap, wording
from tauforest.report.blocks import Block, Items, Plot, Text
from tauforest.report.comparison import traits
from tauforest.report.dose_figures import expected_dose_figure

MIN_DESCRIBED = 10  # patients without overlap, before we say what sets them apart
_LEAST_SPREAD = 0.05  # of an arm's chance between patients, for a figure of several arms
_LEAST_EXPLAINED = 0.02  # of a dose's variance, for a figure of that


def of_two_arms(results: Results) -> Iterator[Block]:
    """Patients lack overlap where one arm was all but certain."""
    yield from _findings(results, "were almost bound to", _odds(results).argmax(axis=1))
    if is_estimated(results):
        yield Plot(
            "propensity",
            "The arms can be compared where both curves are above zero. The further apart they "
            "lie, the more the arm depended on the covariates.",
            partial(cohort_figures.propensity_figure, results.cohort, results.propensity),
        )


def of_several_arms(results: Results) -> Iterator[Block]:
    """Patients lack overlap where any arm was all but ruled out."""
    yield from _findings(results, "could hardly", _odds(results).argmin(axis=1))
    if not is_estimated(results):
        return
    chances = results.nuisances.chances
    if np.ptp(np.quantile(chances, [0.02, 0.98], axis=0), axis=0).max() < _LEAST_SPREAD:
        yield Text("The estimated chance of each arm is nearly the same for all, as in a trial.")
        return
    yield Plot(
        "propensity",
        "A patient can be compared in all arms where, in every panel, both curves are above zero. "
        "The further apart they lie, the more that arm depended on the covariates.",
        partial(cohort_figures.chances_figure, results.cohort, chances),
    )


def of_a_dose(results: Results) -> Iterator[Block]:
    """How much patients who are alike differ in their doses."""
    yield Text(
        f"The covariates leave {results.findings.support.unexplained:.0%} of the dose's variance "
        "unexplained. The effect is estimated from that part alone, in which patients who are "
        "alike differ. It is all of it in a trial, and under a tenth is too little."
    )
    if findings := overlap.gap_sentences(results):
        yield Items(findings)
        yield Text(f"{overlap.population(results)} They are marked in effects.csv.")
    if is_estimated(results):
        yield Plot(
            "expected-dose",
            "Patients are grouped by the dose that their covariates predict. Each line holds the "
            "middle 80% of the doses that they got, and each bar the middle half. Doses can be "
            "compared in all patients where all lines overlap.",
            partial(expected_dose_figure, results),
        )


def is_estimated(results: Results) -> bool:
    """Do the chances of the arms, or the expected dose, differ between patients?"""
    unexplained = results.findings.support.unexplained or 0
    return bool(np.ptp(results.propensity, axis=0).any()) and unexplained < 1 - _LEAST_EXPLAINED


def _odds(results: Results) -> Floats:
    """(n, arms): each row's chance of each arm, relative to that arm's size."""
    return results.nuisances.chances / np.bincount(results.cohort.treatment)


def _findings(results: Results, fate: str, arms: Integers) -> Iterator[Block]:
    """`arms` is (n,): the arm that `fate` speaks of, should a row lack overlap."""
    findings = overlap.gap_sentences(results)
    for k, arm in results.cohort.arms.items():
        bound = (arms == k) & ~results.supported
        if bound.sum() >= MIN_DESCRIBED and (words := traits(bound, results.supported, results)):
            findings.append(
                f"Those who {fate} get {arm} differ from the patients with overlap "
                f"mainly in {wording.listed(words)}."
            )
    marked = " They are marked in effects.csv." if findings else ""
    yield Text(overlap.population(results) + marked)
    if findings:
        yield Items(findings)
