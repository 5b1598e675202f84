"""What could be wrong: the model's assumptions, hidden confounding, and the choice of forest."""

import math
from collections.abc import Iterator
from functools import partial

import pandas as pd

from tauforest.analysis.results import Results
from tauforest.estimates.estimand import Statistic
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Direction
from tauforest.report import by_arm, causes, outcome, wording
from tauforest.report.answers import second_scale, tau_heading
from tauforest.report.blocks import Block, Cell, Plot, Table, Text
from tauforest.report.by_arm import Row
from tauforest.report.cohort_figures import calibration_figure
from tauforest.report.effect_figures import (
    METHODS,
    dependence_figure,
    interval_figure,
    spread_figure,
)
from tauforest.report.model_checks import worded_checks
from tauforest.report.sections.patients import DEPENDENCE_CAPTION
from tauforest.report.terms import terms

COMPARED_PANELS, COMPARED_PAGES = 20, 3


def model_checks(results: Results) -> Iterator[Block]:
    """Each check's verdict and figure."""
    checks, roles = worded_checks(results), results.cohort.about.roles
    for check in checks:
        name = f"check-{check['name']}"
        yield Text(check["verdict"], lead=f"{check['title']}.")
        if "calibration" not in check:
            groups = check.get("by_arm") or {"": check["effects"]}
            draw = partial(interval_figure, groups, results.scale)
            yield Plot(name, check["read"], draw)
        elif check["calibration"]:
            draw = partial(calibration_figure, results, check["calibration"])
            yield Plot(name, check["read"], draw)
    if not checks:
        yield Text(
            "The assumption of one effect over the whole range of the outcome could not be "
            "checked, for too few events or clusters, or for this kind of censoring."
        )
    for comparison in results.comparisons:
        if verdict := causes.hazards_verdict(comparison):
            yield Text(verdict, lead=f"The competing causes{by_arm.with_arm(comparison)}.")
    if "time" in roles or "lower" in roles:
        yield Text(
            "Censoring is taken to be unrelated to the outcome, given the "
            f"{terms(results).kind} and the covariates. The data cannot check that."
            + outcome.curve_terms(results).not_assumed
        )


def confounding(results: Results) -> Iterator[Block]:
    """The E-value, and how far a confounder like each leading covariate would move the answer."""
    if results.settings.chance is not None:
        yield Text("Randomisation rules out unmeasured confounding.")
        return
    yield from (
        Text(_e_value(comparison), lead=by_arm.lead(comparison))
        for comparison in results.comparisons
    )
    if any(comparison.facts.sensitivity for comparison in results.comparisons):
        yield by_arm.table(
            results,
            "sensitivity",
            "What would remain of the overall effect if an unmeasured confounder as strong as this "
            "covariate had exaggerated it. Strength is the share of the remaining variation that a "
            "covariate explains, so covariates that repeat one another look weak. A confounder as "
            "strong as one that explains half of who got what could have caused any effect.",
            _benchmarks,
        )


def _e_value(comparison: Results) -> str:
    if not comparison.average.has_interval:
        return "An estimate without an interval allows no analysis of sensitivity."
    crude, adjusted = (
        wording.number(comparison.scale.transform(e.estimate))
        for e in (comparison.relative(Statistic.CRUDE), comparison.average)
    )
    name = comparison.scale.name
    text = f"Adjusting for the covariates moved the {name} from {crude} to {adjusted}."
    if comparison.facts.e_value:
        estimate, limit = comparison.facts.e_value
        text += (
            f" The E-value is {wording.number(estimate)}: to explain the effect away, a hidden "
            "confounder would have to be tied to both the arm and the outcome by risk ratios of "
            "that size, beyond the covariates."
        )
        if limit and limit > 1:
            text += f" Ratios of {wording.number(limit)} would let the interval reach no effect."
    if Direction.of(comparison.average) is Direction.UNCLEAR:
        text += " The interval is compatible with no effect already."
    return text


def compared(results: Results) -> Iterator[Block]:
    """The paper's forests, if the settings ask for any."""
    if results.compared.empty:
        return
    X, scale, overall = results.cohort.X, results.scale, results.average
    rows: list[list[Cell]] = []
    for method, tau in results.compared.assign(calibrated=results.effects).items():
        low, middle, high = map(wording.number, scale.transform(tau).quantile([0.05, 0.5, 0.95]))
        rows.append([METHODS[str(method)][0], middle, low, high])
    yield Table(
        "compared",
        "The patients' out-of-bag estimates, by method. Naive does not adjust for who was treated. "
        "Only Calibrated shrinks away differences that may be noise.",
        ["Forest", f"Median {scale.name}", "5th percentile", "95th percentile"],
        rows,
    )
    yield Plot(
        "compared-spread",
        "Each curve is one method's estimates for all patients, so a shift between Naive and "
        "Robinson is the confounding that Robinson's method removes.",
        partial(spread_figure, results.compared, scale, overall),
    )
    leading = list(results.facts.importance)[: COMPARED_PANELS * COMPARED_PAGES]
    rules = results.disclosure
    columns = [results.covariate(name) for name in X if name in leading]
    for page, first in enumerate(range(0, len(columns), COMPARED_PANELS), start=1):
        panels = pd.concat(columns[first : first + COMPARED_PANELS], axis=1)
        draw = partial(dependence_figure, panels, results.compared, scale, overall, rules)
        yield Plot(f"compared-dependence-{page}", DEPENDENCE_CAPTION, draw, panels.shape[1] > 4)


def _benchmarks(comparison: Results) -> Iterator[Row]:
    """Five covariates in all, but at least two for each arm."""
    absolute, count = second_scale(comparison), max(5 // len(comparison.siblings), 2)
    for name, row in list(comparison.facts.sensitivity.items())[:count]:

        def moved(key: str, row: dict[str, float] = row) -> Answer:
            return Answer(row[key], lower=row[f"{key}_lower"], upper=row[f"{key}_upper"])

        cells: Row = {tau_heading(comparison): wording.interval(moved("tau"), comparison.scale)}
        if absolute and "difference" in row:
            cells[absolute.heading] = absolute.cell(moved("difference"))
        yield {
            "As strong as": comparison.labels.name(name),
            **(cells if math.isfinite(row["bias"]) else dict.fromkeys(cells, "any effect")),
            "Times as strong, for no effect": f"{row['multiple_to_null']:.1f}",
            f"Strength for {terms(comparison).kind}": f"{row['treatment_r2']:.1%}",
            "Strength for outcome": f"{row['outcome_r2']:.1%}",
        }
