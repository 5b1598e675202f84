"""The user's own score and rule, beside what the search found."""

from collections.abc import Iterator

from tauforest.analysis.results import Results
from tauforest.estimates.estimand import OWN_RULE, RULE, By, Group, Statistic, Strategy
from tauforest.report import advice, answers, by_arm, population, wording
from tauforest.report.blocks import Block
from tauforest.report.by_arm import Row
from tauforest.report.sections import modifiers
from tauforest.tables.table import clean_name


def in_advance(results: Results) -> Iterator[Block]:
    """Nothing, unless the settings have modifiers or a rule."""
    yield from modifiers.figure(results)
    if len(results.comparisons) == 1:
        yield from modifiers.tests(results)
    yield from _rule(results)


def specified_tests(results: Results) -> Iterator[Block]:
    """For the appendix: a given score, and what several arms leave no room for."""
    if len(results.comparisons) > 1:
        yield from modifiers.tests(results)
    yield from _score(results)


def _rule(results: Results) -> Iterator[Block]:
    scale, aim = advice.scale_of_the_aim(results), results.aim
    if scale is None or aim.under(OWN_RULE) not in results.table:
        return
    rules, found = {"The given rule": OWN_RULE}, results.findings.rule
    if advice.rule_value(results) and (found is None or found.is_selective or found.tried):
        rules["The search's best rule"] = RULE

    def leads(rule: Strategy) -> Row:
        return {
            f"Against {advice.policy(k, results)[1]}{scale.after_comma}": advice.lead_cell(
                rule, k, scale, results
            )
            for k in (1, 0)
        }

    share = f"about {round(20 * (results.findings.given_share or 0)) / 20:.0%}"
    caption = (
        f"The given rule treats if {results.settings.rule}: {share} of {population.who(results)}. "
        f"The outcome is {scale.name}."
    )
    rows = {name: (rule, leads(rule)) for name, rule in rules.items()}
    yield advice.policy_table("given-rule", caption, rows, results)


def _score(results: Results) -> Iterator[Block]:
    scale, name = answers.main_scale(results), clean_name(results.settings.score or "")
    quarters, first = Group(By.SCORE, name), results.comparisons[0]
    if scale is None or not results.table.by_group(first.tau, quarters):
        return
    label, what = results.labels.name(name), "benefit" if results.settings.better else "difference"

    def by_quarter(comparison: Results) -> Iterator[Row]:
        for group, tau in results.table.by_group(comparison.tau, quarters).items():
            difference = comparison.difference.but(group=group)
            untreated = scale.level(results.table[difference.sides[1]])
            row: Row = {"Quarter": group.level, f"With {results.cohort.about.control}": untreated}
            row[answers.tau_heading(comparison)] = wording.interval(tau, results.scale)
            yield row | {scale.heading: scale.cell(results.table[difference])}

    def areas(comparison: Results) -> Iterator[Row]:
        for order, group in {f"Highest {label} first": quarters, "The model's own": None}.items():
            keys = {"AUTOC": Statistic.AUTOC, "Qini": Statistic.QINI}
            yield {"Ranking": order} | {
                heading + scale.after_comma: scale.cell(
                    results.table.answer(comparison.difference.but(statistic=kind, group=group))
                )
                for heading, kind in keys.items()
            }

    caption = f"By quarter of {label}, from the lowest. The outcome is {scale.name}."
    yield by_arm.table(results, "given-score", caption, by_quarter)
    caption = f"Both areas are above 0 if the patients ranked first have a larger {what}."
    yield by_arm.table(results, "given-score-ranking", caption, areas)
