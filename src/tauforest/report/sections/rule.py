"""Whom to treat."""

from collections.abc import Iterator

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.report import advice, further, outcome
from tauforest.report.blocks import Block, Cell, Items, Table, Text
from tauforest.report.outcome import Measured
from tauforest.report.terms import say, terms


def rule(results: Results) -> Iterator[Block]:
    """The rule, how it was found, and its value."""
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
    if best.is_selective:
        yield Items(best.sentences)
        yield Text(
            f"{advice.rule_gain(best, scale, results)} It holds only for patients like those with "
            "overlap, and needs testing in a second cohort before it guides care.",
            "note",
        )
    else:
        yield Text(
            f"{advice.advice(results)} That does not show that all benefit alike: a better "
            "rule may exist that these data are too few to find.",
            "note",
        )
    yield value_table(scale, "The rule" if best.is_selective else "The best rule tried", results)


def value_table(scale: Measured, name: str, results: Analysed) -> Table:
    """The outcome under the search's tree, and under giving each arm to all."""
    rule, _ = advice.lead_over(0, results).sides
    rows: list[list[Cell]] = [[name, scale.level(results.table[rule]), ""]]
    for arm in [*range(1, len(results.cohort.arms)), 0]:
        lead = results.table[estimand := advice.lead_over(arm, results)]
        shown: Cell = "0" if lead.upper == lead.lower == 0 else scale.cell(lead)
        rows.append(
            [advice.policy(arm, results)[0], scale.level(results.table[estimand.sides[1]]), shown]
        )
    caption = f"What each policy gives for {scale.name}, among the patients with overlap."
    columns = ["Policy", "Outcome", f"Rule minus this policy{scale.after_comma}"]
    return Table("rule", caption, columns, rows)
