"""A simulation of absolute effects, treatment rules and rankings on made-up, confounded cohorts.

`replicate` gives one row of results, and `summarise` joins such rows.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from tauforest.checks import Floats
from tauforest.errors import DataWarning
from tauforest.estimates.absolute import quantile_groups
from tauforest.fit.fit import Fit
from tauforest.forest import ModelForest
from tauforest.inference.measures import choose_measure
from tauforest.studies.seeds import model_seed, stream

HORIZON = 1.0
_COVARIATES, _TEST_ROWS, _POPULATION = 8, 500, 50_000
_GROUPS = 4


@dataclass(frozen=True)
class Link:
    """From the linear predictor to the mean, the risk or survival at the horizon, and back."""

    to_mean: Callable[[Floats], Floats]
    to_eta: Callable[[Floats], Floats]


LINKS = {
    "normal": Link(np.positive, np.positive),
    "binomial": Link(expit, logit),
    "cox": Link(lambda eta: np.exp(-np.exp(-eta)), lambda mean: -np.log(-np.log(mean + 1e-300))),
}

#: tau(x) by setup. In "constant_difference" it is whatever makes the absolute effect 0.1 for all.
EFFECTS: dict[str, Callable[[Floats], Floats]] = {
    "crossing": lambda x: 0.7 * x[:, 3],
    "corner": lambda x: np.where((x[:, 0] > -0.5) & (x[:, 3] > -0.3), 0.7, -0.7),
    "all_benefit": lambda x: 0.3 + 0.2 * np.tanh(x[:, 3]),
}
SETUPS = [*EFFECTS, "constant_difference"]
#: Each setup and size, with every how many runs it has a turn. Coverage needs the most.
DESIGNS = {
    ("crossing", 2000): 1,
    ("all_benefit", 2000): 4,
    ("constant_difference", 2000): 4,
    ("crossing", 4000): 20,
    ("corner", 4000): 20,
}


def severity(x: Floats) -> Floats:
    """A trend, a corner and a product, which lower the outcome and make treatment likelier."""
    corner = (x[:, 1] > 0) & (x[:, 2] > 0)
    return 0.5 * x[:, 0] + 0.8 * (corner - 0.25) + 0.25 * x[:, 1] * x[:, 4]


def true_means(x: Floats, family: str, setup: str) -> Floats:
    """(n, 2): each row's true outcome without and with treatment, on the absolute scale."""
    if setup == "constant_difference":
        return 0.05 + 0.8 * expit(-1.25 * severity(x))[:, None] + [0.0, 0.1]
    prognosis = 0.2 - severity(x)
    return LINKS[family].to_mean(np.column_stack([prognosis, prognosis + EFFECTS[setup](x)]))


def draw(family: str, setup: str, n: int, random: np.random.Generator) -> tuple[Floats, Any, Any]:
    """X, y and the treatment."""
    x = random.normal(size=(n, _COVARIATES))
    treated = 1 * (random.random(n) < expit(severity(x) + 0.3 * x[:, 5]))
    mean = true_means(x, family, setup)[np.arange(n), treated]
    return x, draw_outcome(family, mean, x, treated, random), treated


def draw_outcome(
    family: str, mean: Floats, x: Floats, treated: Any, random: np.random.Generator
) -> Any:
    """y with these means on the absolute scale."""
    if family == "normal":
        return mean + random.normal(size=mean.size)
    if family == "binomial":
        return 1 * (random.random(mean.size) < mean)
    time = random.exponential(HORIZON * np.exp(LINKS[family].to_eta(mean)))
    end = end_of_follow_up(x, treated, random)
    return pd.DataFrame({"time": np.minimum(time, end), "event": time <= end})


def end_of_follow_up(x: Floats, treated: Any, random: np.random.Generator) -> Floats:
    """Censoring times, which depend on a prognostic covariate and on the treatment."""
    return random.exponential(3 * np.exp(-0.3 * x[:, 0] + 0.2 * treated))


def replicate(
    family: str, setup: str, n: int, run: int, trees: int = 500, seed: int = 0
) -> dict[str, Any]:
    """Fit one cohort of `n` rows, and judge each answer against the truth.

    `family` is a key of `LINKS`, and `setup` one of `SETUPS`. The result names the replicate, and
    has a number for each column that `summarise` describes.
    """
    key = seed, "decisions", family, setup, n, run
    x, y, treated = draw(family, setup, n, stream(*key, "cohort"))
    forest = ModelForest(family, n_estimators=trees, random_state=model_seed(*key))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # a few rows lack overlap by chance
        forest.fit(x, y, treated)
    horizon = HORIZON if family == "cox" else None
    new = stream(*key, "population").normal(size=(_POPULATION, _COVARIATES))
    own, population = true_means(x, family, setup), true_means(new, family, setup)
    return {
        "family": family,
        "setup": setup,
        "n": n,
        "run": run,
        **_patients(forest, horizon, new[:_TEST_ROWS], population[:_TEST_ROWS], own),
        **_groups(forest, horizon, x, own[:, 1] - own[:, 0]),
        **_rule(forest, horizon, new, population),
        "autoc_rejects": float(forest.ranking("higher", horizon).autoc.p_value < 0.05),
    }


def run_all(run: int, seed: int, trees: int) -> list[dict[str, Any]]:
    """`replicate` for every family, in each design that has a turn in this run."""
    designs = [(setup, n) for (setup, n), every in DESIGNS.items() if (run + 1) % every == 0]
    return [replicate(family, *design, run, trees, seed) for design in designs for family in LINKS]


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """The number of `runs` and the mean results, by family, setup and size.

    A column that ends in `_covered` is the coverage of 95% intervals: of new `patient`s'
    differences, of the training rows' (`held_out`), of the `overall`, `subgroup` and `risk_group`
    effects, of the rule's `value` and of its `gain` over treating all. `share_of_best_gain` is the
    rule's true gain over the better of treating all and none, as a share of the best possible.
    `claims_gain` is how often a selective rule is given. The `_rejects` columns are tests at 5%.
    """
    cells = rows.drop(columns="run").groupby(["family", "setup", "n"], sort=False)
    table = cells.mean()
    table.insert(0, "runs", cells.size())
    best = table.pop("best_gain")
    table["share_of_best_gain"] = table.pop("true_gain") / best.where(best > 0)
    return table


def covered(table: Any, truth: Any) -> float:
    """The share of the intervals from `lower` to `upper` that hold the truth."""
    return float(np.mean((table["lower"] <= truth) & (truth <= table["upper"])))


def _patients(
    forest: ModelForest, horizon: float | None, new: Floats, means: Floats, own: Floats
) -> dict[str, float]:
    table = forest.predict_difference(new, horizon)
    return {
        "patient_covered": covered(table, means[:, 1] - means[:, 0]),
        "held_out_covered": covered(forest.oob_difference(horizon), own[:, 1] - own[:, 0]),
        "patient_width": float(np.mean(table["upper"] - table["lower"])),
        "control_error": float(np.sqrt(np.mean((table["control"] - means[:, 0]) ** 2))),
    }


def _groups(
    forest: ModelForest, horizon: float | None, x: Floats, truth: Floats
) -> dict[str, float]:
    """A group's truth is the mean true difference of its rows with overlap."""
    rows = forest.overlap_.supported

    def by_group(codes: np.ndarray) -> Floats:
        return np.bincount(codes[rows], truth[rows]) / np.bincount(codes[rows])

    def effects(codes: np.ndarray) -> pd.DataFrame:
        return forest.absolute_effects(horizon, by=codes).iloc[:_GROUPS]

    subgroups = 2 * (x[:, 0] > 0) + (x[:, 3] > 0)
    unrelated = np.digitize(x[:, -1], [-1, 0, 1])
    measure = choose_measure(forest.fit_.sample, horizon, None)
    baseline = Fit(forest.record_, 1).baseline_from_other_folds(measure, 0)
    risk = quantile_groups(baseline, rows.astype(float), _GROUPS)
    return {
        "overall_covered": covered(forest.absolute_effects(horizon).iloc[0], truth[rows].mean()),
        "subgroup_covered": covered(effects(subgroups), by_group(subgroups)),
        "risk_group_covered": covered(forest.risk_groups(_GROUPS, horizon), by_group(risk)),
        "null_interaction_rejects": float(effects(unrelated)["interaction_p_value"].iloc[0] < 0.05),
    }


def _rule(
    forest: ModelForest, horizon: float | None, new: Floats, means: Floats
) -> dict[str, float]:
    rule = forest.treatment_rule("higher", horizon=horizon)
    value = means[np.arange(len(new)), rule.predict(new)].mean()
    none, everyone = means[:, 0].mean(), means[:, 1].mean()
    gain = rule.value.loc["rule - treat all"]
    return {
        "value_covered": covered(rule.value.loc["rule"], value),
        "gain_covered": covered(gain, value - everyone) if rule.is_selective else np.nan,
        "claims_gain": float(rule.is_selective),
        "true_gain": value - max(none, everyone),
        "best_gain": means.max(axis=1).mean() - max(none, everyone),
    }
