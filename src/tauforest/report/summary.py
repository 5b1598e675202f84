"""The findings as they may be shown, nested by topic. This is summary.json."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict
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
from tauforest.report import advice, dose, outcome, overlap, trial, withheld
from tauforest.report.answers import is_ranked, refusal, why_no_absolute
from tauforest.report.by_arm import Own
from tauforest.report.headline import headline
from tauforest.report.limits import cautions
from tauforest.report.model_checks import worded_checks
from tauforest.report.reading import effective_sizes
from tauforest.report.sections.quarters import quarters
from tauforest.report.terms import Kind, kind_of
from tauforest.tables.conditions import without_values
from tauforest.tables.settings import Step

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
        "observational": results.settings.chance is None,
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
    parts_by_kind = {Kind.SEVERAL_ARMS: _of_several_arms, Kind.DOSE: _dose, Kind.EMULATED: _trial}
    further = parts_by_kind.get(kind_of(results))
    return summary | (further(results) if further else {})


def _trial(results: Results) -> dict[str, Any]:
    """An emulated trial's protocol. The other counts of the summary are of patient-trials."""
    protocol = trial.followed(results).emulation.trial
    patients = int(results.cohort.patients.max()) + 1
    return {"trial": asdict(protocol) | {"strategy": protocol.kind}, "n_patients": patients}


def by_comparison(results: Own, part_of: Callable[[Own], dict[str, Any]]) -> dict[str, Any]:
    """The one comparison's keys, or those of several under `comparisons` and their labels."""
    labels = results.cohort.about.arm_labels
    parts = {
        labels[comparison.arm]: part_of(comparison)
        for comparison in results.comparisons
        if comparison.in_view
    }
    return {"comparisons": parts} if parts else part_of(results)


def summary_json(summary: dict[str, Any]) -> str:
    """Strict JSON. What could not be estimated is null, and so is what is withheld."""
    return json.dumps(_plain(summary), indent=1, allow_nan=False) + "\n"


def settings_in_use(results: Analysed) -> dict[str, Any]:
    """With the names of files, and not their paths; and without values that point to a patient."""
    files = {"labels": results.settings.labels, "target": results.settings.target_file}
    # A validation grows no trees, and takes the model's seed.
    settings = without_values(results.settings, results.cohort.about.private_conditions)
    in_use = settings.in_use() if isinstance(results, Results) else settings.read_by(Step.REPORT)
    return (
        in_use
        | {"file": results.cohort.about.file_name}
        | {key: Path(file).name for key, file in files.items() if file}
    )


def effect(answer: Answer) -> dict[str, Any]:
    """An answer's numbers."""
    return answer.row(*_LIMITS, "p_value", "penalised")


def _side(name: str, arm: int, results: Analysed) -> dict[str, Any]:
    label = results.treated if arm else results.cohort.about.control
    size = counts.used(results.cohort).arms[arm]
    return {name: {"label": label, "n": size}} if counts.keys(results.cohort) else {}


def _of_one_comparison(comparison: Results) -> dict[str, Any]:
    findings = comparison.findings
    about = comparison.cohort.about
    rules = comparison.disclosure
    table = comparison.table
    test = comparison.relative(Statistic.HETEROGENEITY_TEST)
    among = table.get(comparison.tau.but(group=WITH_OVERLAP))
    n_supported = counts.supported(comparison)
    summary: dict[str, Any] = {
        **_side("treated", comparison.arm, comparison),
        "average_effect": effect(comparison.average) | {"estimand": comparison.facts.estimand},
        "heterogeneity_p_value": test.p_value,
        "who_benefits": {
            "verdict": comparison.grade.name.lower().replace("_", " "),
            "gap": comparison.gap,
        },
        "named_effect": {"name": findings.scale.name, **_named(comparison.average, findings.scale)},
        "crude_effect": effect(comparison.relative(Statistic.CRUDE)),
        "absolute_effects": {
            m.name: _difference(comparison, comparison.difference.but(measure=m))
            for m in findings.measures
        },
        "e_value": comparison.facts.e_value,
        "overlap": {
            "n_supported": n_supported,
            "findings": overlap.gap_sentences(comparison),
            "population": overlap.population(comparison),
            "effect": among and effect(among) | {"n": n_supported},
        },
        "benefit_groups": {
            name: effect(tau) | {"n": n} for name, (tau, n) in quarters(comparison).items()
        },
        "importance": comparison.facts.importance,
        "subgroups": _subgroups(comparison),
        "model_checks": worded_checks(comparison),
        "diagnostics": {  # those that end in "_effects" count patients, and the others count fits
            name: rules.rough(n) if name.endswith("_effects") else n
            for name, n in findings.diagnostics.items()
        },
        "risk_groups": _risk_groups(comparison),
        "ranking": _ranking(comparison) if is_ranked(comparison) else None,
        "sensitivity": comparison.facts.sensitivity,
        f"{outcome.curve_terms(comparison).name}_curves": rows_of(
            views.curves(table, comparison.tau, findings.curve)
        )
        if findings.curve
        else {},
    }
    if findings.pooling:
        summary["imputations"] = {
            "n": about.n_imputations,
            "fmi": comparison.average.fmi,
            "imputed": {name: rules.rough(n) for name, n in about.imputed.items()},
            **asdict(findings.pooling),
            "search_value": _rule_value(comparison),
        }
    if about.competing:
        summary["competing_events"] = _competing_events(comparison)
    if test.reason:
        summary["no_heterogeneity_test"] = refusal(test.reason, comparison)
    if why := why_no_absolute(comparison):
        summary["no_absolute_effects"] = why
    return summary


def _named(tau: Answer, scale: EffectScale) -> dict[str, float]:
    ratio = views.as_ratio(tau, scale)
    return {"estimate": ratio.estimate, "lower": ratio.lower, "upper": ratio.upper}


def _without_counts(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if not key.startswith(_NOT_SHOWN)}


def _difference(results: Analysed, estimand: Estimand) -> dict[str, Any]:
    return _without_counts(views.difference_row(results.table, estimand))


def _differences(results: Analysed, groups: Group) -> Rows:
    keys = results.table.by_group(results.difference, groups) if results.findings.measure else {}
    return {
        group.level: _difference(results, results.difference.but(group=group)) for group in keys
    }


def _tests(comparison: Results, groups: Group) -> dict[str, float | None]:
    relative, absolute = (
        comparison.table.answer(e.test_across(groups))
        for e in (comparison.tau, comparison.difference)
    )
    return {
        "p_value": relative.p_value,
        "absolute_p_value": absolute.p_value if comparison.absolute else None,
    }


def _subgroups(comparison: Results) -> dict[str, Any]:
    chosen = comparison.findings.subgroups
    groups = {name: Group(By.COVARIATE, name) for name in chosen}

    def effects(name: str) -> dict[str, Any]:
        taus = comparison.table.by_group(comparison.tau, groups[name])
        sizes = counts.subgroup_sizes(
            comparison, name, {g.level: tau.n or 0 for g, tau in taus.items()}
        )
        return {g.level: effect(tau) | {"n": sizes[g.level]} for g, tau in taus.items()}

    return {
        "picked_by_the_data": any(how.chosen_by == "forest" for how in chosen.values()),
        "effects": {name: effects(name) for name in chosen},
        "absolute": {name: _differences(comparison, groups[name]) for name in chosen},
        "interaction_p_values": {name: _tests(comparison, groups[name]) for name in chosen},
    }


def _risk_groups(comparison: Results) -> dict[str, Any] | None:
    if not comparison.table.by_group(comparison.tau, groups := Group(By.BASELINE_RISK)):
        return None
    rows = rows_of(
        views.risk_groups(comparison.table, comparison.difference, comparison.findings.scale)
    )
    return {
        "groups": {k: _without_counts(row) for k, row in rows.items()},
        **_tests(comparison, groups),
    }


def _ranking(comparison: Results) -> dict[str, Any]:
    summaries = Statistic.AUTOC, Statistic.QINI, Statistic.CALIBRATION_SLOPE
    excess, predicted = (
        comparison.difference.but(statistic=s) for s in (Statistic.EXCESS, Statistic.PREDICTED)
    )
    curve = comparison.table.by_group(excess, Group(By.SHARE_RANKED_FIRST, arm=comparison.arm))
    means = comparison.table.by_group(predicted, groups := Group(By.RANKING, arm=comparison.arm))
    rows = _differences(comparison, groups)
    return {kind.value: effect(comparison.summed_up(kind)) for kind in summaries} | {
        "curve": {group.level: point.row(*_LIMITS) for group, point in curve.items()},
        "groups": {
            g.level: {"predicted": mean.estimate} | rows[g.level] for g, mean in means.items()
        },
    }


def _rule_value(results: Analysed) -> Rows:
    if (value := advice.rule_value(results)) is None:
        return {}
    leads = {
        row: advice.lead_over(k, results)
        for row, k in uniform_policies(results.cohort.given.labels).items()
    }
    answers = {"rule": value} | {row: results.table[lead.sides[1]] for row, lead in leads.items()}
    answers |= {f"rule - {row}": results.table[lead] for row, lead in leads.items()}
    return {row: answer.row(*_LIMITS) for row, answer in answers.items()}


def _rule(results: Analysed) -> dict[str, Any] | None:
    if (rule := results.findings.rule) is None:
        return None
    shares = dict(
        zip(results.cohort.about.arm_labels, (round(s, 2) for s in rule.shares), strict=False)
    )
    return {
        "sentences": rule.sentences,
        "is_selective": rule.is_selective,
        "tried": rule.tried,
        "share_treated": round(sum(rule.shares[1:]), 2),
        "value": rule.value,
        "tree_value": _rule_value(results),
        **({"shares": shares} if shares else {}),
    }


def _competing_events(comparison: Results) -> dict[str, Any]:
    names, table = names_of(comparison.cohort), comparison.table
    everything = tuple(range(len(names.outcomes)))
    each = {names.outcomes[k]: (k,) for k in everything[1:]}
    taus = {name: comparison.tau.but(causes=causes) for name, causes in each.items()}
    sums = {views.ALL_COMPETING: everything[1:], views.ANY_EVENT: everything}
    has_sums = each and comparison.difference.but(causes=everything) in table
    differences = {
        n: comparison.difference.but(causes=c)
        for n, c in (each | sums if has_sums else each).items()
    }
    tests = {name: tau.test_across(Group(By.PERIOD)) for name, tau in taus.items()}
    sizes = counts.competing_events(comparison.cohort, comparison.disclosure)
    return {
        "n": {value: counts.by_key(n, comparison.cohort) for value, n in sizes.items()},
        "censored_values": comparison.cohort.about.censored,
        "effects": {name: effect(table[tau]) for name, tau in taus.items()},
        "named_effects": {
            name: _named(table[tau], comparison.findings.scale) for name, tau in taus.items()
        },
        "absolute_effects": {
            n: _difference(comparison, d)
            for n, d in differences.items()
            if d.measure and d in table
        },
        "proportional_hazards_p_values": {
            n: table[t].p_value for n, t in tests.items() if t in table
        },
    }


def _of_several_arms(results: Results) -> dict[str, Any]:
    labels = results.cohort.about.arm_labels
    table = results.table
    first = results.comparisons[0]
    pairs = []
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
