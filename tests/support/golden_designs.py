"""`golden`'s fits, those of every further design, and all that can be asked of them.

Only public names are used, so that any release from 0.2.0 can run this file.
"""

import golden
import numpy as np
import pandas as pd
from golden import patients

from tauforest import ModelForest, NotEstimable, PredMOB, pool


def _columns(seed=0):
    """`golden.patients`, with arms, a dose, causes and gaps that are drawn beside its outcomes."""
    X, w, columns = patients(400, seed)
    random = np.random.default_rng([seed, 1])
    arm = np.where(w == 0, "usual", random.choice(["low", "high"], w.size))
    mg = (20 + X.age / 4 + 20 * w + random.gamma(4, 4, w.size)).round(1).to_numpy()
    cause = np.where(random.random(w.size) < X.age / 200, "death", "relapse")
    survival = columns["survival"]
    return X, columns | {
        "w": w,
        "arm": arm,
        "mg": mg,
        "bent": columns["score"] + ((mg - 55) / 12) ** 2,
        "causes": survival.assign(event=np.where(survival.event, cause, "censored")),
        "seen": random.random(w.size) < 0.7 + 0.2 * w,
    }


#: Per design: the family, the columns that `fit` gets, and its further arguments.
DESIGNS = {
    "arms": ("normal", {"y": "score", "treatment": "arm"}, {"control": "usual"}),
    "dose": ("normal", {"y": "bent", "dose": "mg"}, {}),
    "dose-cox": ("cox", {"y": "survival", "dose": "mg"}, {}),
    "causes": ("cox", {"y": "causes", "treatment": "w"}, {"cause": "relapse"}),
    "causes-arms": (
        "weibull",
        {"y": "causes", "treatment": "arm"},
        {"cause": "relapse", "control": "usual"},
    ),
    "missing": ("binomial", {"y": "cured", "treatment": "w", "observed": "seen"}, {}),
    "missing-cox": (
        "cox",
        {"y": "survival", "treatment": "w", "observed": "seen", "groups": "ward"},
        {},
    ),
    "pooled": ("cox", {"y": "survival", "treatment": "w"}, {}),
    "pooled-arms": ("ordinal", {"y": "grade", "treatment": "arm"}, {"control": "usual"}),
}
CASES = [*golden.CASES, *DESIGNS]


def fitted(name):
    if name in golden.CASES:
        return golden.fitted(name)
    (X, columns), (family, arguments, more) = _columns(), DESIGNS[name]
    given = {argument: columns[column] for argument, column in arguments.items()}

    def fit(X):
        return ModelForest(family, n_estimators=20).fit(X, **given, **more)

    if not name.startswith("pooled"):
        return fit(X)
    draws = np.random.default_rng(0).normal(26, 4, (2, len(X))).round(1)
    return pool([fit(X.assign(bmi=X.bmi.fillna(pd.Series(bmi)))) for bmi in draws])


def _estimate(estimate):
    return {key: getattr(estimate, key) for key in ("estimate", "se", "lower", "upper", "p_value")}


def _limits(estimate, limits):
    return {"estimate": estimate[:12], "lower": limits[0][:12], "upper": limits[1][:12]}


def _rule(rule, new):
    chosen = pd.factorize(pd.Series(rule.predict(new)), sort=True)[0]
    return {**rule.tree_value, "is_selective": rule.is_selective, "chosen": chosen}


def _ranking(ranking):
    estimates = ranking.autoc, ranking.qini, ranking.calibration_slope, ranking.calibration_error
    return pd.concat([pd.DataFrame(map(_estimate, estimates)), ranking.curve[4::5]]).iloc[:, :4]


def _questions(model, name):
    X, new = patients(400 if name in DESIGNS else 240)[0], patients(6, seed=1)[0]
    one = model.of_arm(model.contrasts_[-1]) if len(model.contrasts_) > 1 else model
    return {
        "predict": lambda: _limits(model.predict(new), model.predict_interval(new)),
        "oob_effect": lambda: _limits(one.oob_effect_, one.oob_interval()),
        "predict_outcomes": lambda: {"outcome": one.predict_outcomes(new)},
        "predict_difference": lambda: one.predict_difference(new),
        "oob_difference": lambda: one.oob_difference()[:6],
        "importance": lambda: {"importance": model.importance_},
        "average_effect": lambda: _estimate(one.average_effect()),
        "average_effects": lambda: model.average_effects(all_pairs=True),
        "e_value": lambda: {"e_value": one.e_value() or []},
        "joint_test": lambda: {"p_value": model.joint_test().p_value},
        "heterogeneity_test": lambda: {"p_value": model.heterogeneity_test().p_value},
        "best_linear_projection": lambda: one.best_linear_projection(["age", "sex"]),
        "subgroup_effects": lambda: one.subgroup_effects(X.sex),
        "benefit_groups": lambda: one.benefit_groups(2),
        "absolute_effects": lambda: model.absolute_effects(),
        "absolute_by_group": lambda: one.absolute_effects(by=X.sex),
        "absolute_in_treated": lambda: one.absolute_effects(target="treated"),
        "scores": lambda: model.doubly_robust_scores()[:6],
        "survival_curves": lambda: one.survival_curves([100, 400]),
        "risk_groups": lambda: one.risk_groups(2),
        "rule": lambda: _rule(model.treatment_rule("higher"), new),
        "ranking": lambda: _ranking(one.ranking("higher")),
        "covariate_strength": lambda: model.covariate_strength().sort_index(),
        "sensitivity": lambda: one.sensitivity(6).sort_index(),
        "dose_response": lambda: model.dose_response([50, 60, 70]),
        "linearity_test": lambda: {"p_value": model.linearity_test().p_value},
        "other_causes": lambda: [
            _estimate(one.of_cause(cause).average_effect()) for cause in model.causes_[1:]
        ],
    }


def answers(model, name):
    """Each question's columns of numbers. A question that the model refuses gives None."""
    if isinstance(model, PredMOB):
        return {question: {"value": values} for question, values in golden.answers(model).items()}

    def numbers(question):
        try:
            table = question()
        except NotEstimable:
            return None
        columns = pd.DataFrame(table) if isinstance(table, list) else table
        return {
            str(column): [float(f"{value:.9g}") for value in np.ravel(np.asarray(values, float))]
            for column, values in columns.items()
        }

    return {question: numbers(ask) for question, ask in _questions(model, name).items()}
