"""The emulated trial: who entered it, and for how long they kept to it."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tauforest.analysis import counts
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.disclosure import Count
from tauforest.analysis.results import Results
from tauforest.checks import Floats
from tauforest.estimates.estimand import Statistic
from tauforest.report import answers, outcome, repeats, trial, wording
from tauforest.report.blocks import Block, Cell, Plot, Table, Text
from tauforest.report.cohort_figures import add_legend, arm_style
from tauforest.report.fonts import drawable
from tauforest.report.style import COLUMN_WIDTH, styled

_MOST_TIMES = 6  # in the table


class _Course(NamedTuple):
    """One arm at one time."""

    followed: Count
    departed: Count
    effective: Count


def emulated_trial(results: Results) -> Iterator[Block]:
    """Nothing, unless treatment starts during follow-up."""
    if results.cohort.followed is None:
        return
    yield _sizes_table(results)
    times, courses = _over_time(results)
    yield _courses_table(times, courses, results)
    yield Plot(
        "departures",
        "Above, the share of each arm's patient-trials that have departed from its strategy. "
        "Below, the effective number of patients who are still followed.",
        partial(_courses_figure, times, courses, results),
    )
    yield from _beside_the_naive(results)


def _sizes_table(results: Analysed) -> Table:
    cohort, rules, emulation = results.cohort, results.disclosure, trial.followed(results).emulation
    used, entered = counts.used(cohort), cohort.patients.max() + 1
    by_arm = repeats.patients_by_arm(cohort)  # which is empty if it would give a count away
    sizes = (
        by_arm.get(k) or _rough(rules.n_patients(cohort.treatment == k), results)
        for k in cohort.arms
    )
    in_data = f"{emulation.n_patients:,}"
    if rules.is_small(emulation.n_patients - entered):
        in_data = f"about {entered:,}"
    eligible = [*(emulation.n_eligible[k] for k in cohort.arms), sum(emulation.n_eligible)]
    rows: list[list[Cell]] = [
        ["Patients in the data", "", "", in_data],
        ["Patients in a trial", *sizes, f"{entered:,}"],
        ["Patient-trials", *(f"{n:,}" for n in eligible)],
    ]
    caption = "A patient-trial is one patient's part in one trial. A patient can be in both arms."
    if eligible[-1] > used.all.number:
        rows.append(["Patient-trials analysed", *map(str, [*used.arms.values(), used.all])])
        caption += (
            " All starts are analysed, with a sample of the other patient-trials, whose follow-up "
            "overlaps. Absolute effects are weighted back to all."
        )
    return Table("patient-trials", caption, ["Number of", *cohort.arms.values(), "All"], rows)


def _rough(n_patients: int, results: Analysed) -> str:
    return f"{n_patients:,}" if results.settings.exact_counts else str(Count.about(n_patients))


def _over_time(results: Analysed) -> tuple[Floats, dict[int, list[_Course]]]:
    """The ends of the steps of follow-up, up to the horizon, and each arm at those times."""
    cohort, rows, rough = results.cohort, trial.followed(results), results.disclosure.rough
    edges, time = np.array(rows.emulation.edges[1:]), cohort.y["time"].to_numpy()
    times = edges[edges <= rows.emulation.horizon]

    def course(arm: int, step: int) -> _Course:
        in_arm, size = cohort.treatment == arm, rows.emulation.effective[arm][step]
        followed = rough(np.sum(in_arm & (time >= times[step])), out_of=in_arm.sum())
        departed = rough(np.sum(in_arm & rows.departed & (time < times[step])))
        return _Course(followed, departed, Count(round(size)))

    return times, {arm: [course(arm, m) for m in range(times.size)] for arm in cohort.arms}


def _courses_table(times: Floats, courses: dict[int, list[_Course]], results: Analysed) -> Table:
    shown = range(times.size - 1, -1, -int(np.ceil(times.size / _MOST_TIMES)))[::-1]
    rows: list[list[Cell]] = [
        [
            name if m == shown[0] else "",
            trial.span(times[m], results),
            *(str(n).removeprefix("about ") for n in courses[arm][m][:2]),
            _rough(courses[arm][m].effective.number, results).removeprefix("about "),
        ]
        for arm, name in results.cohort.arms.items()
        for m in shown
    ]
    caption = (
        "Patient-trials that are still followed under their strategy, and those that have departed "
        "from it. The effective size is the number of patients of equal weight who would tell as "
        "much as those still followed."
    )
    caption += "" if results.settings.exact_counts else " Counts are rounded."
    columns = ["Arm", "Time", "Followed", "Departed", "Effective size"]
    return Table("departures", caption, columns, rows, 2)


@styled()
def _courses_figure(times: Floats, courses: dict[int, list[_Course]], results: Analysed) -> Figure:
    cohort, figure = results.cohort, Figure(figsize=(COLUMN_WIDTH, 3.8))
    above, below = figure.subplots(2, sharex=True)
    (per, label), lines = outcome.time_axis(times[-1], results), []
    for arm, course in courses.items():
        shares = [0, *(now.departed.middle / np.sum(cohort.treatment == arm) for now in course)]
        lines += above.plot(np.append(0, times) / per, shares, marker=".", **arm_style(cohort, arm))
        sizes = [Count.about(now.effective.number).number for now in course]
        below.plot(times / per, sizes, marker=".", **arm_style(cohort, arm))
    above.set(ylabel="Departed", ylim=(-0.03, 1))
    above.yaxis.set_major_formatter(PercentFormatter(1))
    below.set(ylabel="Effective patients", xlabel=label, ylim=(0, None), xlim=(0, None))
    add_legend(figure, lines, [drawable(name) for name in cohort.arms.values()])
    return figure


def _beside_the_naive(results: Results) -> Iterator[Block]:
    scale = answers.main_scale(results)
    if scale is None or results.absolute is None or not trial.naive(results):
        return
    comparisons = {
        "Ever against never treated (biased)": (
            results.relative(Statistic.NAIVE),
            results.summed_up(Statistic.NAIVE),
        ),
        "The emulated trial": (results.average, results.absolute),
    }
    yield Table(
        "naive-comparison",
        "The first row counts time from entry, and is not adjusted. It is shown only for its bias."
        + answers.difference_is_in(scale),
        ["Comparison", answers.tau_heading(results), "Difference"],
        [
            [name, wording.interval(tau, results.scale), scale.cell(difference)]
            for name, (tau, difference) in comparisons.items()
        ],
    )
    if trial.followed(results).emulation.trial.kind == "grace":
        yield Text(
            "The arms begin as the same patients, so the hazard ratio is an average at best."
        )
