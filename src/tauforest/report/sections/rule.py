"""Whom to treat."""

from collections.abc import Iterator

from tauforest.analysis.findings import Rows, Rule
from tauforest.analysis.results import Analysed, Results
from tauforest.report import answers, outcome, several_arms, wording
from tauforest.report.blocks import Block, Cell, Items, Table, Text
from tauforest.report.outcome import Measured


def rule(results: Results) -> Iterator[Block]:
    """The rule, how it was found, and its value."""
    found, scale, least = (
        results.shared.rule,
        answers.main_scale(results),
        results.settings.min_benefit,
    )
    several = results.cohort.has_several_arms
    advice = several_arms.which_arm(results) if several else answers.whom_to_treat(results)
    if (pooling := results.shared.pooling) and pooling.search_value and scale:
        yield Text(
            f"{advice} The table shows what the search for a rule gains, "
            "whichever rule it finds in each imputation. To judge a rule of your own, name its "
            "covariate and cut point in --cuts."
        )
        yield value_table(pooling.search_value, scale, "Each imputation's best rule", results)
    if found is None or scale is None:
        return
    worth = f"It must reach {scale.amount(least)} to be worth the treatment."
    if not least:
        worth = "Any benefit counts: harms and costs outside this outcome do not (--min-benefit)."
    elif several:
        worth = (
            f"It must reach {scale.amount(least)} for any arm to be worth more than "
            f"{results.cohort.about.control}."
        )
    rivals = "giving any one arm to all" if several else "both treating all and treating none"
    if results.shared.causes:
        worth += " To weigh competing events alike, add them to --event-value in a second analysis."
    yield Text(
        f"{outcome.what_is_better(results)} {worth} All rules of one or two questions were "
        "searched, and the best is kept only if, in patients who did not help to choose it, it "
        f"beats {rivals}."
    )
    if found.is_selective:
        yield Items(found.sentences)
        yield Text(
            f"{gain(found, scale, results)} It holds only for patients like those with "
            "overlap, and needs testing in a second cohort before it guides care.",
            "note",
        )
    else:
        yield Text(
            f"{advice} That does not show that all benefit alike: a better "
            "rule may exist that these data are too few to find.",
            "note",
        )
    yield value_table(
        found.tree_value,
        scale,
        "The rule" if found.is_selective else "The best rule tried",
        results,
    )


def gain(found: Rule, scale: Measured, of: Analysed) -> str:
    """What a selective rule changes."""
    if of.cohort.has_several_arms:
        return several_arms.rule_gain(found, scale, of)
    return answers.rule_gain(found, scale)


def value_table(value: Rows, scale: Measured, name: str, of: Analysed) -> Table:
    """The outcome under the search's tree, and under giving each arm to all."""
    rows: list[list[Cell]] = [[name, scale.level(value["rule"]["estimate"]), ""]]
    for policy, arm in several_arms.policies(value).items():
        lead = value[f"rule - {policy}"]
        shown: Cell = "0" if lead["upper"] == lead["lower"] == 0 else scale.cell(lead)
        words = f"Give all {of.cohort.arms[arm]}" if of.cohort.has_several_arms else policy
        rows.append([wording.capitalised(words), scale.level(value[policy]["estimate"]), shown])
    unit = f", {scale.unit}" if scale.unit else ""
    caption = f"What each policy gives for {scale.name}, among the patients with overlap."
    return Table("rule", caption, ["Policy", "Outcome", f"Rule minus this policy{unit}"], rows)
