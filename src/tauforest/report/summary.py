"""The findings as they may be shown. This is summary.json."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from tauforest.analysis.disclosure import Count
from tauforest.analysis.findings import Causes, Groups, Rows, Rule
from tauforest.analysis.results import Analysed, Results
from tauforest.analysis.withholding import shown
from tauforest.report import counts, overlap, wording
from tauforest.report.answers import refusal, why_no_absolute
from tauforest.report.dose import along
from tauforest.report.headline import cautions, headline
from tauforest.report.model_checks import worded_checks
from tauforest.report.reading import effective_sizes
from tauforest.report.several_arms import among
from tauforest.tables.conditions import without_values
from tauforest.tables.settings import Step

QUARTERS = ["Lowest quarter", "Second quarter", "Third quarter", "Highest quarter"]
#: With several arms these keys stand once, and the others under each of `comparisons`.
_OF_ALL_ARMS = {"n_used", "n_rows", "control", "left_out", "observational", "scale", "measure"}
_OF_ALL_ARMS |= {"rule", "effective_sample_size", "settings", "headline", "warnings", "withheld"}


def summarise(results: Results) -> dict[str, Any]:
    """The content of summary.json, with a `Count` wherever a count may be hidden.

    Effects are values of tau, except under `named_effect` and on the absolute scale.
    """
    results = shown(results)
    words = {"headline": headline(results), "warnings": cautions(results)}
    words |= {"withheld": results.withheld} if results.withheld else {}
    each = [_of_one_comparison(own, words) for own in results.comparisons]
    if results.all_findings.arms:
        return _of_several_arms(results, each)
    return _of_a_dose(results, each[0]) if results.all_findings.dose else each[0]


def _of_several_arms(results: Results, each: list[dict[str, Any]]) -> dict[str, Any]:
    labels, found = results.cohort.about.arm_labels, among(results)
    pairs = [
        {
            "arm": labels[pair.arm],
            "versus": labels[pair.versus],
            "average_effect": pair.effect,
            "named_effect": wording.on_scale(pair.effect, results.scale),
            "absolute_effect": pair.absolute and _without_counts({"": pair.absolute})[""],
        }
        for pair in found.pairs
    ]
    return {
        **{key: value for key, value in each[0].items() if key in _OF_ALL_ARMS},
        "joint_p_value": found.joint.p_value,
        "heterogeneity_p_value": found.heterogeneity.p_value,
        "comparisons": {
            label: {key: value for key, value in own.items() if key not in _OF_ALL_ARMS}
            for label, own in zip(labels[1:], each, strict=True)
        },
        "pairs": pairs,
    }


def _of_a_dose(results: Results, summary: dict[str, Any]) -> dict[str, Any]:
    doses, column, scale = along(results), results.cohort.about.roles["dose"], results.scale
    dose = {
        "column": column,
        "unit": results.labels.units.get(column),
        "step": doses.step,
        "effect_per_step": {
            "name": scale.name,
            **wording.on_scale(results.findings.average, scale),
        },
        "low": doses.low,
        "high": doses.high,
        "linearity_p_value": doses.linearity.p_value,
        "unexplained": results.support.unexplained,
        "curve": doses.curve,
        "differences": doses.differences,
    }
    return {key: summary[key] for key in summary if key not in ("treated", "control")} | {
        "dose": dose
    }


def _of_one_comparison(results: Results, words: dict[str, list[str]]) -> dict[str, Any]:
    cohort, findings, rules = results.cohort, results.findings, results.disclosure
    about, scale, used = cohort.about, findings.scale, counts.used(cohort)
    summary: dict[str, Any] = {
        "n_used": used.all,
        "average_effect": {**findings.average, "estimand": findings.estimand},
        "heterogeneity_p_value": findings.heterogeneity_p_value,
        "n_rows": counts.in_the_file(cohort, rules).all,
        "treated": {"label": about.treated, "n": used.arms[cohort.arm or 1]},
        "control": {"label": about.control, "n": used.arms[0]},
        "left_out": {
            reason: counts.by_key(n, cohort)
            | ({"unknown": n.unknown} if cohort.dose is None else {})
            for reason, n in counts.left_out(cohort, rules).items()
        },
        "observational": results.settings.propensity is None,
        "scale": asdict(scale),
        "named_effect": {"name": scale.name, **wording.on_scale(findings.average, scale)},
        "crude_effect": findings.crude,
        "absolute_effects": _without_counts(findings.absolute),
        "e_value": findings.e_value,
        "overlap": _overlap(results),
        "benefit_groups": quarters(results),
        "importance": findings.importance,
        "subgroups": {
            "picked_by_the_data": any(g.chosen_by == "forest" for g in findings.subgroups.values()),
            "effects": {name: _subgroups(results, name) for name in findings.subgroups},
            "absolute": {
                name: _without_counts(g.absolute) for name, g in findings.subgroups.items()
            },
            "interaction_p_values": {name: _tests(g) for name, g in findings.subgroups.items()},
        },
        "model_checks": worded_checks(results),
        "diagnostics": {  # those that end in "_effects" count patients, and the others count fits
            name: rules.rough(n) if name.endswith("_effects") else n
            for name, n in findings.diagnostics.items()
        },
        "settings": settings_in_use(results),
        **words,
    }
    if findings.pooling:
        summary["imputations"] = {
            "n": about.n_imputations,
            "fmi": findings.average["fmi"],
            "imputed": {name: rules.rough(n) for name, n in about.imputed.items()},
            **asdict(findings.pooling),
        }
    if about.competing:
        summary["competing_events"] = _competing_events(results)
    if cohort.weights is not None:
        summary["effective_sample_size"] = effective_sizes(cohort)
    if findings.why_no_heterogeneity_test:
        summary["no_heterogeneity_test"] = refusal(findings.why_no_heterogeneity_test, results)
    if why := why_no_absolute(results):
        summary["no_absolute_effects"] = why
    return summary | _decisions(results)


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


def _competing_events(results: Results) -> dict[str, Any]:
    about, found = results.cohort.about, results.findings.causes or Causes({}, {}, {})
    sizes = counts.competing_events(results.cohort, results.disclosure)
    return {
        "n": {value: counts.by_key(n, results.cohort) for value, n in sizes.items()},
        "censored_values": about.censored,
        "effects": found.effects,
        "named_effects": {
            k: wording.on_scale(e, results.shared.scale) for k, e in found.effects.items()
        },
        "absolute_effects": _without_counts(found.absolute),
        "proportional_hazards_p_values": {k: own.p_value for k, own in found.hazards.items()},
    }


def _overlap(results: Results) -> dict[str, Any]:
    effect, n = results.findings.support.effect, counts.supported(results)
    return {
        "n_supported": n,
        "findings": overlap.gap_sentences(results),
        "population": overlap.population(results),
        "effect": effect and {**effect, "n": n},
    }


def quarters(results: Results) -> dict[str, Any]:
    """From the lowest predicted value on the named scale to the highest."""
    if not (effects := results.findings.quarters[:: results.scale.sign]):
        return {}
    quarter = np.repeat(QUARTERS, [effect["n"] for effect in effects])
    rules = replace(results.disclosure, patients=None)  # it is not known whose rows these are
    tally = rules.tally(quarter, arms=np.zeros(quarter.size))
    return {
        name: {**effect, "n": tally(quarter == name)}
        for name, effect in zip(QUARTERS, effects, strict=True)
    }


def _subgroups(results: Results, name: str) -> dict[str, Any]:
    groups, tally = counts.subgroups(results, name), counts.covariate_tally(results, name)
    rough = results.disclosure.rough
    return {
        label: {
            **effect,
            "n": rough(effect["n"]) if results.imputations else tally(groups == label),
        }
        for label, effect in results.findings.subgroups[name].effects.items()
    }


def _decisions(results: Results) -> dict[str, Any]:
    """The parts on the main absolute scale. Each is null if the analysis has none."""
    findings = results.findings
    risk, targeting, rule = findings.risk_groups, findings.targeting, findings.rule
    return {
        "measure": findings.measure,
        "risk_groups": risk and {"groups": _without_counts(risk.absolute), **_tests(risk)},
        "ranking": targeting and asdict(targeting) | {"groups": _without_counts(targeting.groups)},
        "rule": rule and _rule(rule, results.cohort.about.arm_labels),
        "sensitivity": findings.sensitivity,
        "incidence_curves"
        if results.cohort.about.competing
        else "survival_curves": findings.curves,
    }


def _rule(rule: Rule, labels: list[str]) -> dict[str, Any]:
    numbers = asdict(rule) | {"share_treated": round(rule.share_treated, 2)}
    del numbers["shares"]
    shares = [round(share, 2) for share in rule.shares]
    return numbers | ({"shares": dict(zip(labels, shares, strict=True))} if labels else {})


def _tests(groups: Groups) -> dict[str, float]:
    return {"p_value": groups.p_value, "absolute_p_value": groups.absolute_p_value}


def _without_counts(rows: Mapping[str, Any]) -> Rows:
    dropped = ("n_", "events_", "interaction_")
    return {
        group: {key: value for key, value in row.items() if not key.startswith(dropped)}
        for group, row in rows.items()
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Count):
        return value.value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
