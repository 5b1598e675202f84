"""Benefit beside harm, and the negative controls."""

from collections.abc import Iterator

from tauforest.analysis.further import FACTORS
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import NET, By, Group
from tauforest.families.registry import get_family
from tauforest.report import advice, answers, by_arm, further, population, wording
from tauforest.report.blocks import Block, Text
from tauforest.report.by_arm import Row

_GROUPS = {
    By.BASELINE_RISK: "Quarter of baseline risk",
    By.BENEFIT: "Quarter of predicted benefit",
    By.RULE: "By the rule",
}


def harms(results: Results) -> Iterator[Block]:
    """Side by side, overall and by group; and how the balance depends on the weights."""
    if numbers := further.numbers(results, harms=True):
        yield _by_group("benefit-and-harm", numbers, results)
        yield from _by_weight(results)


def negative_controls(results: Results) -> Iterator[Block]:
    """Each one's effect, which should be none, overall and by group."""
    if not (numbers := further.numbers(results, harms=False)):
        return
    yield Text(
        "Treatment cannot affect these outcomes, so an effect on one is bias. "
        + (further.negative_controls(results) or "")
    )

    def rows(comparison: Results) -> Iterator[Row]:
        for number in numbers:
            scale = get_family(results.cohort.about.further[number - 1].family).scale
            effect = results.table[comparison.tau.but(outcome=number)]
            row: Row = {"Outcome": further.name(number, results), "Scale": scale.name}
            yield row | {
                "Effect": wording.interval(effect, scale),
                "p": wording.bare_p_value(effect),
            }

    caption = "Adjusted as the main outcome is. The verdict allows for the number of controls."
    yield by_arm.table(results, "negative-controls", caption, rows, n_labels=2)
    yield _by_group("negative-controls-by-group", numbers, results)


def _by_group(name: str, numbers: list[int], results: Results) -> Block:
    main = answers.main_scale(results)
    assert main is not None
    scales = {number: further.scale(number, results) for number in numbers}

    def rows(comparison: Results) -> Iterator[Row]:
        keys = {number: further.difference(number, comparison) for number in numbers}
        groups = [key.group for key in results.table if key.but(group=None) == keys[numbers[0]]]
        for before, group in zip([None, *groups], groups, strict=False):
            is_new = not (group and before and group.whole == before.whole)
            row: Row = {"Patients": _heading(group, results) if is_new else ""}
            row["Group"] = results.labels.level(group.covariate, group.level) if group else ""
            own = results.table.get(comparison.difference.but(group=group))
            row[main.title + main.after_comma] = main.cell(own) if own else ""
            yield row | {
                scale.title + scale.after_comma: scale.cell(
                    further.as_risk(keys[k].but(group=group), results)
                )
                for k, scale in scales.items()
            }

    caption = f"Differences, among {population.who(results)}. Quarters count from the lowest."
    return by_arm.table(results, name, caption, rows, n_labels=2)


def _heading(group: Group | None, results: Results) -> str:
    if group is None:
        return "All"
    covariate = results.labels.with_unit(group.covariate)
    return _GROUPS.get(group.by, f"Quarter of {covariate}" if group.by is By.SCORE else covariate)


def _by_weight(results: Results) -> Iterator[Block]:
    scale, shares = advice.scale_of_the_aim(results), results.findings.shares_by_weight
    if scale is None or not results.settings.is_net:
        yield Text("To weigh them against each other, say which way is good with --better.")
        return

    def rows(comparison: Results) -> Iterator[Row]:
        net = comparison.difference.but(outcome=NET)
        for k, factor in enumerate(FACTORS):
            effect = results.table[net.but(group=Group(By.HARM_WEIGHT).at(f"{factor:g}"))]
            weights = (f"{factor * weight:g}" for weight in results.settings.harm_weights)
            row: Row = {
                "Weight": ", ".join(weights),
                f"Net difference{scale.after_comma}": scale.cell(effect),
            }
            is_shown = shares and advice.rule_value(results)
            yield row | (
                {"The best rule treats": f"{shares[k][comparison.arm]:.0%}"} if is_shown else {}
            )

    caption = (
        f"The difference in {scale.name}, if the harms weighed less or more. Where no rule that "
        "picks out patients is shown to be better, the best one treats all or none."
    )
    yield by_arm.table(results, "harm-weights", caption, rows)
