"""Whom to treat."""

from collections.abc import Iterator

from tauforest.analysis.findings import Rows
from tauforest.analysis.results import Results
from tauforest.report import answers, outcome
from tauforest.report.blocks import Block, Cell, Items, Table, Text
from tauforest.report.outcome import Measured


def rule(results: Results) -> Iterator[Block]:
    """The rule, how it was found, and its value."""
    found, scale, least = (
        results.findings.rule,
        answers.main_scale(results),
        results.settings.min_benefit,
    )
    if (pooling := results.findings.pooling) and pooling.search_value and scale:
        yield Text(
            f"{answers.whom_to_treat(results)} The table shows what the search for a rule gains, "
            "whichever rule it finds in each imputation. To judge a rule of your own, name its "
            "covariate and cut point in --cuts."
        )
        yield value_table(pooling.search_value, scale, "Each imputation's best rule")
    if found is None or scale is None:
        return
    worth = f"It must reach {scale.amount(least)} to be worth the treatment."
    if not least:
        worth = "Any benefit counts: harms and costs outside this outcome do not (--min-benefit)."
    if results.findings.causes:
        worth += " To weigh competing events alike, add them to --event-value in a second analysis."
    yield Text(
        f"{outcome.what_is_better(results)} {worth} All rules of one or two questions were "
        "searched, and the best is kept only if, in patients who did not help to choose it, it "
        "beats both treating all and treating none."
    )
    if found.is_selective:
        yield Items(found.sentences)
        yield Text(
            f"{answers.rule_gain(found, scale)} It holds only for patients like those with "
            "overlap, and needs testing in a second cohort before it guides care.",
            "note",
        )
    else:
        yield Text(
            f"{answers.whom_to_treat(results)} That does not show that all benefit alike: a better "
            "rule may exist that these data are too few to find.",
            "note",
        )
    yield value_table(
        found.tree_value, scale, "The rule" if found.is_selective else "The best rule tried"
    )


def value_table(value: Rows, scale: Measured, name: str) -> Table:
    """The outcome under the search's tree, under treating all and under treating none."""
    rows: list[list[Cell]] = [[name, scale.level(value["rule"]["estimate"]), ""]]
    for policy in ("treat all", "treat none"):
        gain = value[f"rule - {policy}"]
        shown: Cell = "0" if gain["upper"] == gain["lower"] == 0 else scale.cell(gain)
        rows.append([policy.capitalize(), scale.level(value[policy]["estimate"]), shown])
    unit = f", {scale.unit}" if scale.unit else ""
    caption = f"What each policy gives for {scale.name}, among the patients with overlap."
    return Table("rule", caption, ["Policy", "Outcome", f"Rule minus this policy{unit}"], rows)
