"""How the effect differs between patients: by the model, by baseline risk, and along markers."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from tauforest.analysis import counts
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Group, Statistic
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import LEVEL, Grade
from tauforest.report import answers, by_arm, dose, repeats, several_arms, wording
from tauforest.report.blocks import Block, Plot, Text
from tauforest.report.by_arm import Row
from tauforest.report.effect_figures import (
    MOST_DRAWN,
    dependence_figure,
    forest_figure,
    lines_of,
    spread_figure,
)
from tauforest.report.sections.quarters import predicted_groups
from tauforest.report.terms import TWO_ARMS, say, terms

DEPENDENCE_PANELS = 4
DEPENDENCE_CAPTION = (
    "Lines and points are the average estimate among patients with that value. Grey boxes hold the "
    "middle 80% of those patients' estimates, and say nothing of precision."
)
LINES = TWO_ARMS.lines
_RISK_QUARTERS = {"1": "Lowest", "2": "Second", "3": "Third", "4": "Highest"}


def by_patient(results: Results) -> Iterator[Block]:
    """The patients' own estimates, drawn only on a scale on which they differ."""
    yield Text(
        "effects.csv has every patient's estimates, each from models that were fitted without "
        "that patient."
    )
    for comparison in by_arm.drawn_alone(results):
        yield Text(
            " ".join(
                filter(
                    None,
                    [answers.spread_of_differences(comparison), answers.heterogeneity(comparison)],
                )
            )
        )
    yield from _spread(results) if by_arm.drawn_alone(results) else several_arms.spread(results)
    for comparison in results.comparisons:
        if (
            answers.tau_varies(comparison)
            and comparison.verdict.varies
            and not results.settings.modifiers
        ):
            yield from _dependence(comparison)
    if results.markers.importance or results.markers.unavailable:
        yield Text(marker_sentence(results))
    yield from map(Text, dose.compared_by_patient(results))


def _spread(results: Results) -> Iterator[Block]:
    scale, absolute = results.scale, answers.second_scale(results)
    if results.grade < Grade.SUGGESTED and not results.verdict.varies:
        return  # the figures would show noise
    if absolute and (differences := answers.differences(results)) is not None:
        overall = absolute.scaled(results.absolute or Answer(differences.mean()))
        shown = (absolute.factor * differences).to_frame("calibrated")
        yield Plot(
            "differences",
            "The curve is high where many patients' absolute differences lie. These differ even "
            f"under one {scale.name} for all, because baseline risks do. {LINES}",
            partial(spread_figure, shown, absolute.axis, overall),
        )
    if not answers.tau_varies(results):
        return
    low, high = map(wording.number, sorted(scale.transform(results.effects.quantile([0.05, 0.95]))))
    yield Plot(
        "spread",
        f"For 90% of the patients the estimated {scale.name} lies between {low} and {high}. "
        + LINES,
        partial(spread_figure, results.effects.to_frame("calibrated"), scale, results.average),
    )
    if results.absolute:  # or else the first screen has it
        yield from predicted_groups(results)


def _dependence(comparison: Results) -> Iterator[Plot]:
    importance = pd.Series(comparison.facts.importance)
    effects = comparison.effects.to_frame("calibrated")
    leading = importance.index[importance > 0.05 * importance.max()][:DEPENDENCE_PANELS]
    if len(leading):
        X = pd.concat(map(comparison.covariate, leading), axis=1)
        yield Plot(
            f"dependence-{comparison.in_view or ''}".removesuffix("-"),
            f"The covariates that the model leans on most{by_arm.with_arm(comparison)}. "
            + DEPENDENCE_CAPTION,
            partial(
                dependence_figure,
                X,
                effects,
                comparison.scale,
                comparison.average,
                comparison.disclosure,
            ),
        )


def by_risk(results: Results) -> Iterator[Block]:
    """Both scales by quarter of baseline risk, as the PATH statement asks."""
    groups = Group(By.BASELINE_RISK)
    absolute = answers.main_scale(results)
    second = answers.second_scale(results)
    each = [
        comparison
        for comparison in results.comparisons
        if comparison.table.by_group(comparison.tau, groups)
    ]
    if not each or absolute is None:
        return
    scale, about = results.scale, results.cohort.about
    names = {g: _RISK_QUARTERS[g.level] for g in results.table.by_group(each[0].tau, groups)}
    what = "risk of the event" if about.event else "outcome"

    def test(comparison: Results) -> str:
        relative, difference = (
            comparison.table.answer(e.test_across(groups))
            for e in (comparison.tau, comparison.difference)
        )
        verdict = f"gives {wording.p_value(relative)} for the {scale.name}"
        verdict += (
            f", and {wording.p_value(difference)} for the absolute difference" if second else ""
        )
        verdict = "is withheld, as some of them are" if relative.withheld else verdict
        return (
            f"A test that the quarters' effects{by_arm.with_arm(comparison)} are equal {verdict}."
        )

    yield Text(
        f"The patients are grouped by their {what} with {about.control}, as all "
        f"covariates predict it in models fitted to other patients. {' '.join(map(test, each))}"
    )
    if len(names) < len(_RISK_QUARTERS):
        yield Text("Patients who are alike stay together, so not every quarter has patients.")
    if len(each) <= MOST_DRAWN:
        yield Plot(
            "risk-groups",
            f"The effect in each quarter of the predicted {what}. {terms(results).lines}"
            + answers.difference_is_in(second),
            partial(forest_figure, lines_of(results, names), results, second),
        )

    def rows(comparison: Results) -> Iterator[Row]:
        for group, name in names.items() if comparison in each else []:
            difference = comparison.difference.but(group=group)
            arms = [say(terms(comparison).this_arm, comparison), about.control]
            sides = dict(zip(arms, map(comparison.table.answer, difference.sides), strict=True))
            row: Row = {"Quarter": name}
            row[answers.tau_heading(comparison)] = wording.interval(
                comparison.table.answer(comparison.tau.but(group=group)), scale
            )
            row |= (
                {absolute.heading: absolute.cell(comparison.table.answer(difference))}
                if second
                else {}
            )
            row |= {f"{arm}: adjusted": absolute.level(side) for arm, side in sides.items()}
            predicted = comparison.table[difference.sides[1].but(statistic=Statistic.PREDICTED)]
            row[f"{about.control}: predicted"] = absolute.level(predicted)
            for arm, side in sides.items():
                unit = repeats.unit(results.cohort)
                kind = unit if side.events is None else f"events / {unit}"
                row[f"{arm}: {kind}"] = counts.roughly((side.events, side.n), comparison.disclosure)
            yield row

    caption = (
        f"The quarters' effects, and {absolute.name} in each arm. If the risk model is calibrated, "
        "predicted and adjusted values are close."
    )
    caption += " Events are counted up to that time." if "time" in about.roles else ""
    caption += "" if results.settings.exact_counts else " Counts are rounded to the nearest five."
    yield by_arm.table(results, "risk-groups", caption, rows)


def marker_sentence(results: Results) -> str:
    """What predMOB found, or why it was not run."""
    markers = results.markers
    if not markers.importance:
        why = answers.refusal(markers.unavailable or "", results)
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
    flagged = [
        f"{results.labels.name(str(name))} ({wording.p_value(Answer(p_value=value))})"
        for name, value in p_values[p_values <= LEVEL].items()
    ]
    finding = wording.listed(flagged) if flagged else "none"
    lead_only = " Take that as a lead, which the first screen's verdict does not confirm."
    doubt = lead_only if flagged and results.grade is not Grade.SHOWN else ""
    return f"{lead} Allowing for the number of covariates, it finds {finding}.{doubt}"
