"""Whom to treat, or which arm to give, in sentences."""

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.findings import Rule
from tauforest.analysis.withholding import WHY
from tauforest.estimates.estimand import RULE, Contrast, Estimand, Strategy
from tauforest.estimates.table import Answer
from tauforest.report import answers, outcome, wording
from tauforest.report.outcome import Measured
from tauforest.report.terms import terms


def rule_value(of: Analysed) -> Answer | None:
    """The outcome under the best rule that was tried, if that may be shown."""
    value = of.table.get(Estimand(Contrast(RULE), of.findings.measure))
    return None if value is None or value.withheld else value


def lead_over(arm: int, of: Analysed) -> Estimand:
    """That rule's outcome, less the outcome if all got this arm."""
    return Estimand(Contrast(RULE, Strategy("arm", arm)), of.findings.measure)


def advice(of: Analysed) -> str | None:
    """The rule, or else the best arm, if the user said which way is better."""
    findings, scale, words = of.findings, answers.main_scale(of), terms(of)
    if not of.settings.better:
        return None
    if scale is None or rule_value(of) is None:
        why = findings.why_no_rule and answers.refusal(findings.why_no_rule, of)
        verb = "given" if why == WHY else "sought"
        return f"No rule can be {verb}: {why or answers.why_no_absolute(of)}."
    if findings.pooling:
        count = findings.pooling.n_selective_rules
        text = (
            f"No rule that {words.picks} is given, since rules cannot be pooled. In "
            f"{count or 'none'} of the {of.cohort.about.n_imputations} imputations, the search "
            f"found one that beats {words.uniform}."
        )
        text += f" Pooled, its rules change {_gains(scale, of)}." if count else ""
        return f"{text} {best_arm(scale, of)}"
    if findings.rule and findings.rule.is_selective:
        return f"{rule_itself(findings.rule)} {rule_gain(findings.rule, scale, of)}"
    return f"No rule that {words.picks} was shown to beat {words.uniform}. {best_arm(scale, of)}"


def with_caveat(text: str | None, of: Analysed) -> str | None:
    """Advice, with what it overlooks where events compete."""
    return text and text + outcome.curve_terms(of).caveat.format(event=outcome.event_name(of))


def rule_itself(rule: Rule) -> str:
    """Its sentences, without those on missing values."""
    return " ".join(text for text in rule.sentences if not text.startswith("If "))


def rule_gain(rule: Rule, scale: Measured, of: Analysed) -> str:
    """Who gets what under a selective rule, and what that changes."""
    who = f"treats {sum(rule.shares[1:]):.0%}"
    if len(rule.shares) > 2:
        shares = (
            f"{of.cohort.arms[k]} to {share:.0%}" for k, share in enumerate(rule.shares) if share
        )
        who = f"gives {wording.listed(shares)}"
    return (
        f"That {who} of patients. In patients who did not help to choose it, it changes "
        f"{_gains(scale, of)}."
    )


def policy(arm: int, of: Analysed) -> tuple[str, str]:
    """What it is called to give this arm to all: as an order, and as an action."""
    words, name = terms(of), of.cohort.arms[arm]
    return words.orders[arm > 0].format(arm=name), words.actions[arm > 0].format(arm=name)


def _gains(scale: Measured, of: Analysed) -> str:
    def over(arm: int) -> str:
        return f"by {scale.spelt_out(of.table[lead_over(arm, of)])} against {policy(arm, of)[1]}"

    gains = {"over_control": over(0), "over_treated": over(1), "over_best": over(of.best_arm.arm)}
    return f"{scale.name} {terms(of).gains.format(**gains)}"


def best_arm(scale: Measured, of: Analysed) -> str:
    """Which arm the overall absolute effects favour, and how surely."""
    best, least, arms = of.best_arm, of.settings.min_benefit, of.cohort.arms
    return (terms(of).leaning if best.rivals else terms(of).favoured).format(
        arm=arms[best.arm],
        action=policy(best.arm, of)[1],
        worth=f", where a benefit must reach {scale.amount(least)}" if least else "",
        rivals=wording.listed(arms[k] for k in best.rivals or arms),
    )
