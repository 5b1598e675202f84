"""Whom to treat."""

from collections.abc import Iterator

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import RULE, Strategy
from tauforest.report import advice, further, outcome, population
from tauforest.report.blocks import Block, Items, Table, Text
from tauforest.report.by_arm import Row
from tauforest.report.outcome import Measured
from tauforest.report.terms import say, terms


def found(results: Results) -> Iterator[Block]:
    """The best rule that was tried, whether or not it held up, and its value."""
    best, scale = results.findings.rule, advice.scale_of_the_aim(results)
    if scale is None or best is None or advice.rule_value(results) is None:
        return
    if best.is_selective:
        yield Text("This rule held up. It needs testing in a second cohort before it guides care.")
    elif best.tried:
        yield Text("This was the best rule that was tried. It did not hold up, so do not use it.")
    else:
        yield Text(
            "The search found no rule that picks out patients and gains enough to be worth testing."
        )
        return
    yield Items(best.tried or best.sentences)
    yield value_table(scale, "The rule", results)


def search(results: Results) -> Iterator[Block]:
    """How the rule was sought."""
    best, scale, words = results.findings.rule, advice.scale_of_the_aim(results), terms(results)
    if scale is None or advice.rule_value(results) is None:
        return
    if best is None:  # each imputation has its own
        yield Text(
            f"{advice.advice(results)} The table shows what the search for a rule gains, "
            "whichever rule it finds in each imputation. To judge a rule of your own, name its "
            "covariate and cut point in --cuts."
        )
        yield value_table(scale, "Each imputation's best rule", results)
        return
    worth = "Any benefit counts: harms and costs outside this outcome do not (--min-benefit)."
    if least := results.settings.min_benefit:
        worth = f"It must reach {scale.amount(least)} {say(words.worth, results)}."
    if results.settings.is_net:
        worth = f"{worth if least else ''} {further.weighing(results)}".strip()
    yield Text(
        f"{outcome.what_is_better(results)} {worth}{outcome.curve_terms(results).to_weigh} "
        "All rules of one or two questions were searched, and the best is kept only if, in "
        f"patients who did not help to choose it, it beats {words.each_uniform}."
    )
    if not best.is_selective:
        yield Text(
            "That none was kept does not show that all benefit alike: the data may be too few to "
            "find one."
        )
    if not (best.is_selective or best.tried):
        yield value_table(scale, "Each fold's best rule", results)


def value_table(scale: Measured, name: str, results: Analysed) -> Table:
    """The outcome under the search's tree, and under giving each arm to all."""
    heading = f"Rule minus this policy{scale.after_comma}"
    rows: dict[str, tuple[Strategy, Row]] = {name: (RULE, {heading: ""})}
    for arm in [*range(1, len(results.cohort.arms)), 0]:
        lead = advice.lead_cell(RULE, arm, scale, results)
        rows[advice.policy(arm, results)[0]] = Strategy("arm", arm), {heading: lead}
    caption = (
        f"{scale.title} among {population.who(results)}. The rule is judged in patients who did "
        "not help to choose it."
    )
    return advice.policy_table("rule", caption, rows, results)
