"""The effects of three or more arms, by one covariate at a time."""

from collections.abc import Callable, Iterator
from functools import partial

from tauforest.analysis.disclosure import WITHHELD
from tauforest.analysis.findings import LEVEL, Groups
from tauforest.analysis.results import Results
from tauforest.report import answers, counts, wording
from tauforest.report.arm_figures import Effects, forest_figure
from tauforest.report.blocks import Block, Cell, Plot, Table, Text
from tauforest.report.sections import subgroups as of_one
from tauforest.report.sections.arms import MOST_DRAWN, lines_by_group


def subgroups(results: Results) -> Iterator[Block]:
    """A forest plot, and a table each for the effects, the differences and the counts."""
    cohort, labels, scale = results.cohort, results.labels, results.scale
    if not (shared := results.shared.subgroups):
        yield from of_one.subgroups(results.comparisons[0])
        return
    absolute = answers.second_scale(results) if of_one.has_differences(results) else None
    yield Text(of_one.how_chosen(results.comparisons[0]))
    yield Text(_tests(results))
    if len(results.comparisons) <= MOST_DRAWN:
        lines: list[tuple[str, Effects]] = []
        for name, found in shared.items():
            names = {key: labels.level(name, key) for key in found.effects}
            lines += [(labels.name(name), {}), *lines_by_group(_by_arm(results, name), names)]
        yield Plot(
            "subgroups",
            f"Each arm against {cohort.about.control}. Compare an arm's subgroups with one "
            "another, and not with the line of no effect."
            + (f" The difference is in {absolute.name}." if absolute else ""),
            partial(forest_figure, lines, cohort, scale, absolute),
        )
    yield _table(
        results,
        "subgroups",
        f"{answers.tau_heading(results)}, against {cohort.about.control}.",
        lambda found, key: wording.interval(found.effects[key], scale),
        lambda found: found.p_value,
    )
    if absolute:
        yield _table(
            results,
            "subgroup-differences",
            f"{wording.capitalised(absolute.axis.name)}, against {cohort.about.control}, among the "
            "patients with overlap.",
            lambda found, key: absolute.cell(found.absolute[key]),
            lambda found: found.absolute_p_value,
        )
    rows: list[list[Cell]] = []
    for name, found in shared.items():
        sizes = counts.by_subgroup(results, name)
        for k, key in enumerate(found.effects):
            rows.append(["" if k else labels.with_unit(name), labels.level(name, key), *sizes[key]])
    kind = "Patients." if cohort.events is None else "Events / patients."
    caption = f"{kind} {of_one.counts_caption(results, rows)}"
    yield Table(
        "subgroup-counts", caption, ["Covariate", "Subgroup", *cohort.arms.values()], rows, 2
    )


def _by_arm(results: Results, name: str) -> dict[int, Groups]:
    return {own.cohort.arm: own.findings.subgroups[name] for own in results.comparisons}


def _tests(results: Results) -> str:
    arms, tests = results.cohort.arms, {}
    for name in results.shared.subgroups:
        for arm, found in _by_arm(results, name).items():
            if found.p_value is not WITHHELD:
                tests[f"{arms[arm]} by {results.labels.name(name)}"] = found.p_value
    if not tests:
        return "The tests of interaction are withheld, as some subgroups of each covariate are."
    low = [f"{what} ({wording.p_value(p)})" for what, p in tests.items() if p < LEVEL]
    lead = f"Of {len(tests)} tests of interaction on the {results.scale.name}"
    if not low:
        return (
            f"{lead}, none has p below 0.05. Such tests miss all but large differences, so read "
            "the intervals for what remains possible."
        )
    return (
        f"{lead}, p is below 0.05 for {wording.listed(low)}. They are not adjusted for their "
        f"number: chance alone gives {LEVEL * len(tests):.1f} such on average. One is more "
        "credible if it was expected beforehand, and in that direction."
    )


def _table(
    results: Results,
    file: str,
    caption: str,
    cell: Callable[[Groups, str], Cell],
    p_value: Callable[[Groups], float],
) -> Table:
    labels, rows = results.labels, list[list[Cell]]()
    for name, shared in results.shared.subgroups.items():
        each = _by_arm(results, name).values()
        for k, key in enumerate(shared.effects):
            names = ["" if k else labels.with_unit(name), labels.level(name, key)]
            rows.append([*names, *(cell(found, key) for found in each)])
        rows.append(
            ["", "Interaction p", *(wording.bare_p_value(p_value(found)) for found in each)]
        )
    return Table(file, caption, ["Covariate", "Subgroup", *results.cohort.about.arms[1:]], rows, 2)
