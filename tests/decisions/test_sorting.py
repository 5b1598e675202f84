"""No row is grouped or ranked by a value that its own outcome shaped. All data are made up."""

import numpy as np
import pandas as pd
import pytest
from made_up_tables import analysed

from tauforest import ModelForest
from tauforest.fit.fit import Fit
from tauforest.inference.other_folds import OtherFolds

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def trial(seed, n=2000, useless=False):
    """Everyone's risk falls by 8 points."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"male": random.integers(2, size=n), "stage": random.integers(3, size=n)})
    risk = 0.15 + 0.06 * X.male + 0.12 * X.stage
    if useless:
        X, risk = pd.DataFrame(random.normal(size=(n, 3))), 0.3
    w = random.integers(2, size=n)
    return X, 1 * np.asarray(random.random(n) < risk - 0.08 * w), w


def fit(X, y, w):
    return ModelForest("binomial", n_estimators=20).fit(X, y, w)


@pytest.mark.parametrize("useless", [False, True])
def test_one_gain_for_all_shows_in_every_risk_group_and_in_no_ranking(useless):
    forests = [fit(*trial(seed, useless=useless)) for seed in range(6)]
    groups = pd.concat([forest.risk_groups().dropna(subset="se") for forest in forests])
    assert np.sqrt(np.mean(((groups.estimate + 0.08) / groups.se) ** 2)) < 1.5
    assert groups.interaction_p_value.min() > 0.002
    areas = [forest.ranking("lower").autoc for forest in forests]
    assert abs(np.mean([area.estimate / area.se for area in areas])) < 1


def test_patients_who_are_alike_share_a_group():
    X, y, w = trial(0, n=4000)
    groups = fit(X[["stage"]], y, w).risk_groups(6).dropna(subset="estimate")
    assert (groups.n_control + groups.n_treated).tolist() == np.bincount(X.stage).tolist()


def test_a_rows_rank_does_not_depend_on_the_outcomes_of_its_fold():
    X, y, w = trial(0, n=600, useless=True)
    record = fit(X, y, w).record_
    held = record.study.folds(record.options.seed) == 0
    before, after = (
        OtherFolds(study, record.options).outcome_ranks(np.zeros(1), 1)
        for study in (record.study, record.study.with_outcome(y ^ held, "binomial"))
    )
    assert (before == after)[held].all() and (before != after)[~held].mean() > 0.9


def test_competing_causes_order_no_row_by_its_own_event():
    random = np.random.default_rng(0)
    X, w = random.integers(2, size=(1500, 1)), random.integers(2, size=1500)
    y = pd.DataFrame({"time": random.exponential(size=1500), "event": random.choice(3, 1500)})
    forest = ModelForest("cox", n_estimators=10).fit(X, y, w, cause=1)
    groups = forest.risk_groups(horizon=1).dropna(subset="se")
    assert (groups.estimate.abs() < 3 * groups.se).all()
    fit = Fit(forest.record_, 1)
    predicted, _ = fit.differences_from_other_folds(
        forest.ranking(horizon=1).measure, fit.study.treatment.pairs[0]
    )
    assert np.unique(predicted).size <= 2 * 5  # for each kind of patient and each fold


def test_the_report_shows_as_many_risk_groups_as_there_are_kinds_of_patient(
    tmp_path, without_figures
):
    X, y, w = trial(0, n=3000)
    table, options = X.assign(drug=w, died=y), {"family": "binomial", "outcome": "died"}
    results = analysed(table, tmp_path / "out", **options, covariates=["stage"])
    groups = pd.DataFrame(results.summary["risk_groups"]["groups"]).T
    assert groups.control.tolist() == pytest.approx([0.18, 0.3, 0.42], abs=0.05)
    assert ((groups.estimate + 0.08).abs() < 3 * groups.se).all()
    assert len(pd.read_csv(tmp_path / "out" / "tables" / "risk-groups.csv")) == 3
