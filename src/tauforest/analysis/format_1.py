"""The findings of a folder from release 0.1, which kept them in summary.json alone."""

import math
import re
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tauforest.analysis import describe, paths
from tauforest.analysis.calibration import calibration
from tauforest.analysis.findings import Support
from tauforest.analysis.forests import load_forest
from tauforest.analysis.format_2 import Stored
from tauforest.analysis.nuisances import Nuisances
from tauforest.estimates.rounding import cut_text
from tauforest.estimates.table import Answer
from tauforest.families.registry import get_family
from tauforest.inference.wald import equality_test
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

_NUMBER = re.compile(r"-?\d[\d.]*(?:e[+-]\d+)?")


def as_format_2(
    folder: Path, summary: Stored, cohort: Cohort, settings: Settings, nuisances: Nuisances
) -> Stored:
    """The estimates as they were stored, laid out as the next release's findings.json was."""
    absolute = {} if cohort.about.has_competing_events else summary["absolute_effects"]
    chosen_by = "user" if settings.subgroups else "strength"  # or all, if they were few
    chosen_by = "forest" if summary["subgroups"]["picked_by_the_data"] else chosen_by
    support = asdict(Support.of(load_forest(folder / paths.MODEL).overlap_))
    kept = ("scale", "heterogeneity_p_value", "e_value", "importance", "diagnostics")
    comparison = {name: summary[name] for name in kept} | {
        "labels": {},
        "average": summary["average_effect"],
        "estimand": summary["average_effect"]["estimand"],
        "crude": summary["crude_effect"],
        "why_no_heterogeneity_test": None,
        "absolute": absolute,
        "why_no_absolute": summary.get("no_absolute_effects"),
        "measure": list(absolute)[(len(absolute) - 1) // 2] if absolute else None,
        "support": support | {"effect": summary["overlap"]["effect"]},
        "quarters": list(summary["benefit_groups"].values())[:: summary["scale"]["sign"]],
        "subgroups": {
            name: _subgroups(rows, describe.is_continuous(cohort.X[name]))
            | {"chosen_by": chosen_by}
            for name, rows in summary["subgroups"]["effects"].items()
        },
        "checks": _checks(summary["model_checks"], cohort, settings, nuisances),
    }
    return {"comparisons": [comparison]}


def _subgroups(effects: Stored, is_continuous: bool) -> Stored:
    """The cut points were stored in labels such as "over 53, up to 73"."""
    cuts = []
    if is_continuous:
        cuts = sorted({float(text) for label in effects for text in _NUMBER.findall(label)})
        in_full = partial(_NUMBER.sub, lambda number: cut_text(float(number[0])))
        effects = {in_full(label): effect for label, effect in effects.items()}
    known = np.reshape([(e["estimate"], e["se"]) for e in effects.values() if e["se"]], (-1, 2))
    test = Answer.of_test(partial(equality_test, known[:, 0], known[:, 1], math.inf))
    return {"effects": effects, "cuts": cuts, "p_value": test.p_value}


def _checks(
    stored: list[Stored], cohort: Cohort, settings: Settings, nuisances: Nuisances
) -> Stored:
    checks: Stored = {}
    for check in stored:
        effects = check.get("effects", {})
        match check["name"]:
            case "calibration":  # its numbers were stored in a sentence, and need no fit
                family = get_family(settings.family, settings.link)
                again = calibration(cohort, family, nuisances, None)
                checks["calibration"] = vars(again) | {"points": [p.row() for p in again.points]}
            case "proportional-hazards":
                periods = [_period(label, effect) for label, effect in effects.items()]
                checks["hazards"] = {"periods": periods, "p_value": check["p_value"]}
            case "thresholds":
                levels = {label.removeprefix("above "): e for label, e in effects.items()}
                checks["thresholds"] = {"effects": levels}
            case "weibull-shape":
                right_censored = "time" in cohort.used and "cutoff" not in cohort.used
                checks["shape"] = dict(zip(("rigid", "flexible"), effects.values(), strict=True))
                checks["shape"]["flexible_family"] = "cox" if right_censored else "transformation"
    return checks


def _period(label: str, effect: Any) -> Stored:
    """From "79 to 260 days" or "after 651 days"."""
    times = [float(text) for text in _NUMBER.findall(label)]
    stop = math.inf if label.startswith("after") else times[1]
    return {"start": times[0], "stop": stop, "effect": effect}
