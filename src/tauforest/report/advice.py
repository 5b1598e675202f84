"""Whom to treat, or which arm to give, in sentences."""

from dataclasses import replace

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.asking import FAILED_CONTROL
from tauforest.analysis.findings import Rule
from tauforest.analysis.withholding import WHY
from tauforest.estimates.estimand import NET, RULE, Contrast, Estimand, Strategy
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Course, Grade
from tauforest.report import answers, further, outcome, wording
from tauforest.report.blocks import Cell, Table
from tauforest.report.by_arm import Row
from tauforest.report.outcome import Measured
from tauforest.report.terms import terms


def scale_of_the_aim(results: Analysed) -> Measured | None:
    """That on which rules are judged: the main one, net of any harms."""
    scale = answers.main_scale(results)
    if scale is None or results.aim.outcome != NET:
        return scale
    harms = wording.listed(further.name(k, results) for k in further.numbers(results, harms=True))
    return replace(scale, name=f"{scale.name} (net of {harms})")


def rule_value(results: Analysed) -> Answer | None:
    """The outcome under the best rule that was tried, if that may be shown."""
    value = results.table.get(results.aim.under(RULE))
    return None if value is None or value.withheld else value


def lead_over(arm: int, results: Analysed) -> Estimand:
    """That rule's outcome, less the outcome if all got this arm."""
    return results.aim.but(contrast=Contrast(RULE, Strategy("arm", arm)))


def policy_table(
    name: str, caption: str, rows: dict[str, tuple[Strategy, Row]], results: Analysed
) -> Table:
    """A row for each policy, with its outcome. Net of harms, only differences mean anything."""
    scale, aim = scale_of_the_aim(results), results.aim
    assert scale is not None
    cells = [
        {"Policy": policy}
        | ({} if aim.outcome == NET else {"Outcome": scale.level(results.table[aim.under(own)])})
        | row
        for policy, (own, row) in rows.items()
        if aim.outcome != NET or any(row.values())
    ]
    return Table(name, caption, list(cells[0]), [[*row.values()] for row in cells])


def lead_cell(rule: Strategy, arm: int, scale: Measured, results: Analysed) -> Cell:
    """A rule against giving all this arm. Where it does just that, rounding is all that is left."""
    lead = results.table[results.aim.but(contrast=Contrast(rule, Strategy("arm", arm)))]
    is_same = lead.upper - lead.lower <= 1e-3 * results.table[results.aim.under(rule)].se
    return "0" if is_same else scale.cell(lead)


def advice(results: Analysed) -> str | None:
    """The rule, or else the best arm, if the user said which way is better."""
    findings, scale, words = results.findings, scale_of_the_aim(results), terms(results)
    if not results.settings.better:
        return None
    if scale is None or rule_value(results) is None:
        why = findings.why_no_rule and answers.refusal(findings.why_no_rule, results)
        verb = "given" if why in (WHY, FAILED_CONTROL) else "sought"
        return f"No rule can be {verb}: {why or answers.why_no_absolute(results)}."
    if findings.rule and findings.rule.is_selective:
        return f"{rule_itself(findings.rule)} {rule_gain(findings.rule, scale, results)}"
    text = f"No rule that {words.picks} was shown to beat {words.uniform}."
    if findings.pooling:
        text = (
            f"No rule that {words.picks} is given, since rules cannot be pooled. The search found "
            f"one that beats {words.uniform} in {findings.pooling.n_selective_rules} of the "
            f"{results.cohort.about.n_imputations} imputations."
        )
    if results.given_rule_wins:
        own = text if findings.pooling else "The search showed no other rule to do so."
        return f"The rule that was specified in advance beats {words.each_uniform}. {own}"
    return f"{text} {best_arm(scale, results)}"


def advice_with_caveats(results: Analysed) -> str | None:
    """For the first screen, whose verdict a rule must not seem to overrule."""
    text, rule = advice(results), results.findings.rule
    is_shown = any(each.grade is Grade.SHOWN for each in results.comparisons)
    if text and rule and rule.is_selective and not (is_shown or results.settings.is_net):
        text += " That rests on one split of the patients, so the verdict above stands."
    return with_caveat(text, results)


def with_caveat(text: str | None, results: Analysed) -> str | None:
    """Advice, with what it overlooks where events compete, or where an effect reverses."""
    is_net = results.aim.outcome == NET
    weighed = outcome.event_name(results) + (" and the harms" if is_net else "")
    caveat = outcome.curve_terms(results).caveat.format(event=weighed)
    scale = answers.main_scale(results)
    if scale and any(each.course is Course.REVERSES for each in results.comparisons):
        caveat += f" This is for {scale.name}: another --horizon can reverse it."
    if is_net and rule_value(results):
        caveat = f" {further.weighing(results)}{caveat}"
    elif rule_value(results):
        caveat = f" This rests on one outcome: harms were not weighed.{caveat}"
    return text and text + caveat


def rule_itself(rule: Rule) -> str:
    """Its sentences, without those on missing values."""
    return " ".join(text for text in rule.sentences if not text.startswith("If "))


def rule_gain(rule: Rule, scale: Measured, results: Analysed) -> str:
    """Who gets what under a selective rule, and what that changes."""
    who = f"treats {sum(rule.shares[1:]):.0%}"
    if len(rule.shares) > 2:
        shares = (
            f"{results.cohort.arms[k]} to {share:.0%}"
            for k, share in enumerate(rule.shares)
            if share
        )
        who = f"gives {wording.listed(shares)}"
    return (
        f"That {who} of patients. In patients who did not help to choose it, it changes "
        f"{_gains(scale, results)}."
    )


def policy(arm: int, results: Analysed) -> tuple[str, str]:
    """What it is called to give this arm to all: as an order, and as an action."""
    words, name = terms(results), results.cohort.arms[arm]
    return words.orders[arm > 0].format(arm=name), words.actions[arm > 0].format(arm=name)


def _gains(scale: Measured, results: Analysed) -> str:
    def over(arm: int) -> str:
        lead = results.table[lead_over(arm, results)]
        return f"by {scale.spelt_out(lead)} against {policy(arm, results)[1]}"

    gains = {
        "over_control": over(0),
        "over_treated": over(1),
        "over_best": over(results.best_arm.arm),
    }
    return f"{scale.name} {terms(results).gains.format(**gains)}"


def best_arm(scale: Measured, results: Analysed) -> str:
    """Which arm the overall absolute effects favour, and how surely."""
    best, least, arms = results.best_arm, results.settings.min_benefit, results.cohort.arms
    return (terms(results).leaning if best.rivals else terms(results).favoured).format(
        arm=arms[best.arm],
        action=policy(best.arm, results)[1],
        worth=f", where a benefit must reach {scale.amount(least)}" if least else "",
        rivals=wording.listed(arms[k] for k in best.rivals or arms),
    )
