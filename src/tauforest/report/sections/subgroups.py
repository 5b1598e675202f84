"""The effect by one covariate at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tauforest.analysis.describe import MIN_SUBGROUP_ARM
from tauforest.analysis.disclosure import WITHHELD, is_withheld
from tauforest.analysis.findings import LEVEL
from tauforest.analysis.results import Results
from tauforest.report import counts, dose, wording
from tauforest.report.answers import second_scale, tau_heading
from tauforest.report.blocks import Block, Cell, Plot, Table, Text
from tauforest.report.effect_figures import two_scale_figure
from tauforest.report.outcome import Measured

_WHY_CHOSEN = {
    "user": "Named in the settings: {}.",
    "strength": "Chosen for their bearing on the prognosis and on who was treated, without regard "
    "to the effect: {}.",
    "forest": "Picked because the effect seems to differ along them, which overstates their "
    "differences and makes their p-values too small: {}.",
}


def subgroups(results: Results) -> Iterator[Block]:
    """Counts, both scales and tests of interaction, as a table and a forest plot."""
    findings, labels = results.findings, results.labels
    if not findings.subgroups:
        yield Text(f"No covariate has two subgroups with {_enough(results)}.")
        return
    absolute = second_scale(results) if has_differences(results) else None
    yield Text(how_chosen(results))
    yield Text(_tests(results))
    groups = {
        labels.name(name): (found, {key: labels.level(name, key) for key in found.effects})
        for name, found in findings.subgroups.items()
    }
    yield Plot(
        "subgroups",
        "Each line is a subgroup's adjusted effect. Compare it with the dotted overall effect, and "
        "not with the solid line of no effect."
        + (f" The difference is in {absolute.name}." if absolute else ""),
        partial(two_scale_figure, groups, replace(findings, scale=results.scale), absolute),
    )
    yield _table(results, absolute)


def has_differences(results: Results) -> bool:
    """Does any subgroup have an absolute effect to show, in any comparison?"""
    each = results.all_findings.comparisons
    rows = (
        row for own in each for groups in own.subgroups.values() for row in groups.absolute.values()
    )
    return not all(map(is_withheld, rows))


def how_chosen(results: Results) -> str:
    """Why these covariates are shown."""
    found, sentences = results.findings.subgroups, []
    for why, words in _WHY_CHOSEN.items():
        if names := [results.labels.name(name) for name in found if found[name].chosen_by == why]:
            sentences.append(words.format(wording.listed(names)))
    if any(
        groups.cuts and name not in results.settings.cut_points for name, groups in found.items()
    ):
        sentences.append("Numbers are cut into thirds, unless --cuts gives cut points.")
    return " ".join(sentences)


def _tests(results: Results) -> str:
    found = {k: g for k, g in results.findings.subgroups.items() if g.p_value is not WITHHELD}
    if not found:
        return "The tests of interaction are withheld, as some subgroups of each covariate are."
    scale = results.scale.name
    low = [
        f"{results.labels.name(name)} ({wording.p_value(groups.p_value)})"
        for name, groups in found.items()
        if groups.p_value < LEVEL
    ]
    chance = 1 - (1 - LEVEL) ** len(found)
    if not low:
        return (
            f"No test of interaction on the {scale} has p below 0.05. Such tests miss all but "
            "large differences, so read the intervals for what remains possible."
        )
    text = f"The test of interaction on the {scale} has p below 0.05 for {wording.listed(low)}."
    if len(found) > 1:
        text += (
            f" Among {len(found)} tests, chance alone gives one such in {chance:.0%} of studies."
        )
    return f"{text} It is more credible if it was expected beforehand, and in that direction."


def _table(results: Results, absolute: Measured | None) -> Table:
    labels, scale = results.labels, results.scale
    rows: list[list[Cell]] = []
    for name, found in results.findings.subgroups.items():
        sizes = counts.by_subgroup(results, name)
        for position, (group, effect) in enumerate(found.effects.items()):
            tests = (found.p_value, found.absolute_p_value) if position == 0 else (None, None)
            p_relative, p_absolute = map(wording.bare_p_value, tests)
            row: list[Cell] = [
                "" if position else labels.with_unit(name),
                labels.level(name, group),
            ]
            row += [*sizes[group], wording.interval(effect, scale), p_relative]
            rows.append(
                row + ([absolute.cell(found.absolute[group]), p_absolute] if absolute else [])
            )
    kind = "patients" if results.cohort.events is None else "events / patients"
    columns = ["Covariate", "Subgroup", *(f"{arm}: {kind}" for arm in results.cohort.arms.values())]
    columns += [tau_heading(results), f"Interaction p, {scale.name}"]
    more = ""
    if absolute:
        columns += [absolute.heading, "Interaction p, difference"]
        more = f" The difference is in {absolute.name}, among the patients with overlap."
    return Table("subgroups", counts_caption(results, rows, more), columns, rows, n_labels=2)


def _enough(results: Results) -> str:
    where = "in each arm" if results.cohort.dose is None else "on lower doses, and on higher ones"
    return f"{MIN_SUBGROUP_ARM} patients {where}"


def counts_caption(results: Results, rows: list[list[Cell]], more: str = "") -> str:
    """Which subgroups a table's `rows` show, and how they are counted."""
    about, caption = results.cohort.about, f"Subgroups with at least {_enough(results)}."
    if "time" in about.roles:
        caption += " Events are those of the whole follow-up."
        caption += " Competing events are not counted." * bool(about.competing)
    if results.imputations:
        rounding = "" if results.settings.exact_counts else ", to the nearest five"
        caption += f" Counts are means over the imputations{rounding}."
    caption += more + (f" {dose.halves(results)}" if results.all_findings.dose else "")
    if any(counts.WITHHELD in str(cell) for row in rows for cell in row[2:]):
        caption += (
            f" Events are shown as {counts.WITHHELD} where they would give away a small count."
        )
    return caption
