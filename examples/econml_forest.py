"""A setup and a method of one's own, for examples/econml.yaml. See docs/own-methods.md."""

import numpy as np

from tauforest.studies.setups import Setup

# Made up: those with a high x[1] are treated more often and do worse, and only they gain.
THRESHOLD = Setup(
    covariates="normal",
    propensity=lambda x: 0.25 + 0.5 * (x[1] > 0),
    mu=lambda x: np.sin(x[2]) - x[1],
    tau=lambda x: 1.5 * (x[1] > 0.5),
)


def causal_forest(task):
    """EconML's causal forest, with random forests for the outcome and the treatment."""
    from econml.dml import CausalForestDML  # here, so that drawing the data does not need it
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    nuisance = {"n_estimators": 50, "min_samples_leaf": 5, "random_state": task.seed}
    forest = CausalForestDML(
        model_y=RandomForestRegressor(**nuisance),
        model_t=RandomForestClassifier(**nuisance),
        discrete_treatment=True,
        n_estimators=200,
        n_jobs=1,
        random_state=task.seed,
    )
    return forest.fit(task.y, task.treatment, X=task.x).effect(task.test_x)
