"""What an analysis asks of its harms and negative controls. docs/protocol.md has the methods."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from tauforest.analysis.findings import Findings
from tauforest.analysis.rules import find_rule
from tauforest.analysis.withholding import with_fewest
from tauforest.decisions.rule import SIGNS, TreatmentRule
from tauforest.estimates import absolute, relative
from tauforest.estimates.absolute import Members, members_of
from tauforest.estimates.empirical_null import LEAST_CONTROLS, EmpiricalNull
from tauforest.estimates.estimand import NET, By, Estimand, Group, Statistic
from tauforest.estimates.table import Answer, Estimates, scarcest
from tauforest.estimates.verdicts import reject_together
from tauforest.fit.fit import Fit
from tauforest.fit.further import measure_beside, net_scores
from tauforest.fit.overview import tau_of
from tauforest.fit.target import Target
from tauforest.forest import ModelForest
from tauforest.inference.measures import Measure
from tauforest.inputs.treatment import Pair
from tauforest.tables.cohort import Cohort
from tauforest.tables.further import cohort_of
from tauforest.tables.settings import Settings

#: By these, the user's weights of the harms are multiplied, to show what depends on them.
FACTORS = (0.0, 0.5, 1.0, 2.0, 4.0)
_HARMS_BY = (By.BASELINE_RISK, By.BENEFIT, By.SCORE, By.COVARIATE)
_CONTROLS_BY = (By.BENEFIT, By.RULE)


def with_further(
    findings: Findings,
    fit: Fit,
    cohort: Cohort,
    rule: TreatmentRule | None,
    level: float,
    target: Target,
) -> Findings:
    """With the effects on the further outcomes, and what the negative controls show."""
    table = findings.estimates | _effects(fit, cohort, findings, rule, level, target)
    table = _resting_on_the_harms(table | _calibrated(fit, table, level), cohort)
    return replace(findings, estimates=table, failed_controls=failed_controls(fit, table))


def failed_controls(fit: Fit, table: Estimates) -> list[int]:
    """The numbers of the negative controls that show an effect, allowing for how many there are."""
    keys = [
        tau_of(pair).but(outcome=k) for k in _controls(fit) for pair in fit.study.treatment.pairs
    ]
    shown = zip(keys, reject_together([table[key] for key in keys]), strict=True)
    return sorted({key.outcome for key, shows_an_effect in shown if shows_an_effect})


def _controls(fit: Fit) -> dict[int, Fit]:
    """The negative controls, by their numbers."""
    return {k: own for k, own in enumerate(fit.further, 1) if k > len(fit.harms)}


def _effects(
    fit: Fit,
    cohort: Cohort,
    findings: Findings,
    rule: TreatmentRule | None,
    level: float,
    target: Target,
) -> Estimates:
    """On each further outcome: overall, and in the groups that the main outcome's table has."""
    assert findings.measure is not None
    tables, groups = [], {p: _groups(findings, p, rule, cohort) for p in fit.study.treatment.pairs}
    for number, own in enumerate(fit.further, 1):
        measure, parts = measure_beside(own, findings.measure), list[Mapping[Estimand, Answer]]()
        (overall,), by_row = target.scores(own, [measure]), target.by_row(own, measure)
        wanted = _CONTROLS_BY if number in _controls(fit) else _HARMS_BY
        for pair, each in groups.items():
            tau, difference = tau_of(pair), tau_of(pair).but(measure=measure)
            parts.append({tau: Answer.of(relative.overall(own.stacks.comparison(pair), level))})
            parts.append(absolute.difference(overall.of_arms(pair), difference, level))
            parts += (
                absolute.by_group(by_row.of_arms(pair), difference, members, level)
                for members in each
                if next(iter(members)).by in wanted
            )
        rows = cohort_of(cohort, number)
        own_findings = replace(
            findings, estimates=Estimates.joined(parts), measure=measure, measures=[]
        )
        counted = with_fewest(own_findings, rows, by_row.weight[rows.observed] > 0)
        tables.append({key.but(outcome=number): each for key, each in counted.estimates.items()})
    return Estimates.joined(tables)


def _groups(
    findings: Findings, pair: Pair, rule: TreatmentRule | None, cohort: Cohort
) -> list[Members]:
    main = tau_of(pair).but(measure=findings.measure)
    members = {
        key.group: answer.members
        for key, answer in findings.estimates.items()
        if key.group and answer.members is not None and key.but(group=None) == main
    }
    if rule is not None and rule.is_selective:
        is_picked = rule.arms(cohort.population.X) == pair.arm
        members |= members_of(Group(By.RULE, arm=pair.arm), 1 * is_picked, ["not picked", "picked"])
    return [dict(part) for _, part in groupby(members.items(), lambda item: item[0].whole)]


def net_effects(
    fit: Fit, settings: Settings, main: Measure, level: float, target: Target
) -> Estimates:
    """The overall effect net of the harms, and again under other weights. It needs `better`."""
    if not (fit.harms and settings.better):
        return Estimates()
    sign = SIGNS[settings.better] * main.sign
    tables: list[Estimates] = []
    for factor in FACTORS:
        scores = net_scores(
            fit, main, sign, [factor * weight for weight in settings.harm_weights], target
        )
        groups = [Group(By.HARM_WEIGHT).at(f"{factor:g}"), *([None] if factor == 1 else [])]
        for pair in Pair.among(len(fit.study.treatment.labels)):
            net = tau_of(pair).but(measure=main, outcome=NET)
            tables += (
                absolute.difference(scores.of_arms(pair), net.but(group=g), level) for g in groups
            )
    return Estimates.joined(tables)


def shares_by_weight(
    forest: ModelForest, settings: Settings, found: TreatmentRule, target: Target
) -> list[list[float]]:
    """For each of `FACTORS`, the share whom the rule gives each arm. `found` is that for 1."""

    def rule(factor: float) -> TreatmentRule:
        weights = [factor * weight for weight in settings.harm_weights]
        asked = settings.model_copy(update={"harm_weight": weights})
        return (factor != 1 and find_rule(forest, asked, found.measure, target)) or found

    return [list(rule(factor).shares.values()) for factor in FACTORS]


def _resting_on_the_harms(table: Estimates, cohort: Cohort) -> Estimates:
    """A net effect less the main one is that on the harms, and so rests on as few patients."""
    counts = [
        answer.fewest or 0
        for key, answer in table.items()
        if key.outcome > 0 and not key.group and cohort.about.further[key.outcome - 1].is_harm
    ]
    net = table.where(lambda key: key.outcome == NET)
    return table | {key: replace(answer, fewest=scarcest(counts)) for key, answer in net.items()}


def _calibrated(fit: Fit, table: Estimates, level: float) -> Estimates:
    """Each ratio without the bias that enough negative controls with a ratio show."""
    found, scale = Estimates(), fit.study.scale
    controls = {
        k: own.study.scale.sign for k, own in _controls(fit).items() if own.study.scale.is_ratio
    }
    for tau in map(tau_of, fit.study.treatment.pairs) if scale.is_ratio else ():
        answers = [(table[tau.but(outcome=k)], sign) for k, sign in controls.items()]
        ratios = [(sign * each.estimate, each.se) for each, sign in answers if each.has_interval]
        if len(ratios) >= LEAST_CONTROLS and table[tau].has_interval:
            null = EmpiricalNull.fit(*zip(*ratios, strict=True))
            found[tau.but(statistic=Statistic.CALIBRATED)] = null.calibrated(
                table[tau], scale.sign, level
            )
    return found
