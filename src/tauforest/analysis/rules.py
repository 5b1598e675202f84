"""The treatment rule of an analysis: its search, its words, and its rows of the table."""

from dataclasses import replace

import pandas as pd

from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import Rows, Rule, rows_of
from tauforest.analysis.labels import Labels
from tauforest.checks import Label
from tauforest.decisions.rule import MOST_PAIRED, SIGNS, TreatmentRule, uniform_policies
from tauforest.estimates.estimand import NET, RULE, Contrast, Estimand, Strategy
from tauforest.estimates.rounding import rounded
from tauforest.estimates.table import Answer, Estimates
from tauforest.fit.further import net_scores
from tauforest.fit.target import ALL, Target
from tauforest.forest import ModelForest
from tauforest.inference.measures import Measure
from tauforest.inputs.covariates import STRATA
from tauforest.tables.settings import Settings

RARE_LEVEL = "one of some rare levels (withheld)"


def find_rule(
    forest: ModelForest, settings: Settings, measure: Measure, target: Target = ALL
) -> TreatmentRule | None:
    """The rule, if the settings say which way is better. It does not ask for the cluster."""
    if settings.better is None:
        return None
    study = forest.fit_.study
    traits = [
        name for name in study.encoding.names if name not in (study.cluster_covariate, STRATA)
    ]
    columns = settings.names("rule_covariates") or forest.modifiers_ or traits or None
    rule = forest.treatment_rule(
        settings.better,
        settings.min_benefit,
        measure.horizon,
        max_depth=1 if len(columns or []) > MOST_PAIRED else 2,
        columns=columns,
        harm_weights=settings.harm_weights,
        at_least=measure.at_least,
    )
    if target.name == "all":
        return rule
    fit, sign = forest.fit_, SIGNS[settings.better] * measure.sign
    return rule.valued_in(
        net_scores(fit, measure, sign, settings.harm_weights, target), target.rows(fit)
    )


def rule_rows(
    value: Rows, labels: list[Label], measure: Measure, is_net: bool = False, rule: Strategy = RULE
) -> Estimates:
    """From a `TreatmentRule.tree_value`. `labels` are those of the arms."""
    own = Estimand(Contrast(rule), measure, outcome=NET if is_net else 0)
    table = Estimates({own: Answer.read(value["rule"])})
    for policy, arm in uniform_policies(labels).items():
        lead = own.but(contrast=Contrast(rule, Strategy("arm", arm)))
        table[lead.sides[1]] = Answer.read(value[policy])
        table[lead] = Answer.read(value[f"rule - {policy}"])
    return table


def rule_findings(
    rule: TreatmentRule, labels: Labels, X: pd.DataFrame, rules: Disclosure, arms: list[str]
) -> Rule:
    """The rule under these labels and any names of `arms`. `X` is of the patients who chose it."""
    names, levels = rule.encoding.names, rule.encoding.levels
    encoding = replace(
        rule.encoding,
        names=list(map(labels.with_unit, names)),
        levels=[
            own and _level_names(X[name], own, labels, rules)
            for name, own in zip(names, levels, strict=True)
        ],
    )
    bins = [  # a missing number counts as the median, which is one patient's value
        own if levels[j] else replace(own, typical=rounded(own.typical, X[names[j]]))
        for own, j in zip(rule.bins, rule.columns, strict=True)
    ]
    shares = dict(zip(arms or rule.shares, rule.shares.values(), strict=True))
    worded = replace(rule, encoding=encoding, bins=bins, shares=shares)
    return Rule(
        sentences=worded.sentences,
        tried=worded.tried.sentences if worded.tried.is_selective and not rule.is_selective else [],
        is_selective=rule.is_selective,
        value=rows_of(rule.value.drop(columns="df")),
        shares=list(shares.values()),
    )


def _level_names(
    column: pd.Series, levels: list[str], labels: Labels, rules: Disclosure
) -> list[str]:
    """A level of few patients is not named: it may be a patient's id, or a rare diagnosis."""
    name, codes = str(column.name), pd.Index(levels).get_indexer(column)
    return [
        labels.level(name, level) if is_named else RARE_LEVEL
        for level, is_named in zip(levels, rules.may_name(name, codes, len(levels)), strict=True)
    ]
