"""Tables of effects, one row per input row."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from tauforest.decisions.rule import TreatmentRule
from tauforest.files import write_text
from tauforest.forest import ModelForest
from tauforest.inference.pooled_tables import pool_tables
from tauforest.tables.cohort import Cohort

#: The columns that hold those of `predict_difference`.
DIFFERENCES = ["control", "treated", "difference", "difference_lower", "difference_upper"]


def training_effects(
    forest: ModelForest,
    cohort: Cohort,
    differences: pd.DataFrame | None,
    scores: pd.DataFrame | None,
    rule: TreatmentRule | None,
) -> pd.DataFrame:
    """Out-of-bag effects. Rows that were left out have none, and a reason.

    A row that only lacks its outcome does have `scores`, since their mean needs it.
    """
    everyone = cohort.population
    rows, used = everyone.used.index, cohort.used.index
    table = with_ratios(forest, forest.oob_effect_, *forest.oob_interval(), rows).loc[used]
    failed, table = used[table["effect"].isna()], table.reindex(cohort.rows.index)
    table["propensity"] = pd.Series(forest.propensity_, rows)
    table["overlap"] = pd.Series(np.where(forest.overlap_.supported, "yes", "no"), rows)
    table["basis"] = pd.Series("out of bag", used)
    table["reason"] = cohort.rows["reason"]
    table.loc[failed, "reason"] = "no estimate: similar patients lack an arm or events"
    table = table.join(cohort.rows.filter(["id"]))
    if differences is not None:
        table = table.join(absolute_columns(differences, rule, everyone.X).loc[used])
    if scores is not None:
        table = table.join(scores.set_axis(rows).add_prefix("score_"))
    return table


def absolute_columns(
    differences: pd.DataFrame, rule: TreatmentRule | None, X: pd.DataFrame
) -> pd.DataFrame:
    """The result of `predict_difference` for the rows of X, and what a selective rule says."""
    table = differences.set_axis(DIFFERENCES, axis=1).set_axis(X.index)
    table["measure"] = differences.columns.name
    if rule is not None and rule.is_selective:
        table["rule"] = np.where(rule.predict(X), "treat", "do not treat")
    return table


def pool_effects(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table from those that several imputations give for the same rows.

    A row has overlap if it does in most. Rules and scores cannot be pooled, and are left out.
    """
    names = [n for n in tables[0] if all(n in table for table in tables)]
    first = tables[0][[n for n in names if n != "rule" and not n.startswith("score_")]]
    numbers = list(first.select_dtypes(float))
    pooled = first.assign(**pool_tables([table[numbers] for table in tables]))
    if "overlap" in pooled:
        share = np.mean([table["overlap"] == "yes" for table in tables], axis=0)
        pooled["overlap"] = first["overlap"].mask(
            first["overlap"].notna(), np.where(share > 0.5, "yes", "no")
        )
    if "reason" in pooled:  # if one imputation gives no estimate, there is none
        pooled["reason"] = pd.concat([t["reason"].fillna("") for t in tables], axis=1).max(axis=1)
    return pooled


def as_text(cell: str) -> str:
    """A cell that a spreadsheet does not take for a formula."""
    return re.sub(r"^([=+\-@\t\r])", r"'\1", cell)


def write_effects(effects: pd.DataFrame, path: str | Path) -> None:
    """CSV in which a spreadsheet takes no text for a formula."""
    safe = effects.copy()
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].map(as_text, na_action="ignore")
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
