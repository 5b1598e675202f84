"""A page for a new patient: the outcome under each arm, and how far to trust it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.asking import each_arm
from tauforest.analysis.effects import by_arm
from tauforest.analysis.findings import Findings, Support
from tauforest.analysis.new_rows import BIASED, origin_of, stored_measure
from tauforest.analysis.of_a_forest import described
from tauforest.errors import InputError
from tauforest.estimates.table import Answer, Estimates
from tauforest.estimates.verdicts import Grade
from tauforest.fit.doses import Doses
from tauforest.forest import ModelForest
from tauforest.inputs.covariates import label_text
from tauforest.pooled.forest import PooledForest
from tauforest.report import benefit, dose, outcome, overlap, wording
from tauforest.report.blocks import Bar, Bars, Block, Cell, Plot, Table, Text
from tauforest.report.cohort_figures import add_legend, arm_style
from tauforest.report.document import Document
from tauforest.report.fonts import drawable, wrapped
from tauforest.report.outcome import Measured
from tauforest.report.style import COLUMN_WIDTH, styled
from tauforest.tables.settings import Label

MOST_PATIENTS = 50  # on one page
_VERDICTS = {
    Grade.SHOWN: "In the study, held-out patients bore out such differences between patients.",
    Grade.SUGGESTED: "The study hints at such differences between patients. That may be chance.",
    Grade.NOT_SHOWN: (
        "The study could not confirm such differences between patients. Its overall effect is "
        "the safer guide."
    ),
    Grade.RULED_OUT: (
        "In the study, the effect hardly differed between the patients who were expected to gain "
        "most and least."
    ),
}


def patient_document(
    forest: ModelForest | PooledForest,
    X: pd.DataFrame,
    effects: pd.DataFrame,
    horizon: float | None,
    at_least: Label | None,
) -> Document:
    """For the rows of X, whose `effects` are those that `tauforest predict` writes."""
    if len(X) > MOST_PATIENTS:
        raise InputError(f"--page is for up to {MOST_PATIENTS} patients, and there are {len(X):,}.")
    one = forest.forests_[0] if isinstance(forest, PooledForest) else forest
    (cohort, settings, labels), study = described(one), one.fit_.study
    measure, support = stored_measure(one, horizon, at_least), Support.of(one.overlap_)
    doses = None if cohort.dose is None else Doses.of(study)
    findings = Findings(Estimates(), one.scale_, labels, support, measure, doses=doses)
    about = Analysed(settings, cohort, findings, one.overlap_.supported)
    curves = []
    if measure.horizon and not doses:
        times = np.linspace(0, measure.horizon, 21)[1:]
        curves = [view.predict_curves(X, times) for view in each_arm(forest)]  # type: ignore[type-var]
    sections = {
        f"Patient {effects['id'][row] if 'id' in effects else f'in row {row}'}"
        + f" (row {row})" * ("id" in effects): list(
            _patient(
                about, one, X.loc[row], effects.loc[[row]], [curve.loc[row] for curve in curves]
            )
        )
        for row in X.index
    }
    notes = (
        "These are estimates for patients with these values, and no forecast for one person. They "
        "hold only for patients like those in the study who could have had any arm"
        + (
            ", and only if its covariates cover all that affected both the arm and the outcome."
            if settings.chance is None
            else "."
        )
        + (" Harms were not weighed." if not one.fit_.harms else "")
    )
    return Document(outcome.question(about), [Text(notes, "caption")], sections)


def _patient(
    about: Analysed,
    forest: ModelForest,
    values: pd.Series,
    effects: pd.DataFrame,
    curves: list[pd.DataFrame],
) -> Iterator[Block]:
    assert about.findings.measure is not None
    scale, parts = outcome.measured(about.findings.measure, about), by_arm(effects)
    shared = parts[""].iloc[0]
    each = [part.iloc[0] for part in parts.values() if "difference" in part]
    names = [dose.name_of(one.difference.contrast.strategy, about) for one in about.comparisons]
    control = dose.name_of(about.comparisons[0].difference.sides[1].contrast.strategy, about)
    outcomes = {name: arm["treated"] for name, arm in zip(names, each, strict=True)} | {
        control: shared["control"]
    }
    yield Text(
        "; ".join(
            _value(str(name), value, about)
            for name, value in values.items()
            if name not in forest.fit_.study.encoding.optional
        )
        + "."
    )
    if beyond := shared["beyond_training_range"]:
        listed = wording.listed(map(about.labels.name, beyond.split("; ")))
        yield Text(
            f"No patient in the study had such a value of {listed}, so these numbers are "
            "extrapolated.",
            "warning",
        )
    elif gaps := overlap.gaps_of(values, about):
        yield Text(
            f"The study could not compare the arms among patients with {wording.listed(gaps)}, so "
            "these numbers are extrapolated.",
            "warning",
        )
    if origin_of(forest).shows_bias:
        yield Text(BIASED, "warning")
    title = scale.title + (", out of 100 such patients" if scale.is_share else scale.after_comma)
    yield Bars(title, [Bar.of(name, value, scale.is_share) for name, value in outcomes.items()])
    yield _table(scale, names, each, control, shared["control"])
    yield from _harms(forest, names, each)
    if grades := origin_of(forest).grades:
        grade = Grade(max(grades))
        yield Text(_VERDICTS[grade], "note", f"{benefit.graded(grade, about)}.")
    else:
        yield Text(
            "This model has no verdict on whether such differences between patients hold up. Its "
            "report has one.",
            "note",
        )
    if curves:
        draw = partial(_curves_figure, curves, about)
        yield Plot(
            f"curves-{effects.index[0]}",
            f"The {outcome.curve_terms(about).of} {outcome.event_name(about)} among such patients.",
            draw,
        )


def _value(name: str, value: object, about: Analysed) -> str:
    text = "missing" if pd.isna(value) else about.labels.level(name, label_text(value))  # type: ignore[call-overload]
    return f"{about.labels.with_unit(name)}: {text}"


def _answer(arm: pd.Series, column: str) -> Answer:
    return Answer(arm[column], lower=arm[f"{column}_lower"], upper=arm[f"{column}_upper"])


def _table(
    scale: Measured, names: list[str], each: list[pd.Series], control: str, untreated: float
) -> Table:
    rows: list[list[Cell]] = [
        [name, scale.level(Answer(arm["treated"])), scale.cell(_answer(arm, "difference"))]
        for name, arm in zip(names, each, strict=True)
    ]
    rows.append([control, scale.level(Answer(untreated)), ""])
    return Table(
        "outcomes", "Brackets hold 95% intervals.", ["With", scale.title, scale.heading], rows
    )


def _harms(forest: ModelForest, names: list[str], each: list[pd.Series]) -> Iterator[Text]:
    further = forest.record_.names.further if forest.record_.names else []
    for number, (harm, _) in enumerate(further[: len(forest.fit_.harms)], 1):
        risk = Measured(harm, True, "points")
        changes = (
            f"by {risk.spelt_out(_answer(arm, f'harm_{number}'))} with {name}"
            for name, arm in zip(names, each, strict=True)
        )
        yield Text(f"The risk of {harm} changes {wording.listed(changes)}.", lead="Harm.")


@styled()
def _curves_figure(curves: list[pd.DataFrame], about: Analysed) -> Figure:
    figure, words, lines = Figure(figsize=(COLUMN_WIDTH, 2.5)), outcome.curve_terms(about), []
    axes, (per, label) = (
        figure.subplots(),
        outcome.time_axis(curves[0].index[-1], about)
        if "time" in about.cohort.about.roles
        else (1.0, "Time"),
    )
    for arm in about.cohort.arms:
        curve = curves[arm - 1]["treated"] if arm else curves[0]["control"]
        lines += axes.plot(
            np.r_[0, curve.index] / per, np.r_[words.start, curve], **arm_style(about.cohort, arm)
        )
    axes.set(
        xlim=(0, None),
        ylim=(0, 1.02),
        xlabel=wrapped(label),
        ylabel=words.axis.format(event="the event"),
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, lines, [drawable(name) for name in about.cohort.arms.values()])
    return figure
