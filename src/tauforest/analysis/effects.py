"""Tables of effects, one row per input row."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from tauforest.files import write_text
from tauforest.forest import ModelForest
from tauforest.tables.cohort import Cohort


def training_effects(forest: ModelForest, cohort: Cohort) -> pd.DataFrame:
    """Out-of-bag effects. Rows that were left out have none, and a reason."""
    lower, upper = forest.oob_interval()
    table = with_ratios(forest, forest.oob_effect_, lower, upper, cohort.used.index)
    table["propensity"] = forest.propensity_
    table["overlap"] = np.where(forest.overlap_.supported, "yes", "no")
    table["basis"] = "out of bag"
    failed = table.index[table["effect"].isna()]
    table = table.reindex(cohort.rows.index)
    table["reason"] = cohort.rows["reason"]
    table.loc[failed, "reason"] = "no estimate: similar patients lack an arm or events"
    return table.join(cohort.rows.filter(["id"]))


def write_effects(effects: pd.DataFrame, path: str | Path) -> None:
    """CSV in which a spreadsheet takes no text for a formula."""
    safe = effects.copy()
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
    write_text(path, safe.to_csv(index_label="row", lineterminator="\n"))


def with_ratios(
    forest: ModelForest, effect: np.ndarray, lower: np.ndarray, upper: np.ndarray, rows: pd.Index
) -> pd.DataFrame:
    """A table of tau and its limits, each (m,), and of the named ratio if the family has one."""
    table = pd.DataFrame({"effect": effect, "lower": lower, "upper": upper}, rows)
    if (scale := forest.scale_).is_ratio:
        name = re.sub(r"\W", "_", scale.name)
        table[name] = scale.transform(effect)
        table[f"{name}_lower"], table[f"{name}_upper"] = scale.interval(lower, upper)
    return table
