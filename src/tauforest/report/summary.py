"""The findings as they may be shown. summary.json, the page and the figures all draw on this."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np

from tauforest.analysis.disclosure import Count
from tauforest.analysis.findings import LEVEL
from tauforest.analysis.results import Results
from tauforest.report import counts, overlap, wording
from tauforest.report.model_checks import worded_checks
from tauforest.report.reading import effective_sizes

QUARTERS = ["Lowest quarter", "Second quarter", "Third quarter", "Highest quarter"]
COMPETING_EVENTS = (
    "the event column holds competing events, and survival that takes them for censoring would "
    "overstate the risk of the event"
)


def summarise(results: Results) -> dict[str, Any]:
    """The content of summary.json, with a `Count` wherever a count may be hidden.

    Effects are values of tau, except under `named_effect` and `absolute_effects`.
    """
    cohort, findings, rules = results.cohort, results.findings, results.disclosure
    about, scale, used = cohort.about, findings.scale, counts.used(cohort)
    checks = worded_checks(results)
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
        "absolute_effects": findings.absolute,
        "e_value": findings.e_value,
        "overlap": _overlap(results),
        "benefit_groups": _quarters(results),
        "importance": findings.importance,
        "subgroups": {
            "picked_by_the_data": findings.subgroups_picked_by_the_data,
            "effects": {name: _subgroups(results, name) for name in findings.subgroups},
        },
        "model_checks": checks,
        "diagnostics": {  # those that end in "_effects" count patients, and the others count fits
            name: rules.rough(n) if name.endswith("_effects") else n
            for name, n in findings.diagnostics.items()
        },
        "settings": results.settings.in_use() | {"file": about.file_name},
        "headline": _headline(results),
        "warnings": _overlap_warnings(results) + [c["verdict"] for c in checks if c["concern"]],
    }
    if cohort.weights is not None:
        summary["effective_sample_size"] = effective_sizes(cohort)
    if findings.why_no_heterogeneity_test:
        summary["no_heterogeneity_test"] = refusal(findings.why_no_heterogeneity_test, results)
    if about.has_competing_events:
        summary["no_absolute_effects"] = COMPETING_EVENTS
    elif findings.why_no_absolute:
        summary["no_absolute_effects"] = refusal(findings.why_no_absolute, results)
    return summary


def summary_json(summary: dict[str, Any]) -> str:
    """Strict JSON. What could not be estimated is null, and so is a hidden count."""
    return json.dumps(_plain(summary), indent=1, allow_nan=False) + "\n"


def refusal(message: str, results: Results) -> str:
    """An estimator's reason for giving no answer, ready to end a sentence."""
    return results.disclosure.sentence(message).rstrip(".")


def _overlap(results: Results) -> dict[str, Any]:
    effect, n = results.findings.support.effect, counts.supported(results)
    return {
        "n_supported": n,
        "findings": overlap.gap_sentences(results),
        "population": overlap.population(results),
        "effect": effect and {**effect, "n": n},
    }


def _overlap_warnings(results: Results) -> list[str]:
    sentences = overlap.gap_sentences(results)
    if len(sentences) > 3:
        sentences[3:] = ["The report lists more such gaps."]
    return [" ".join([*sentences, overlap.population(results)])] if sentences else []


def _quarters(results: Results) -> dict[str, Any]:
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
    return {
        label: {**effect, "n": tally(groups == label)}
        for label, effect in results.findings.subgroups[name].effects.items()
    }


def _headline(results: Results) -> list[str]:
    lines, n = [_overall_sentences(results)], results.supported.size
    if results.supported.sum() < n / 2:
        lines.append(
            f"Only {counts.supported(results)} of the {n:,} patients have counterparts in the "
            "other arm, so look for a covariate that was recorded after treatment began."
        )
    p = results.findings.heterogeneity_p_value
    if p is None:
        why = refusal(results.findings.why_no_heterogeneity_test or "", results)
        lines.append(f"Whether the effect differs between patients could not be tested: {why}.")
    elif p < LEVEL:
        lines.append(
            f"There is evidence that the effect differs between patients ({wording.p_value(p)})."
        )
    else:
        lines.append(
            "There is no clear evidence that the effect differs between patients "
            f"({wording.p_value(p)}), so the overall effect is the best guide for each of them."
        )
    return lines


def _overall_sentences(results: Results) -> str:
    about, effect, scale = results.cohort.about, results.findings.average, results.scale
    shown = wording.with_interval(effect, scale)
    if effect["penalised"]:
        meaning = "The data set no limit to it, as when an arm has no events: its size means little"
    elif not wording.has_interval(effect):
        meaning = f"{wording.NO_INTERVAL}, so even the direction is uncertain"
    elif effect["lower"] > 0 or effect["upper"] < 0:
        meaning = (
            f"On average {wording.shifted(about, effect['estimate'] > 0)} with {about.treated}"
        )
        if results.settings.propensity is None:
            meaning += ", provided that no confounder is missing"
    else:
        meaning = "The interval is compatible with no effect, so the direction is uncertain"
    if wording.has_interval(effect):
        shown = shown.replace(" (", " (95% interval ")
    return (
        f"{about.treated} versus {about.control}: the adjusted {scale.name} is {shown}. {meaning}."
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Count):
        return value.value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
