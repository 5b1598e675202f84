"""Base fits and trees against R."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohort import CASES, COHORT, FITS, TREES, X, outcome_of
from constant import fit_constant
from probes import root_tests

from tauforest.core.layout import LEAF, TreeOptions
from tauforest.core.trees.grow import grow_trees
from tauforest.families.base_model import BaseModel
from tauforest.families.basis import Basis
from tauforest.inputs.covariates import Encoding
from tauforest.learners.ensemble import core_data

OFFSET, V, WEIGHT = (COHORT[name].to_numpy() for name in ("offset", "wc", "weight"))


@pytest.mark.parametrize("name", [name for name in FITS if name != "normal_log"])
def test_base_fit(name, monkeypatch):
    # R's polynomial spans the raw values. The likelihood is the same for any positions.
    monkeypatch.setattr(Basis, "of_ranks", lambda *given: Basis.spanning(*given[:3]))
    expected, tolerance = FITS[name], 1e-3 if name.startswith("bernstein") else 1e-4
    fit = fit_constant(contrast=V, offset=OFFSET, sample_weight=WEIGHT, **CASES[name])
    assert fit.effect.estimate == pytest.approx(expected["tau"], abs=tolerance)
    outcome = outcome_of(name)
    if "loglik" in expected:  # our transformation models leave out the density's Jacobian
        width = np.ptp(expected.get("support", [0, 1]))
        loglik = fit.loglik - WEIGHT.sum() * np.log(width)
        assert loglik == pytest.approx(expected["loglik"], abs=tolerance)

    theta = BaseModel(outcome, WEIGHT).fit(OFFSET / outcome.y_scale, V).theta[:-1]
    if "mu" in expected:
        assert theta[0] * outcome.y_scale == pytest.approx(expected["mu"], abs=tolerance)
    if "thresholds" in expected:
        assert theta == pytest.approx(expected["thresholds"], abs=tolerance)
    if "nu" in expected:
        at_one, at_e = outcome.basis.at(np.array([1, np.e])) @ theta
        assert [at_one, at_e - at_one] == pytest.approx(expected["nu"], abs=tolerance)
    if "support" in expected:
        assert outcome.basis.knots == pytest.approx(expected["support"])


def test_the_log_link_is_a_poisson_regression_with_robust_errors():
    model = sm.GLM(COHORT.y_positive, sm.add_constant(V), sm.families.Poisson(), OFFSET)
    theirs = model.fit(cov_type="HC0")
    ours = fit_constant(contrast=V, offset=OFFSET, **CASES["normal_log"]).effect
    assert ours.estimate == pytest.approx(theirs.params.iloc[1])
    assert ours.se == pytest.approx(theirs.bse.iloc[1], rel=0.02)


def prepared(name, covariates):
    outcome, encoding = outcome_of(name), Encoding.learn(covariates)
    base, offset = BaseModel(outcome, np.ones(400)), OFFSET / outcome.y_scale
    x, table = encoding.encode(covariates), base.table(offset, V)
    data = core_data(x, encoding.n_levels, base.rows, table, COHORT.w.to_numpy(), np.arange(400))
    return base, data, base.fit(offset, V)


@pytest.mark.parametrize("name", TREES)
def test_root_tests(name):
    expected = TREES[name]
    base, data, fit = prepared(name, COHORT[list(expected["root_statistic"])])
    statistic, log_p = root_tests(data, fit.score[base.rows])
    assert statistic == pytest.approx(list(expected["root_statistic"].values()), rel=1e-4)
    assert np.exp(log_p) == pytest.approx(list(expected["root_p_value"].values()), rel=1e-3, abs=0)


@pytest.mark.parametrize("name", TREES)
def test_each_rows_leaf(name):
    base, data, fit = prepared(name, X)
    rules, seed = TreeOptions(min_leaf=30, max_depth=3, min_arm=0), np.zeros(1, np.uint64)
    tree, _ = grow_trees(base.outcome.likelihood, data, base.model(fit.theta), rules, seed, 400, 0)
    leaf = np.zeros(400)
    for node, (variable, first, size) in enumerate(tree.nodes):
        if variable == LEAF:
            leaf[base.rows[tree.members[first : first + size]]] = node
    expected = np.array(TREES[name]["leaf_of_row"])
    assert pd.factorize(leaf)[0].tolist() == pd.factorize(expected)[0].tolist()
