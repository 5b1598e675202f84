"""How the effect differs between patients: by the model, by baseline risk, and along markers."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from tauforest.analysis.disclosure import WITHHELD
from tauforest.analysis.findings import LEVEL, Groups
from tauforest.analysis.results import Results
from tauforest.report import answers, counts, wording
from tauforest.report.blocks import Block, Cell, Plot, Table, Text
from tauforest.report.effect_figures import (
    dependence_figure,
    interval_figure,
    spread_figure,
    two_scale_figure,
)
from tauforest.report.summary import quarters

DEPENDENCE_PANELS = 4
DEPENDENCE_CAPTION = (
    "Lines and points are the average estimate among patients with that value. Bands and bars "
    "hold the middle 80% of those patients: they are not confidence intervals."
)
LINES = "The solid line marks no effect, and the dotted line the overall effect."
_RISK_QUARTERS = {"1": "Lowest", "2": "Second", "3": "Third", "4": "Highest"}


def by_patient(results: Results) -> Iterator[Block]:
    """The patients' own estimates, drawn only on a scale on which they differ."""
    findings, scale, absolute = results.findings, results.scale, answers.main_scale(results)
    yield Text(
        "effects.csv has every patient's estimates, each from models that were fitted without "
        "that patient."
    )
    found = None if answers.is_one_scale(results) else answers.differences(results)
    if found is not None and absolute is not None:
        overall = findings.absolute.get(findings.measure or "") or dict.fromkeys(
            wording.LIMITS, found.mean()
        )
        shown = (absolute.factor * found).to_frame("calibrated")
        yield Plot(
            "differences",
            "The curve is high where many patients' absolute differences lie. These differ even "
            f"under one {scale.name} for all, because baseline risks do. {LINES}",
            partial(spread_figure, shown, absolute.axis, absolute.scaled(overall)),
        )
    if answers.tau_varies(results):
        yield from _on_the_model_s_scale(results)
    else:
        yield Text(
            f"The model gives all patients nearly the same {scale.name}, since no difference in "
            "it held up. One that the data are too few to show may still exist."
        )
    yield Text(marker_sentence(results))


def risk_names(groups: Groups) -> dict[str, str]:
    """The names of the quarters of risk that have patients, by their keys."""
    return {key: _RISK_QUARTERS[key] for key in groups.effects}


def by_risk(results: Results) -> Iterator[Block]:
    """Both scales by quarter of baseline risk, as the PATH statement asks."""
    groups, absolute = results.findings.risk_groups, answers.main_scale(results)
    if groups is None or not groups.effects or absolute is None:
        return
    scale, about, second = results.scale, results.cohort.about, answers.second_scale(results)
    what = "risk of the event" if about.event else "outcome"
    names = risk_names(groups)
    tests = f"{wording.p_value(groups.p_value)} for the {scale.name}"
    if second:
        tests += f", and {wording.p_value(groups.absolute_p_value)} for the absolute difference"
    verdict = "is withheld, as some of them are" if groups.p_value is WITHHELD else f"gives {tests}"
    yield Text(
        f"The patients with overlap are grouped by their {what} with {about.control}, as all "
        "covariates predict it in models fitted to other patients. A test that the quarters' "
        f"effects are equal {verdict}."
    )
    if len(names) < len(_RISK_QUARTERS):
        yield Text("Patients who are alike stay together, so not every quarter has patients.")
    yield Plot(
        "risk-groups",
        f"The effect in each quarter of the predicted {what}. {LINES}"
        + (f" The difference is in {second.name}." if second else ""),
        partial(two_scale_figure, {"": (groups, names)}, results.findings, second),
    )
    rows: list[list[Cell]] = []
    for group, name in names.items():
        row = groups.absolute[group]
        effects = [wording.interval(groups.effects[group], scale), absolute.cell(row)]
        levels = [absolute.level(row[key]) for key in ("treated", "control", "baseline")]
        sizes = counts.rough_by_arm(row, results.disclosure)
        rows.append([name, *effects[: 2 if second else 1], *levels, *sizes])
    kind = "events / patients" if "events_treated" in row else "patients"
    arms = [about.treated, about.control]
    columns = [answers.tau_heading(results), absolute.heading][: 2 if second else 1]
    columns += [*(f"{arm}: adjusted" for arm in arms), f"{about.control}: predicted"]
    yield Table(
        "risk-groups",
        f"The quarters' effects, and {absolute.name} in each arm. If the risk model is calibrated, "
        "predicted and adjusted values are close."
        + " Events are counted up to that time." * ("time" in about.roles)
        + " Counts are rounded to the nearest five." * (not results.settings.exact_counts),
        ["Quarter", *columns, *(f"{arm}: {kind}" for arm in arms)],
        rows,
    )


def _on_the_model_s_scale(results: Results) -> Iterator[Block]:
    findings, scale, overall = results.findings, results.scale, results.findings.average
    low, high = map(wording.number, sorted(scale.transform(results.effects.quantile([0.05, 0.95]))))
    effects = results.effects.to_frame("calibrated")
    yield Plot(
        "spread",
        f"For 90% of the patients the estimated {scale.name} lies between {low} and {high}. "
        + LINES,
        partial(spread_figure, effects, scale, overall),
    )
    yield Plot(
        "predicted-groups",
        f"Patients are grouped by the {scale.name} that other patients' data predict for them. If "
        "the predictions are sound, the effects seen in the groups step from left to right.",
        partial(interval_figure, {"": quarters(results)}, scale, overall),
    )
    importance = pd.Series(findings.importance)
    leading = importance.index[importance > 0.05 * importance.max()][:DEPENDENCE_PANELS]
    if len(leading):
        X = pd.concat(map(results.shown, leading), axis=1)
        caption = f"The covariates that the model leans on most. {DEPENDENCE_CAPTION}"
        draw = partial(dependence_figure, X, effects, scale, overall, results.disclosure)
        yield Plot("dependence", caption, draw)


def marker_sentence(results: Results) -> str:
    """What predMOB found, or why it was not run."""
    markers, p = results.markers, results.findings.heterogeneity_p_value
    if not markers.importance:
        why = answers.refusal(markers.unavailable or "it has no model for this outcome", results)
        return f"predMOB's search for markers was not run: {why}."
    model = (
        ""
        if markers.family == results.settings.family
        else f" (as {wording.model_name(markers.family or '')})"
    )
    lead = f"predMOB, a second method{model}, looks for covariates that change the effect."
    p_values = pd.Series({n: row["p_value"] for n, row in markers.importance.items()}, dtype=float)
    if p_values.hasnans:
        return f"{lead} There are too few patients for its test."
    found = [
        f"{results.labels.name(str(name))} ({wording.p_value(value)})"
        for name, value in p_values[p_values <= LEVEL].items()
    ]
    doubt = " The overall test does not confirm this." if found and (p or 1) >= LEVEL else ""
    finding = wording.listed(found) if found else "none"
    return f"{lead} Allowing for the number of covariates, it finds {finding}.{doubt}"
