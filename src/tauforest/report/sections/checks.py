"""What could be wrong: the model's assumptions, hidden confounding, and the choice of forest."""

import math
from collections.abc import Iterator
from functools import partial

import pandas as pd

from tauforest.analysis.results import Results
from tauforest.report import causes, wording
from tauforest.report.answers import second_scale, tau_heading
from tauforest.report.blocks import Block, Cell, Plot, Table, Text
from tauforest.report.cohort_figures import calibration_figure
from tauforest.report.effect_figures import (
    METHODS,
    dependence_figure,
    interval_figure,
    spread_figure,
)
from tauforest.report.model_checks import worded_checks
from tauforest.report.sections.patients import DEPENDENCE_CAPTION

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
    for own in results.comparisons:
        if verdict := causes.hazards_verdict(own):
            arm = f", with {own.cohort.about.treated}" * results.cohort.has_several_arms
            yield Text(verdict, lead=f"The competing causes{arm}.")
    if "time" in roles or "lower" in roles:
        yield Text(
            "Censoring is taken to be unrelated to the outcome, given the "
            f"{'dose' if 'dose' in roles else 'arm'} and the covariates. "
            "The data cannot check that."
            + " Nothing of the kind is assumed of competing events."
            * bool(results.shared.causes)
        )


def confounding(results: Results) -> Iterator[Block]:
    """The E-value, and how far a confounder like each leading covariate would move the answer."""
    findings, effect = results.findings, results.findings.average
    if results.settings.propensity is not None:
        yield Text("Randomisation rules out unmeasured confounding.")
        return
    if not wording.has_interval(effect):
        yield Text("An estimate without an interval allows no analysis of sensitivity.")
        return
    crude, adjusted = (
        wording.number(results.scale.transform(e["estimate"])) for e in (findings.crude, effect)
    )
    text = (
        f"Adjusting for the covariates moved the {results.scale.name} from {crude} to {adjusted}."
    )
    if findings.e_value:
        estimate, limit = findings.e_value
        text += (
            f" The E-value is {wording.number(estimate)}: to explain the effect away, a hidden "
            "confounder would have to be tied to both treatment and outcome by risk ratios of that "
            "size, beyond the covariates."
        )
        if limit and limit > 1:
            text += f" Ratios of {wording.number(limit)} would let the interval reach no effect."
    if effect["lower"] <= 0 <= effect["upper"]:
        text += " The interval is compatible with no effect already."
    yield Text(text)
    if findings.sensitivity:
        yield _benchmarks(results)


def compared(results: Results) -> Iterator[Block]:
    """The paper's forests, if the settings ask for any."""
    if results.compared.empty:
        return
    X, scale, overall = results.cohort.X, results.scale, results.findings.average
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
    leading = list(results.findings.importance)[: COMPARED_PANELS * COMPARED_PAGES]
    rules = results.disclosure
    columns = [results.shown(name) for name in X if name in leading]
    for page, first in enumerate(range(0, len(columns), COMPARED_PANELS), start=1):
        panels = pd.concat(columns[first : first + COMPARED_PANELS], axis=1)
        draw = partial(dependence_figure, panels, results.compared, scale, overall, rules)
        yield Plot(f"compared-dependence-{page}", DEPENDENCE_CAPTION, draw, panels.shape[1] > 4)


def _limits(row: dict[str, float], key: str) -> dict[str, float]:
    return {"estimate": row[key], "lower": row[f"{key}_lower"], "upper": row[f"{key}_upper"]}


def _benchmarks(results: Results) -> Table:
    scale, absolute = results.scale, None if results.all_findings.dose else second_scale(results)
    rows: list[list[Cell]] = []
    for name, row in results.findings.sensitivity.items():
        moved: list[Cell] = [wording.interval(_limits(row, "tau"), scale)]
        moved += [absolute.cell(_limits(row, "difference"))] if absolute else []
        if not math.isfinite(row["bias"]):
            moved = ["any effect"] * len(moved)
        shares = [f"{row[key]:.1%}" for key in ("treatment_r2", "outcome_r2")]
        rows.append([results.labels.name(name), *moved, f"{row['multiple_to_null']:.1f}", *shares])
    columns = [tau_heading(results), *([absolute.heading] if absolute else [])]
    columns.append("Times as strong, for no effect")
    return Table(
        "sensitivity",
        "What would remain of the overall effect if an unmeasured confounder as strong as this "
        "covariate had exaggerated it. Strength is the share of the remaining variation that a "
        "covariate explains, so covariates that repeat one another look weak. A confounder as "
        "strong as one that explains half of the treatment could have caused any effect.",
        ["As strong as", *columns, "Strength for treatment", "Strength for outcome"],
        rows,
    )
