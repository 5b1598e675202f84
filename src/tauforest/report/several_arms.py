"""What only three or more arms have: the tests of all at once, and the tables of arms and pairs."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from tauforest.analysis import counts
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import Contrast, Statistic
from tauforest.estimates.table import Answer, Status
from tauforest.estimates.verdicts import Course, Direction, holm, rejects
from tauforest.inputs.treatment import Pair
from tauforest.report import answers, causes, outcome, wording
from tauforest.report.blocks import Block, Cell, Plot, Table
from tauforest.report.by_arm import Row
from tauforest.report.effect_figures import MOST_DRAWN, Line, forest_figure


def effects(results: Results) -> list[str]:
    """A sentence on each arm against the control, in place of the table `at_a_glance`."""
    scale, lines = answers.main_scale(results), []
    for comparison in (
        comparison for comparison in results.comparisons if not comparison.average.withheld
    ):
        text = answers.adjusted_effect(comparison)
        if scale and comparison.absolute:
            levels = (scale.level(comparison.table[side]) for side in comparison.difference.sides)
            shown = "withheld" if comparison.absolute.withheld else "{} against {}".format(*levels)
            text += f"; {scale.name} is {shown}"
        lines.append(f"{text}.")
    return lines


def sentences(results: Results) -> dict[str, str | None]:
    """Those of the first screen."""
    why = answers.why_no_absolute(results)
    return {
        "Answer": _joint(results),
        "Absolute effects": why and f"Absolute effects cannot be estimated: {why}.",
    }


def more(results: Results) -> dict[str, str | None]:
    """What follows the first screen."""
    changes = filter(None, map(answers.change_over_time, results.comparisons[:MOST_DRAWN]))
    return {
        "Change over time": " ".join(changes),
        "Competing events": causes.competing_events_by_arm(results),
    }


def _joint(results: Results) -> str:
    test = results.table[results.all_arms.but(statistic=Statistic.JOINT_TEST)]
    if test.reason:
        text = f"The arms could not be tested together: {answers.refusal(test.reason, results)}."
    else:
        evidence = "evidence" if rejects(test) else "no clear evidence"
        text = f"One test of all arms finds {evidence} that they differ ({wording.p_value(test)})."
    return " ".join([text, *_against_the_control(results)])


def _against_the_control(results: Results) -> Iterator[str]:
    each, clauses = results.comparisons, []
    adjusted = holm([comparison.average for comparison in each])
    reversing = [comparison for comparison in each if comparison.course is Course.REVERSES]
    for direction in (Direction.UP, Direction.DOWN):
        if names := [
            f"{comparison.treated} ({wording.p_value(test)})"
            for comparison, test in zip(each, adjusted, strict=True)
            if comparison.verdict.direction is direction and comparison not in reversing
        ]:
            clauses.append(
                f"{outcome.shifted(results, direction > 0)} with {wording.listed(names)}"
            )
    untested = [comparison for comparison in each if comparison.average.status is not Status.OK]
    if unbounded := [
        comparison.treated for comparison in untested if not comparison.average.withheld
    ]:
        yield (
            f"For {wording.listed(unbounded)} there is no interval and no test, so the size of the "
            f"{results.scale.name} means little."
        )
    if reversing:
        arms = wording.listed(comparison.treated for comparison in reversing)
        yield f"For {arms} the effect reverses over time."
    lead = f"Allowing for the {len(each)} comparisons with {results.cohort.about.control}"
    if clauses:
        yield f"{lead}, {', and '.join(clauses)}{answers.proviso(results)}."
    elif len(untested) + len(reversing) < len(each):
        arm = "other arm" if untested or reversing else "arm"
        yield f"{lead}, no {arm} clearly differs from it, which does not show them equal."


def at_a_glance(results: Results) -> Iterator[Table]:
    """For the first screen: each arm's outcome, and its effects against the control."""
    about, sizes = results.cohort.about, counts.used(results.cohort).arms
    first = results.comparisons[0]
    scale = answers.main_scale(results) if first.absolute else None
    rows: list[Row] = [
        {"Arm": name, "Patients": str(sizes[k])} for k, name in results.cohort.arms.items()
    ]
    for comparison, row in zip(results.comparisons, rows[1:], strict=True):
        if scale and comparison.absolute:
            row[scale.title], rows[0][scale.title] = (
                scale.level(comparison.table[s]) for s in comparison.difference.sides
            )
            row[scale.heading] = scale.cell(comparison.absolute)
        if not (scale and (answers.is_one_scale(results) or results.settings.target != "all")):
            row[wording.capitalised(answers.tau_name(comparison))] = (
                "reverses over time"
                if comparison.course is Course.REVERSES
                else wording.interval(comparison.average, comparison.scale)
            )
        if scale and (either := causes.any_event(comparison)):
            row["Any event: difference, points"] = scale.cell(either)
    yield Table(
        "arms",
        f"Each arm against {about.control}, adjusted for the covariates. Brackets hold "
        "95% intervals, which are not adjusted for the number of arms.",
        list(rows[-1]),
        [[row.get(column, "") for column in rows[-1]] for row in rows],
    )


def all_pairs(results: Results) -> Iterator[Block]:
    """A forest plot of the arms, and a table of all their pairs."""
    arms, first = results.cohort.arms, results.comparisons[0]
    absolute = answers.second_scale(results) if first.absolute else None
    lines = [
        Line(comparison.treated, {comparison.arm: (comparison.average, comparison.absolute)})
        for comparison in results.comparisons
    ]
    yield Plot(
        "arms",
        f"Each arm against {arms[0]}, with 95% intervals.{answers.difference_is_in(absolute)}",
        partial(forest_figure, lines, results, absolute),
    )
    pairs = {pair: Contrast.of_pair(pair) for pair in Pair.among(len(arms))}
    effects = [results.table[first.tau.but(contrast=contrast)] for contrast in pairs.values()]
    rows: list[list[Cell]] = []
    for (pair, contrast), effect, adjusted in zip(
        pairs.items(), effects, holm(effects), strict=True
    ):
        row: list[Cell] = [
            arms[pair.arm],
            arms[pair.versus],
            wording.interval(effect, results.scale),
        ]
        row += map(wording.bare_p_value, (effect, adjusted))
        difference = results.table.answer(first.difference.but(contrast=contrast))
        rows.append(row + ([absolute.cell(difference)] if absolute else []))
    yield Table(
        "pairs",
        f"All pairs of arms, in one population. Only the p by Holm's method allows for there being "
        f"{len(pairs)} pairs, which is stricter than the first screen's allowance for the "
        f"comparisons with {arms[0]}.{answers.difference_is_in(absolute)}",
        ["Arm", "Versus", answers.tau_heading(results), "p", "p, Holm"]
        + ([absolute.heading] if absolute else []),
        rows,
        n_labels=2,
    )


def spread(results: Results) -> Iterator[Block]:
    """How far each arm's effect differs between patients, in place of a figure for each."""
    each, scale = results.comparisons, results.scale
    absolute = answers.second_scale(results) if "control" in results.patients else None
    tests, rows = [comparison.relative(Statistic.HETEROGENEITY_TEST) for comparison in each], []

    def span(values: pd.Series | None, mean: Answer | None, as_text: Callable[[float], str]) -> str:
        if values is None:
            return "withheld" if mean and mean.withheld else "alike for all"
        return "{} to {}".format(*map(as_text, values.quantile([0.05, 0.95])))

    for comparison, test, adjusted in zip(each, tests, holm(tests), strict=True):
        tau = scale.transform(comparison.effects) if answers.tau_varies(comparison) else None
        row: list[Cell] = [comparison.treated, span(tau, comparison.average, wording.number)]
        row += map(wording.bare_p_value, (test, adjusted))
        if absolute:
            amount = partial(absolute.amount, with_unit=False)
            row.append(span(answers.differences(comparison), comparison.absolute, amount))
        rows.append(row)
    yield Table(
        "spread",
        f"Where the estimates of 90% of the patients lie, against {results.cohort.about.control}. "
        f"The test is of one {scale.name} for all patients; Holm's p allows for the number of arms."
        + (" Absolute differences vary even then, because baseline risks do." if absolute else ""),
        ["Arm", answers.tau_heading(results), "p", "p, Holm"]
        + ([absolute.heading] if absolute else []),
        rows,
    )
