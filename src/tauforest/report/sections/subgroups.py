"""The effect by one covariate at a time."""

from collections.abc import Iterator
from functools import partial

from tauforest.analysis import counts
from tauforest.analysis.describe import MIN_SUBGROUP_ARM
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Group
from tauforest.estimates.verdicts import LEVEL, rejects
from tauforest.report import answers, by_arm, dose, outcome, population, repeats, wording
from tauforest.report.blocks import Block, Plot, Table, Text
from tauforest.report.by_arm import Row
from tauforest.report.effect_figures import MOST_DRAWN, Line, forest_figure, lines_of
from tauforest.report.outcome import Measured
from tauforest.report.terms import pooling_terms, say, terms

_WHY_CHOSEN = {
    "user": "Named in the settings: {}.",
    "strength": "Chosen for their bearing on the prognosis and on who got which arm, without "
    "regard to the effect: {}.",
    "forest": "Picked because the effect seems to differ along them, which overstates their "
    "differences and makes their p-values too small: {}.",
}


def subgroups(results: Results) -> Iterator[Block]:
    """Counts, both scales and tests of interaction, as a table and a forest plot."""
    if not results.findings.subgroups:
        yield Text(f"No covariate has two subgroups with {_enough(results)}.")
        return
    has_differences = any(
        key.group
        and key.group.by is By.COVARIATE
        and key.measure
        and key.contrast.versus
        and not answer.withheld
        for key, answer in results.table.items()
    )
    absolute = answers.second_scale(results) if has_differences else None
    yield Text(_how_chosen(results))
    yield Text(_tests(results))
    lines = []
    for name in results.findings.subgroups:
        lines += [Line(results.labels.name(name), {}), *lines_of(results, _names(results, name))]
    if len(results.comparisons) <= MOST_DRAWN:
        yield Plot(
            "subgroups",
            f"Each line is a subgroup's adjusted effect. Compare it with "
            f"{terms(results).to_compare}, and not with the solid line of no effect."
            f"{answers.difference_is_in(absolute)}",
            partial(forest_figure, lines, results, absolute),
        )
    yield _table(results, absolute)


def _names(results: Results, covariate: str) -> dict[Group, str]:
    groups = results.table.by_group(results.comparisons[0].tau, Group(By.COVARIATE, covariate))
    return {group: results.labels.level(covariate, group.level) for group in groups}


def _how_chosen(results: Results) -> str:
    chosen, sentences = results.findings.subgroups, []
    for why, words in _WHY_CHOSEN.items():
        if names := [results.labels.name(name) for name in chosen if chosen[name].chosen_by == why]:
            sentences.append(words.format(wording.listed(names)))
    if any(how.cuts and name not in results.settings.cut_points for name, how in chosen.items()):
        sentences.append("Numbers are cut into thirds, unless --cuts gives cut points.")
    return " ".join(sentences)


def _tests(results: Results) -> str:
    tests = {
        results.labels.name(name) + by_arm.with_arm(comparison): test
        for name in results.findings.subgroups
        for comparison in results.comparisons
        if not (
            test := comparison.table.answer(comparison.tau.test_across(Group(By.COVARIATE, name)))
        ).withheld
    }
    if not tests:
        return "The tests of interaction are withheld, as some subgroups of each covariate are."
    scale = results.scale.name
    low = [f"{name} ({wording.p_value(test)})" for name, test in tests.items() if rejects(test)]
    if not low:
        return (
            f"No test of interaction on the {scale} has p below 0.05. Such tests miss all but "
            "large differences, so read the intervals for what remains possible."
        )
    text = f"The test of interaction on the {scale} has p below 0.05 for {wording.listed(low)}."
    if len(tests) > 1:
        chance = 1 - (1 - LEVEL) ** len(tests)
        text += (
            f" Among {len(tests)} tests, chance alone gives one such in {chance:.0%} of studies."
        )
    return f"{text} It is more credible if it was expected beforehand, and in that direction."


def _table(results: Results, absolute: Measured | None) -> Table:
    cohort, scale = results.cohort, results.scale
    sizes = {name: counts.by_subgroup(results, name) for name in results.findings.subgroups}
    kind = repeats.unit(cohort) if cohort.events is None else f"events / {repeats.unit(cohort)}"

    def rows(comparison: Results) -> Iterator[Row]:
        arms = {
            comparison.arm: say(
                terms(comparison).this_arm, comparison, treated=cohort.arms[comparison.arm]
            ),
            0: cohort.arms[0],
        }
        for name, by_level in sizes.items():
            for k, (group, label) in enumerate(_names(results, name).items()):
                tau, difference = (
                    comparison.table.answer(e.but(group=group))
                    for e in (comparison.tau, comparison.difference)
                )
                relative_p, absolute_p = (
                    ""
                    if k
                    else wording.bare_p_value(comparison.table.answer(e.test_across(group.whole)))
                    for e in (comparison.tau, comparison.difference)
                )
                row: Row = {
                    "Covariate": "" if k else comparison.labels.with_unit(name),
                    "Subgroup": label,
                }
                row[answers.tau_heading(comparison)] = wording.interval(tau, scale)
                row[f"Interaction p, {scale.name}"] = relative_p
                if absolute:
                    row |= {
                        absolute.heading: absolute.cell(difference),
                        "Interaction p, difference": absolute_p,
                    }
                yield row | {f"{arms[a]}: {kind}": by_level[group.level][a] for a in arms}

    caption = f"Subgroups with at least {_enough(results)}."
    if "time" in cohort.about.roles:
        caption += (
            f" Events are those of the whole follow-up.{outcome.curve_terms(results).not_counted}"
        )
    rounding = "" if results.settings.exact_counts else ", to the nearest five"
    caption += say(pooling_terms(results).counts, results, rounding=rounding)
    if absolute:
        caption += f" The difference is in {absolute.name}, among {population.who(results)}."
    return by_arm.table(results, "subgroups", caption + dose.halves(results), rows, n_labels=2)


def _enough(results: Results) -> str:
    return f"{MIN_SUBGROUP_ARM} patients {terms(results).each_part}"
