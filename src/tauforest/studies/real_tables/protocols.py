"""What a problem's protocol asks beyond the usual: see docs/protocol.md."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from tauforest.checks import Floats, Integers


def add_protocol(
    kind: str,
    frame: pd.DataFrame,
    settings: dict[str, Any],
    traits: list[str],
    severity: Floats,
    random: np.random.Generator,
) -> Integers | None:
    """Adds to `frame` and `settings`. Returns the rows of a target table, if there is to be one.

    `traits` are the covariates, the most prognostic first.
    """
    has_arms = "dose" not in settings
    has_two = has_arms and "control" not in settings
    if kind == "modifiers":
        settings["modifiers"] = random.choice(traits, min(3, len(traits)), replace=False).tolist()
    if kind != "none" and "cluster" not in settings and random.random() < 0.5:
        frame["made_up_stratum"] = np.digitize(
            severity + random.normal(size=len(frame)), [-1, 0, 1]
        )
        settings["strata"] = "made_up_stratum"
    if kind == "further" and has_arms:  # the treatment does nothing to either outcome
        for key, intercept in {"harm": -1.5, "negative_control": -0.5}.items():
            frame[f"made_up_{key}"] = random.binomial(1, expit(intercept + 0.7 * severity))
            settings[key] = [f"made_up_{key}"]
        settings["harm_weight"] = [1.0]
    numbers = [name for name in frame[traits].select_dtypes("number") if frame[name].nunique() > 9]
    numbers = [name for name in numbers if name not in settings.get("factors", [])]
    if kind in ("further", "target") and has_two and numbers:
        settings |= {"score": numbers[0], "rule": f"{numbers[-1]} > {frame[numbers[-1]].median()}"}
    if kind != "target" or not has_arms:
        return None
    settings["target"] = str(
        random.choice(["table", "overlap", "treated", "control"][: 2 + 2 * has_two])
    )
    if settings["target"] != "table":
        return None
    chances = expit(random.choice([-0.7, 0.7]) * severity)
    return random.choice(len(frame), 300, p=chances / chances.sum())
