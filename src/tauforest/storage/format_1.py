"""The migration from format 1, which held every attribute of an estimator under its own name."""

import re
from typing import Any

import numpy as np

Plain = dict[str, Any]

_SHARED = "family n_estimators min_samples_leaf max_depth max_features random_state n_jobs"
_SETTINGS = {
    "ModelForest": f"{_SHARED} link method min_samples_arm honest test_scale ties",
    "PredMOB": f"{_SHARED} adjustment max_samples alpha stabilize trim distance marker_test",
}
_GAP = re.compile(
    r"(?P<who>All|None) of the (?P<n>[\d,]+) patients with (?P<name>.*?) "
    r"(?:(?P<side>below|above) (?P<cut>[-+.\de]+)|= (?P<level>.*)|missing) were treated\.",
    re.DOTALL,
)
_EXTREME = re.compile(r"For ([\d,]+) .* is outside ([\d.]+)% to ([\d.]+)%\.")


def migrate(description: Plain, arrays: list[np.ndarray]) -> Plain:
    """The content of `model.json` as the current format has it, with the arrays in place."""
    name, old = description["estimator"][0], _decode(description["estimator"], arrays)
    record = _forest(old) if name == "ModelForest" else _predmob(old)
    record["settings"] = {key: old[key] for key in _SETTINGS[name].split()}
    record["overlap"] = _overlap(old["overlap_"])
    record["propensity"], record["diagnostics"] = old["propensity_"], old["diagnostics_"]
    return {"estimator": name, "record": record}


def _decode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Scalars stood as they are, and all else as [kind, content]. Objects become dicts here."""
    if not isinstance(value, list):
        return value
    kind, content = value
    if kind == "float":
        return float(content)
    if kind == "array":
        return arrays[content]
    if isinstance(content, dict):
        return {name: _decode(item, arrays) for name, item in content.items()}
    items = [_decode(item, arrays) for item in content]
    return dict(items) if kind == "dict" else items


def _forest(old: Plain) -> Plain:
    design, growth, learner = old["design_"], old["_growth_used"], old["forest_"]
    is_local = "table" in learner
    stack = old["_calibrated"] if is_local else learner
    return {
        "study": {
            "encoding": design["encoding"],
            "x": design["x"],
            "treatment": {
                "arm": design["treated"].astype(np.int64),
                "labels": ["control", "treated"],
            },
            "outcome": _outcome(old["outcome_"]),
            "weight": design["weight"],
            "cluster": design["unit"],
        },
        "options": {
            "tree": growth["rules"],
            **{key: growth[key] for key in ("n_trees", "honest", "seed")},
        },
        "eta_by_arm": old["_arms"],
        "forests": [learner | {"outcome": _outcome(learner["outcome"])}] if is_local else [],
        "stacks": [_stack(stack)] if stack else [],
        "origin": old.get("table_"),
        "of_format_1": True,
    }


def _outcome(old: Plain) -> Plain:
    is_time = old["kernel"] == "cox" or (old["basis"] and old["basis"]["log_shift"] == 0)
    kept = "kernel", "constants", "columns", "intervals", "shift", "levels"
    return {key: old[key] for key in kept} | {
        "family": {"name": old["family"], "link": old["link"]},
        "y_scale": old["unit"],
        "basis": old["basis"] and _basis(old["basis"]),
        "cause": np.isfinite(old["intervals"][:, 1]).astype(np.int64) if is_time else None,
    }


def _basis(old: Plain) -> Plain:
    ends = {"knots": np.array([old["low"], old["high"]]), "positions": np.array([0.0, 1.0])}
    return {"order": old["order"], "log_shift": old["log_shift"]} | ends


def _stack(old: Plain) -> Plain:
    """The candidates were known by position, and a forest without weight was not stored."""
    weights, forests = old["weights"], iter(old["forests"])
    members: dict[str, Plain] = {}
    for k, name in enumerate(["additive", "forest", "residual_forest"]):
        members[name] = {"weight": weights[k], "held_out": old["candidates"][:, k], "model": None}
        if k > 0 and weights[k]:
            members[name]["model"] = {"kind": "forest", "fields": next(forests)}
    members["additive"] |= {
        "model": {
            "kind": "additive",
            "fields": {"model": old["additive"], "centre": old["centre"]},
        },
        "variance_weight": 1.0,
    }
    kept = "offset", "constant", "floor", "node_fits", "penalised"
    return {key: old[key] for key in kept} | {
        "centred_treatment": old["v"],
        "members": members,
        # What the weights had shrunk away from the additive model counted as error.
        "disagreement": np.diag([max(1 - weights.sum(), 0) ** 2, 0.0, 0.0]),
    }


def _predmob(old: Plain) -> Plain:
    def frame(name: str) -> Plain:
        columns, (index, index_name) = old[name]
        return {"index_name": index_name, "index": index, "columns": columns}

    return {
        "encoding": old["encoding_"],
        "variable_kinds": old["n_levels_"],
        "trees": old["trees_"],
        "y_scale": old["outcome_unit_"],
        "scale": old["scale_"],
        "weights": old["weights_"],
        "oob_effect": old["oob_effect_"],
        "importance": frame("importance_"),
        "balance": frame("balance_"),
    }


def _overlap(old: Plain) -> Plain:
    """Findings were stored as sentences, which are read back into their parts."""
    overlap = {"supported": old["supported"], "gaps": []}
    for sentence in old["findings"]:
        if gap := _GAP.fullmatch(sentence):
            overlap["gaps"].append(
                {
                    "covariate": gap["name"],
                    "relation": gap["side"] or ("missing" if gap["level"] is None else "equal"),
                    "cut": gap["cut"],
                    "level": gap["level"],
                    "n_rows": gap["n"].replace(",", ""),
                    "all_treated": gap["who"] == "All",
                }
            )
        elif extreme := _EXTREME.fullmatch(sentence):
            overlap["n_extreme"] = extreme[1].replace(",", "")
            overlap["propensity_range"] = [float(extreme[k]) / 100 for k in (2, 3)]
    return overlap
