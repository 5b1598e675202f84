"""Small made-up fits of every kind, and every answer that they give, as plain lists.

Only public names are used, so that any release from 0.2.0 can run this file.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from tauforest import ModelForest, NotEstimable, PredMOB


def patients(n=240, seed=0):
    """Covariates of every type and outcomes of every family. Older men gain most."""
    random = np.random.default_rng(seed)
    age = random.integers(30, 91, n)
    X = pd.DataFrame(
        {
            "age": age,
            "bmi": np.where(random.random(n) < 0.1, np.nan, random.normal(26, 4, n).round(1)),
            "sex": random.choice(["female", "male"], n),
            "site": random.choice(["Bern", "Graz", "Kiel"], n),
            "stage": pd.Categorical(random.choice(["I", "II", "III"], n), ordered=True),
        }
    )
    w = random.binomial(1, expit((age - 60) / 20)) * (age > 36)
    eta = w * (0.3 + 2.5 * (X.sex == "male").to_numpy() * (age > 55)) - (age - 60) / 25
    time, end = 300 * random.exponential(np.exp(eta)), random.uniform(200, 3000, n)
    days, years = np.ceil(np.minimum(time, end)), random.uniform(0.5, 4, n).round(2)
    grade = np.digitize(eta + random.logistic(size=n), [-0.5, 1.5])
    columns = {
        "score": (eta + random.normal(size=n)).round(2),
        "cost": (np.exp(eta / 3) * random.gamma(4, 25, n)).round(),
        "cured": random.binomial(1, expit(eta)),
        "visits": random.poisson(years * np.exp(eta / 2)),
        "grade": pd.Categorical.from_codes(grade, ["low", "medium", "high"], ordered=True),
        "survival": pd.DataFrame({"time": days, "event": time <= end}),
        "late": pd.DataFrame({"time": days, "event": time <= end, "entry": days // 4}),
        "visit": pd.DataFrame(
            {"lower": days // 90 * 90, "upper": np.where(time <= end, days // 90 * 90 + 90, np.nan)}
        ),
        "years": years,
        "weight": random.uniform(0.5, 3, n).round(1),
        "ward": np.arange(n) % 30,
        "chance": expit((age - 60) / 20),
        "prognosis": np.column_stack([-(age - 60) / 25, 1 - (age - 60) / 25]),
    }
    return X, w, columns


_KNOWN = {"propensity": "chance", "offset": "prognosis"}

#: Per case: the estimator, its settings, and the columns that `fit` gets.
CASES = {
    "normal": (ModelForest, {}, {"y": "score"}),
    "normal-log": (ModelForest, {"link": "log"}, {"y": "cost"}),
    "binomial": (ModelForest, {"family": "binomial"}, {"y": "cured"}),
    "poisson": (ModelForest, {"family": "poisson"}, {"y": "visits", "exposure": "years"}),
    "ordinal": (ModelForest, {"family": "ordinal"}, {"y": "grade"}),
    "weibull": (ModelForest, {"family": "weibull"}, {"y": "survival"}),
    "cox": (ModelForest, {"family": "cox"}, {"y": "survival"}),
    "cox-entry": (ModelForest, {"family": "cox", "ties": "breslow"}, {"y": "late"}),
    "transformation": (ModelForest, {"family": "transformation"}, {"y": "score"}),
    "transformation-interval": (ModelForest, {"family": "transformation"}, {"y": "visit"}),
    "weights": (ModelForest, {}, {"y": "score", "sample_weight": "weight"}),
    "clusters": (ModelForest, {"family": "cox"}, {"y": "survival", "groups": "ward"}),
    "naive": (ModelForest, {"method": "naive", "honest": True}, {"y": "score"}),
    "robinson": (ModelForest, {"family": "cox", "method": "robinson"}, {"y": "survival", **_KNOWN}),
    "gao": (ModelForest, {"family": "binomial", "method": "gao"}, {"y": "cured", **_KNOWN}),
    "predmob-normal": (PredMOB, {}, {"y": "score", "sample_weight": "weight"}),
    "predmob-binomial": (
        PredMOB,
        {"family": "binomial", "adjustment": "full_matching"},
        {"y": "cured"},
    ),
    "predmob-weibull": (PredMOB, {"family": "weibull"}, {"y": "survival", "groups": "ward"}),
}


def fitted(name):
    estimator, settings, arguments = CASES[name]
    X, w, columns = patients()
    given = {argument: columns[column] for argument, column in arguments.items()}
    return estimator(n_estimators=20, **settings).fit(X, treatment=w, **given)


def answers(model):
    """Each answer's numbers, by the question's name. A question that is refused gives None."""
    X, new = patients()[0], patients(6, seed=1)[0]
    questions = {
        "predict": lambda: model.predict(new),
        "oob_effect": lambda: model.oob_effect_[:12],
        "importance": lambda: model.importance_,
        "propensity": lambda: model.propensity_[:12] if model.propensity_ is not None else [],
        "overlap": lambda: np.flatnonzero(~model.overlap_.supported),
        "scale": lambda: model.scale_.transform(0.5),
    }
    if isinstance(model, PredMOB):
        questions |= {
            "balance": lambda: model.balance_,
            "weights": lambda: model.weights_[:12],
            "predictive_effects": lambda: model.predictive_effects(X),
            "partial_dependence": lambda: model.partial_dependence(X, "stage")["effect"],
        }
    else:
        limits = ["estimate", "se", "lower", "upper", "p_value"]
        questions |= {
            "predict_interval": lambda: model.predict_interval(new),
            "oob_interval": lambda: np.array(model.oob_interval())[:, :12],
            "predict_outcomes": lambda: model.predict_outcomes(new),
            "average_effect": lambda: [getattr(model.average_effect(), key) for key in limits],
            "absolute_effects": lambda: model.absolute_effects()[["control", "treated", *limits]],
            "e_value": lambda: model.e_value() or [],
            "heterogeneity_test": lambda: model.heterogeneity_test().p_value,
            "best_linear_projection": lambda: model.best_linear_projection(["age", "sex"])[limits],
            "subgroup_effects": lambda: model.subgroup_effects(X.sex)[limits],
            "benefit_groups": lambda: model.benefit_groups(2)[limits],
        }

    def numbers(question):
        try:
            return [float(f"{value:.12g}") for value in np.ravel(np.asarray(question(), float))]
        except NotEstimable:
            return None

    return {name: numbers(question) for name, question in questions.items()}
