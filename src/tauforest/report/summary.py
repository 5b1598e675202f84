"""The findings as they may be shown. This is summary.json."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from tauforest.analysis.disclosure import Count
from tauforest.analysis.findings import Causes, Groups, Rows
from tauforest.analysis.results import Analysed, Results
from tauforest.report import causes, counts, overlap, wording
from tauforest.report.answers import answers, refusal, why_no_absolute
from tauforest.report.model_checks import worded_checks
from tauforest.report.reading import effective_sizes
from tauforest.tables.settings import Step

QUARTERS = ["Lowest quarter", "Second quarter", "Third quarter", "Highest quarter"]


def summarise(results: Results) -> dict[str, Any]:
    """The content of summary.json, with a `Count` wherever a count may be hidden.

    Effects are values of tau, except under `named_effect` and on the absolute scale.
    """
    cohort, findings, rules = results.cohort, results.findings, results.disclosure
    about, scale, used = cohort.about, findings.scale, counts.used(cohort)
    summary: dict[str, Any] = {
        "n_used": used.all,
        "average_effect": {**findings.average, "estimand": findings.estimand},
        "heterogeneity_p_value": findings.heterogeneity_p_value,
        "n_rows": counts.in_the_file(cohort, rules).all,
        "treated": {"label": about.treated, "n": used.treated},
        "control": {"label": about.control, "n": used.control},
        "left_out": {
            reason: {"treated": n.treated, "control": n.control, "unknown": n.unknown}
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
        "headline": list(answers(results).values()),
        "warnings": cautions(results),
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
    """Strict JSON. What could not be estimated is null, and so is a hidden count."""
    return json.dumps(_plain(summary), indent=1, allow_nan=False) + "\n"


def cautions(results: Results) -> list[str]:
    """What qualifies the answers: competing causes, a lack of overlap, and failed checks."""
    warnings, n = overlap.overlap_warnings(results), results.supported.size
    warnings = [*causes.direction_warning(results), *causes.cause_warnings(results), *warnings]
    if results.supported.sum() < n / 2:
        warnings.append(
            "Most patients have no counterparts in the other arm, so look for a covariate that was "
            "recorded after treatment began."
        )
    return warnings + [check["verdict"] for check in worded_checks(results) if check["concern"]]


def settings_in_use(of: Analysed) -> dict[str, Any]:
    """With the names of files, and not their paths."""
    labels = {"labels": Path(of.settings.labels).name} if of.settings.labels else {}
    # A validation grows no trees, and takes the model's seed.
    in_use = of.settings.in_use() if isinstance(of, Results) else of.settings.read_by(Step.REPORT)
    return in_use | {"file": of.cohort.about.file_name} | labels


def _competing_events(results: Results) -> dict[str, Any]:
    about, found = results.cohort.about, results.findings.causes or Causes({}, {}, {})
    sizes = counts.competing_events(results.cohort, results.disclosure)
    return {
        "n": {value: {"treated": n.treated, "control": n.control} for value, n in sizes.items()},
        "censored_values": about.censored,
        "effects": found.effects,
        "named_effects": {k: wording.on_scale(e, results.scale) for k, e in found.effects.items()},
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
    effects = results.findings.quarters[:: results.scale.sign]
    quarter = np.repeat(QUARTERS, [effect["n"] for effect in effects])
    tally = results.disclosure.tally(quarter, arms=np.zeros(quarter.size))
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
        "rule": rule and asdict(rule) | {"share_treated": round(rule.share_treated, 2)},
        "sensitivity": findings.sensitivity,
        "incidence_curves"
        if results.cohort.about.competing
        else "survival_curves": findings.curves,
    }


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
