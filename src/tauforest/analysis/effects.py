"""Tables of effects, one row per input row."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis.asking import each_arm
from tauforest.analysis.findings import Findings
from tauforest.checks import Floats
from tauforest.decisions.rule import SIGNS, TreatmentRule
from tauforest.errors import NotEstimable
from tauforest.estimates.estimand import By, Group
from tauforest.files import write_text
from tauforest.fit.doses import Doses
from tauforest.fit.further import measure_beside
from tauforest.fit.overview import tau_of
from tauforest.fit.target import Target
from tauforest.forest import ModelForest
from tauforest.inference.measures import Measure
from tauforest.inference.pooled_tables import pool_tables
from tauforest.inputs.covariates import label_text
from tauforest.inputs.treatment import Pair
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

#: The columns that hold those of `predict_difference`.
DIFFERENCES = ["control", "treated", "difference", "difference_lower", "difference_upper"]
BENEFIT_RANK = "benefit_rank"  # the mean quarter of predicted benefit, from 1 to 4
TARGET_WEIGHT = "target_weight"  # makes the rows like the patients of --target
#: With several arms these stand once. Any other column has its arm's label, as in `effect[high]`.
_SHARED = re.compile(
    r"overlap|basis|reason|id|control|measure|rule|beyond_training_range|missing_covariates"
    r"|target_weight|(propensity|score_).*",
    re.DOTALL,
)
_OF_AN_ARM = re.compile(r"(\w+)(\[.*\])", re.DOTALL)


def training_effects(
    forest: ModelForest, cohort: Cohort, measure: Measure | None, rule: TreatmentRule | None
) -> pd.DataFrame:
    """Out-of-bag effects of one arm. Rows that were left out have none, and a reason.

    A row that only lacks its outcome does have scores, since their mean needs it.
    """
    everyone = cohort.population
    rows, used = everyone.used.index, cohort.used.index
    table = with_ratios(forest, forest.oob_effect_, *forest.oob_interval(), rows).loc[used]
    failed, table = used[table["effect"].isna()], table.reindex(cohort.rows.index)
    names = ["propensity" if cohort.dose is None else "expected_dose"]
    names = [f"propensity[{label}]" for label in cohort.about.arm_labels] or names
    table = table.join(pd.DataFrame(forest.propensity_, rows, names))
    table["overlap"] = pd.Series(np.where(forest.overlap_.supported, "yes", "no"), rows)
    table["basis"] = pd.Series("out of bag", used)
    table["reason"] = cohort.rows["reason"]
    table.loc[failed, "reason"] = "no estimate: similar patients lack an arm or events"
    table = table.join(cohort.rows.filter(["id"]))
    if cohort.followed is not None:
        trials = forest.trials_.drop(columns="row").rename(columns={"treated": "arm"})
        table = table.join(trials.set_axis(rows))
    if measure is None:
        return table
    asked: dict[str, Any] = {"horizon": measure.horizon, "at_least": measure.at_least}
    with suppress(NotEstimable):  # the table then ends before what the data do not allow
        differences = forest.oob_difference(**asked, **compared_doses(forest))
        table = table.join(absolute_columns(forest, differences, rule, everyone.X).loc[used])
        table = table.join(harm_columns(forest, measure, None).set_axis(rows).loc[used])
        scores = forest.doubly_robust_scores(**asked).set_axis(rows)
        scores = scores.loc[everyone.first_events.used.index]
        table = table.join(scores.rename(columns=label_text).add_prefix("score_"))
    return table


def benefit_ranks(findings: Findings, arm: int) -> Floats | None:
    """For the population's rows, from findings that are still in memory. NaN without overlap."""
    difference = tau_of(Pair(0, arm)).but(measure=findings.measure)
    quarters = findings.estimates.by_group(difference, Group(By.BENEFIT, arm=arm)).values()
    if not quarters:
        return None
    ranks = np.arange(1.0, 5) @ np.array([quarter.members for quarter in quarters])
    return np.where(ranks > 0, ranks.round(6), np.nan)


def all_effects(
    forest: ModelForest,
    cohort: Cohort,
    settings: Settings,
    findings: Findings,
    rule: TreatmentRule | None,
    target: Target,
) -> pd.DataFrame:
    """effects.csv, indexed as the cohort's rows are."""
    rows, tables = cohort.population.used.index, []
    for arm, view in enumerate(each_arm(forest), 1):
        table = training_effects(view, cohort, findings.measure, rule)
        tables.append(table := with_net_benefit(table, settings, findings.measure))
        if (ranks := benefit_ranks(findings, arm)) is not None:
            table[BENEFIT_RANK] = pd.Series(ranks, rows)
    table = side_by_side(tables, forest.contrasts_)
    if target.name != "all" and findings.measure:
        weight = target.by_row(forest.fit_, findings.measure).weight
        table[TARGET_WEIGHT] = pd.Series(weight / weight.mean(), rows)
    return table


def with_net_benefit(
    table: pd.DataFrame, settings: Settings, measure: Measure | None
) -> pd.DataFrame:
    """One arm's predicted benefit, less each harm times its weight, if the settings weigh any."""
    if not (settings.better and measure and "harm_1" in table):
        return table
    harms = table[[f"harm_{k + 1}" for k in range(len(settings.harm))]] @ settings.harm_weights
    return table.assign(
        net_benefit=SIGNS[settings.better] * measure.sign * table["difference"] - harms
    )


def by_input_row(table: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """A patient-trial goes by the number of the row that gave its covariates."""
    return table if cohort.followed is None else table.set_axis(cohort.followed.source + 1)


def compared_doses(forest: ModelForest) -> dict[str, Any]:
    """The arguments that ask a forest for the two doses of its report. There are none for arms."""
    if forest.fit_.study.treatment.dose is None:
        return {}
    doses = Doses.of(forest.fit_.study)
    return {"versus": doses.low, "arm": doses.high}


def absolute_columns(
    forest: ModelForest, differences: pd.DataFrame, rule: TreatmentRule | None, X: pd.DataFrame
) -> pd.DataFrame:
    """The result of `predict_difference` for the rows of X, and what a selective rule says."""
    table = differences.set_axis(DIFFERENCES, axis=1).set_axis(X.index)
    table["measure"] = differences.columns.name
    if doses := compared_doses(forest):
        table["control_dose"], table["treated_dose"] = doses["versus"], doses["arm"]
    if rule is not None and rule.is_selective:
        actions = list(map(label_text, rule.shares))
        table["rule"] = np.take(
            actions if len(actions) > 2 else ["do not treat", "treat"], rule.arms(X)
        )
    return table


def harm_columns(forest: ModelForest, main: Measure, X: pd.DataFrame | None) -> pd.DataFrame:
    """Each harm's difference in risk with its limits, for the rows of X or the training rows."""
    columns: dict[str, np.ndarray] = {}
    for number, harm in enumerate(forest.fit_.harms, 1):
        own, horizon = forest.of_outcome(number), measure_beside(harm, main).horizon
        table = own.oob_difference(horizon) if X is None else own.predict_difference(X, horizon)
        values = table[["estimate", "lower", "upper"]].to_numpy()
        risks = values if horizon is None else -values[:, [0, 2, 1]]  # those are of survival
        columns |= {
            f"harm_{number}{end}": risks[:, k] for k, end in enumerate(("", "_lower", "_upper"))
        }
    return pd.DataFrame(columns, range(forest.fit_.study.n) if X is None else X.index)


def side_by_side(tables: list[pd.DataFrame], labels: list[Any]) -> pd.DataFrame:
    """One table from those of the arms with these `labels`, each against the control."""
    if len(tables) == 1:
        return tables[0]
    shared = [name for name in tables[0] if _SHARED.fullmatch(name)]
    by_label = [
        table.drop(columns=shared).add_suffix(f"[{label_text(label)}]")
        for table, label in zip(tables, labels, strict=True)
    ]
    return pd.concat([*by_label, tables[0][shared]], axis=1)


def by_arm(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The columns of each ending such as "[high]", without it. Shared ones have the ending ""."""
    names: dict[str, dict[str, str]] = {}
    for name in table:
        plain, ending = match.groups() if (match := _OF_AN_ARM.fullmatch(name)) else (name, "")
        names.setdefault(ending, {})[name] = plain
    return {
        ending: table[list(plain_names)].rename(columns=plain_names)
        for ending, plain_names in names.items()
    }


def pool_effects(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table from those that several imputations give for the same rows.

    A row has overlap if it does in most. Rules and scores cannot be pooled, and are left out.
    """
    names = [n for n in tables[0] if all(n in table for table in tables)]
    first = tables[0][[n for n in names if n != "rule" and not n.startswith("score_")]]
    numbers = list(first.select_dtypes(float))
    parts, pooled = [by_arm(table[numbers]) for table in tables], first.copy()
    for ending in parts[0]:
        columns = pool_tables([part[ending] for part in parts]).add_suffix(ending)
        pooled[list(columns)] = columns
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


def write_table(table: pd.DataFrame, path: str | Path, index: str | None = "row") -> None:
    """CSV in which a spreadsheet takes no text for a formula. `index` names the first column."""
    safe = table.copy()
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].map({cell: as_text(cell) for cell in safe[name].dropna().unique()})
    write_text(path, safe.to_csv(index=bool(index), index_label=index, lineterminator="\n"))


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
