"""The findings as they may be shown, nested by topic. This is summary.json."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from tauforest.analysis import counts
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.asking import WITH_OVERLAP
from tauforest.analysis.disclosure import Count
from tauforest.analysis.findings import Rows, rows_of
from tauforest.analysis.labels import names_of
from tauforest.analysis.results import Results
from tauforest.decisions.rule import uniform_policies
from tauforest.estimates import views
from tauforest.estimates.estimand import By, Contrast, Estimand, Group, Statistic
from tauforest.estimates.table import Answer
from tauforest.families.scales import EffectScale
from tauforest.inputs.treatment import Pair
from tauforest.report import advice, dose, outcome, overlap, withheld
from tauforest.report.answers import is_ranked, refusal, why_no_absolute
from tauforest.report.by_arm import Own
from tauforest.report.headline import cautions, headline
from tauforest.report.model_checks import worded_checks
from tauforest.report.reading import effective_sizes
from tauforest.report.terms import Kind, kind_of
from tauforest.tables.conditions import without_values
from tauforest.tables.settings import Step

QUARTERS = ["Lowest quarter", "Second quarter", "Third quarter", "Highest quarter"]
_LIMITS = ("estimate", "se", "lower", "upper")
_NOT_SHOWN = ("n_", "events_", "interaction_", "df")  # columns that would give counts away


def summarise(results: Results) -> dict[str, Any]:
    """The content of summary.json, with a `Count` wherever a count may be hidden.

    Effects are values of tau, except under `named_effect` and on the absolute scale.
    """
    results = results.shown
    cohort, rules, findings = results.cohort, results.disclosure, results.findings
    summary: dict[str, Any] = {
        "n_used": counts.used(cohort).all,
        "n_rows": counts.in_the_file(cohort, rules).all,
        **_side("control", 0, results),
        "left_out": {
            reason: counts.by_key(n, cohort, with_unknown=True)
            for reason, n in counts.left_out(cohort, rules).items()
        },
        "observational": results.settings.propensity is None,
        "scale": asdict(findings.scale),
        "measure": findings.measure and findings.measure.name,
        "rule": _rule(results),
        "settings": settings_in_use(results),
        "headline": headline(results),
        "warnings": cautions(results),
    }
    if parts := withheld.parts(results):
        summary["withheld"] = parts
    if cohort.weights is not None:
        summary["effective_sample_size"] = effective_sizes(cohort)
    summary |= by_comparison(results, _of_one_comparison)
    further = {Kind.SEVERAL_ARMS: _of_several_arms, Kind.DOSE: _dose}.get(kind_of(results))
    return summary | (further(results) if further else {})


def by_comparison(of: Own, part_of: Callable[[Own], dict[str, Any]]) -> dict[str, Any]:
    """The one comparison's keys, or those of several under `comparisons` and their labels."""
    labels = of.cohort.about.arm_labels
    parts = {labels[own.arm]: part_of(own) for own in of.comparisons if own.in_view}
    return {"comparisons": parts} if parts else part_of(of)


def summary_json(summary: dict[str, Any]) -> str:
    """Strict JSON. What could not be estimated is null, and so is what is withheld."""
    return json.dumps(_plain(summary), indent=1, allow_nan=False) + "\n"


def settings_in_use(of: Analysed) -> dict[str, Any]:
    """With the names of files, and not their paths; and without values that point to a patient."""
    labels = {"labels": Path(of.settings.labels).name} if of.settings.labels else {}
    # A validation grows no trees, and takes the model's seed.
    settings = without_values(of.settings, of.cohort.about.private_conditions)
    in_use = settings.in_use() if isinstance(of, Results) else settings.read_by(Step.REPORT)
    return in_use | {"file": of.cohort.about.file_name} | labels


def effect(answer: Answer) -> dict[str, Any]:
    """An answer's numbers."""
    return answer.row(*_LIMITS, "p_value", "penalised")


def quarters(results: Results) -> dict[str, tuple[Answer, Count]]:
    """tau and the rows, from the lowest predicted value on the named scale to the highest."""
    groups = results.table.by_group(results.tau, Group(By.PREDICTED_EFFECT, arm=results.arm))
    if not (effects := list(groups.values())[:: results.scale.sign]):
        return {}
    quarter = np.repeat(QUARTERS, [effect.n or 0 for effect in effects])
    rules = replace(results.disclosure, patients=None)  # it is not known whose rows these are
    tally = rules.tally(quarter, arms=np.zeros(quarter.size))
    return {
        name: (own, tally(quarter == name)) for name, own in zip(QUARTERS, effects, strict=True)
    }


def _side(name: str, arm: int, of: Analysed) -> dict[str, Any]:
    label, size = of.treated if arm else of.cohort.about.control, counts.used(of.cohort).arms[arm]
    return {name: {"label": label, "n": size}} if counts.keys(of.cohort) else {}


def _of_one_comparison(own: Results) -> dict[str, Any]:
    findings, about, rules, table = own.findings, own.cohort.about, own.disclosure, own.table
    test, among, n_supported = (
        own.relative(Statistic.HETEROGENEITY_TEST),
        table.get(own.tau.but(group=WITH_OVERLAP)),
        counts.supported(own),
    )
    summary: dict[str, Any] = {
        **_side("treated", own.arm, own),
        "average_effect": effect(own.average) | {"estimand": own.facts.estimand},
        "heterogeneity_p_value": test.p_value,
        "named_effect": {"name": findings.scale.name, **_named(own.average, findings.scale)},
        "crude_effect": effect(own.relative(Statistic.CRUDE)),
        "absolute_effects": {
            m.name: _difference(own, own.difference.but(measure=m)) for m in findings.measures
        },
        "e_value": own.facts.e_value,
        "overlap": {
            "n_supported": n_supported,
            "findings": overlap.gap_sentences(own),
            "population": overlap.population(own),
            "effect": among and effect(among) | {"n": n_supported},
        },
        "benefit_groups": {
            name: effect(tau) | {"n": n} for name, (tau, n) in quarters(own).items()
        },
        "importance": own.facts.importance,
        "subgroups": _subgroups(own),
        "model_checks": worded_checks(own),
        "diagnostics": {  # those that end in "_effects" count patients, and the others count fits
            name: rules.rough(n) if name.endswith("_effects") else n
            for name, n in findings.diagnostics.items()
        },
        "risk_groups": _risk_groups(own),
        "ranking": _ranking(own) if is_ranked(own) else None,
        "sensitivity": own.facts.sensitivity,
        f"{outcome.curve_terms(own).name}_curves": rows_of(
            views.curves(table, own.tau, findings.curve)
        )
        if findings.curve
        else {},
    }
    if findings.pooling:
        summary["imputations"] = {
            "n": about.n_imputations,
            "fmi": own.average.fmi,
            "imputed": {name: rules.rough(n) for name, n in about.imputed.items()},
            **asdict(findings.pooling),
            "search_value": _rule_value(own),
        }
    if about.competing:
        summary["competing_events"] = _competing_events(own)
    if test.reason:
        summary["no_heterogeneity_test"] = refusal(test.reason, own)
    if why := why_no_absolute(own):
        summary["no_absolute_effects"] = why
    return summary


def _named(tau: Answer, scale: EffectScale) -> dict[str, float]:
    ratio = views.as_ratio(tau, scale)
    return {"estimate": ratio.estimate, "lower": ratio.lower, "upper": ratio.upper}


def _without_counts(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if not key.startswith(_NOT_SHOWN)}


def _difference(of: Analysed, estimand: Estimand) -> dict[str, Any]:
    return _without_counts(views.difference_row(of.table, estimand))


def _differences(of: Analysed, groups: Group) -> Rows:
    keys = of.table.by_group(of.difference, groups) if of.findings.measure else {}
    return {group.level: _difference(of, of.difference.but(group=group)) for group in keys}


def _tests(own: Results, groups: Group) -> dict[str, float | None]:
    relative, absolute = (
        own.table.answer(e.test_across(groups)) for e in (own.tau, own.difference)
    )
    return {
        "p_value": relative.p_value,
        "absolute_p_value": absolute.p_value if own.absolute else None,
    }


def _subgroups(own: Results) -> dict[str, Any]:
    chosen = own.findings.subgroups
    groups = {name: Group(By.COVARIATE, name) for name in chosen}

    def effects(name: str) -> dict[str, Any]:
        taus = own.table.by_group(own.tau, groups[name])
        sizes = counts.subgroup_sizes(own, name, {g.level: tau.n or 0 for g, tau in taus.items()})
        return {g.level: effect(tau) | {"n": sizes[g.level]} for g, tau in taus.items()}

    return {
        "picked_by_the_data": any(how.chosen_by == "forest" for how in chosen.values()),
        "effects": {name: effects(name) for name in chosen},
        "absolute": {name: _differences(own, groups[name]) for name in chosen},
        "interaction_p_values": {name: _tests(own, groups[name]) for name in chosen},
    }


def _risk_groups(own: Results) -> dict[str, Any] | None:
    if not own.table.by_group(own.tau, groups := Group(By.BASELINE_RISK)):
        return None
    rows = rows_of(views.risk_groups(own.table, own.difference, own.findings.scale))
    return {"groups": {k: _without_counts(row) for k, row in rows.items()}, **_tests(own, groups)}


def _ranking(own: Results) -> dict[str, Any]:
    summaries = Statistic.AUTOC, Statistic.QINI, Statistic.CALIBRATION_SLOPE
    excess, predicted = (
        own.difference.but(statistic=s) for s in (Statistic.EXCESS, Statistic.PREDICTED)
    )
    curve = own.table.by_group(excess, Group(By.SHARE_RANKED_FIRST, arm=own.arm))
    means = own.table.by_group(predicted, groups := Group(By.RANKING, arm=own.arm))
    rows = _differences(own, groups)
    return {kind.value: effect(own.summed_up(kind)) for kind in summaries} | {
        "curve": {group.level: point.row(*_LIMITS) for group, point in curve.items()},
        "groups": {
            g.level: {"predicted": mean.estimate} | rows[g.level] for g, mean in means.items()
        },
    }


def _rule_value(of: Analysed) -> Rows:
    if (value := advice.rule_value(of)) is None:
        return {}
    leads = {
        row: advice.lead_over(k, of) for row, k in uniform_policies(of.cohort.given.labels).items()
    }
    answers = {"rule": value} | {row: of.table[lead.sides[1]] for row, lead in leads.items()}
    answers |= {f"rule - {row}": of.table[lead] for row, lead in leads.items()}
    return {row: answer.row(*_LIMITS) for row, answer in answers.items()}


def _rule(of: Analysed) -> dict[str, Any] | None:
    if (rule := of.findings.rule) is None:
        return None
    shares = dict(zip(of.cohort.about.arm_labels, (round(s, 2) for s in rule.shares), strict=False))
    return {
        "sentences": rule.sentences,
        "is_selective": rule.is_selective,
        "share_treated": round(sum(rule.shares[1:]), 2),
        "value": rule.value,
        "tree_value": _rule_value(of),
        **({"shares": shares} if shares else {}),
    }


def _competing_events(own: Results) -> dict[str, Any]:
    names, table = names_of(own.cohort), own.table
    everything = tuple(range(len(names.outcomes)))
    each = {names.outcomes[k]: (k,) for k in everything[1:]}
    taus = {name: own.tau.but(causes=causes) for name, causes in each.items()}
    sums = {views.ALL_COMPETING: everything[1:], views.ANY_EVENT: everything}
    has_sums = each and own.difference.but(causes=everything) in table
    differences = {
        n: own.difference.but(causes=c) for n, c in (each | sums if has_sums else each).items()
    }
    tests = {name: tau.test_across(Group(By.PERIOD)) for name, tau in taus.items()}
    sizes = counts.competing_events(own.cohort, own.disclosure)
    return {
        "n": {value: counts.by_key(n, own.cohort) for value, n in sizes.items()},
        "censored_values": own.cohort.about.censored,
        "effects": {name: effect(table[tau]) for name, tau in taus.items()},
        "named_effects": {
            name: _named(table[tau], own.findings.scale) for name, tau in taus.items()
        },
        "absolute_effects": {
            n: _difference(own, d) for n, d in differences.items() if d.measure and d in table
        },
        "proportional_hazards_p_values": {
            n: table[t].p_value for n, t in tests.items() if t in table
        },
    }


def _of_several_arms(results: Results) -> dict[str, Any]:
    labels, table, first, pairs = (
        results.cohort.about.arm_labels,
        results.table,
        results.comparisons[0],
        [],
    )
    for pair in (pair for pair in Pair.among(len(labels)) if pair.versus):
        tau, difference = (
            e.but(contrast=Contrast.of_pair(pair)) for e in (first.tau, first.difference)
        )
        pairs.append(
            {
                "arm": labels[pair.arm],
                "versus": labels[pair.versus],
                "average_effect": effect(table[tau]),
                "named_effect": _named(table[tau], results.scale),
                "absolute_effect": first.absolute and _difference(results, difference),
            }
        )
    tests = {
        "joint_p_value": Statistic.JOINT_TEST,
        "heterogeneity_p_value": Statistic.HETEROGENEITY_TEST,
    }
    p_values = {
        key: table[results.all_arms.but(statistic=kind)].p_value for key, kind in tests.items()
    }
    return p_values | {"pairs": pairs}


def _dose(results: Results) -> dict[str, Any]:
    doses = results.findings.doses
    assert doses is not None  # every study of a dose has them
    column, scale, curve = results.cohort.about.roles["dose"], results.scale, dose.curve(results)
    part = {
        "column": column,
        "unit": results.labels.units.get(column),
        "step": doses.step,
        "effect_per_step": {"name": scale.name, **_named(results.average, scale)},
        "low": doses.low,
        "high": doses.high,
        "linearity_p_value": results.relative(Statistic.LINEARITY_TEST).p_value,
        "unexplained": results.findings.support.unexplained,
        "curve": {p.dose: p.outcome.row(*_LIMITS) | {"supported": p.within_reach} for p in curve},
        "differences": {
            p.dose: p.difference.row(*_LIMITS, "p_value") | {"supported": p.within_reach}
            for p in curve
            if p.difference
        },
    }
    return {"dose": part}


def _plain(value: Any) -> Any:
    if isinstance(value, Count):
        return value.value
    if isinstance(value, Answer):
        return _plain(effect(value))
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
