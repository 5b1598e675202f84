"""GBSG2 against R: glm, optmatch 0.10.8 with tol = 1e-9, and partykit 1.2-27's glmtree."""

import numpy as np
import pandas as pd
import pytest
from numba import types
from scipy.spatial.distance import cdist
from scipy.special import logit

from tauforest.core import layout
from tauforest.core.jit import entry
from tauforest.core.newton import gather, minimise, new_solver
from tauforest.core.splits.fluctuation import fluctuation_test, prepare_fluctuation
from tauforest.core.splits.permutation import sum_moments
from tauforest.core.splits.search import USUAL_ZEROS, new_search
from tauforest.learners.ensemble import core_data
from tauforest.predmob import matching
from tauforest.predmob.adjustment import weigh
from tauforest.predmob.estimator import PredMOB
from tauforest.predmob.forest import variable_kinds
from tauforest.predmob.linear import fit_linear, linear_predictor, no_terms
from tauforest.predmob.problem import MarkerProblem
from tauforest.studies.markers.gbsg2 import CANDIDATES, CONFOUNDERS

TERMS = [
    "age",
    "menostat: Post",
    "tsize",
    "tgrade: II",
    "tgrade: III",
    "pnodes",
    "progrec",
    "estrec",
]
# fmt: off
R = {
    686: {
        "propensity": [-2.23507260, 0.02274570, 0.83873734, -0.00188563, -0.15422332, -0.32124749,
                       0.00879927, 0.00016671, 0.00068293],
        "deviance": 832.08792, "weights": 1371.685672,
        "before": [0.574211, 0.612862, -0.057347, 0.050202, -0.116905, 0.034312, 0.104355,
                   0.286043],
        "after": [-0.005464, 0.000214, 0.009255, 0.005514, -0.006421, 0.014175, 0.014284, 0.010855],
        "matching": {"propensity": (0.8123135666, 194), "logit": (4.162516838, 194),
                     "mahalanobis": (462.1415599, 243)},
    },
    623: {
        "propensity": [-2.38745770, 0.02449134, 0.69236786, -0.00078190, -0.03466688, -0.15295398,
                       0.00761912, 0.00038480, 0.00073699],
        "deviance": 766.76536, "weights": 1244.955922,
        "before": [0.541642, 0.552532, -0.034967, 0.059245, -0.091434, 0.043462, 0.132295,
                   0.292288],
        "after": [0.001505, 0.002797, 0.005048, -0.003119, -0.002384, 0.014530, 0.017926, 0.014544],
        "matching": {"propensity": (0.9376699987, 176), "logit": (4.944027252, 176),
                     "mahalanobis": (433.2153265, 223)},
    },
}
OUTCOME_MODEL = [1.63379520, 0.02169619, -0.13823512, -0.00946776, -1.07320047, -1.47014944,
                 -0.08784254, 0.00407989, -0.00083113]
# Statistics, then p-values, in the order of CANDIDATES.
ROOT_TESTS = {
    "unadjusted": ([13.155096, 7.684025, 1.950085, 2.143907, 2.953673, 8.732398],
                   [0.007232, 0.005571, 0.860173, 0.342339, 0.634296, 0.057280]),
    "offset": ([3.727232, 0.019519, 2.866191, 5.042828, 3.120549, 11.793644],
               [0.480931, 0.888890, 0.653264, 0.080346, 0.598933, 0.013809]),
    "iptw": ([3.605354, 0.026988, 1.811624, 2.124097, 3.910195, 8.548111],
             [0.503215, 0.869512, 0.890211, 0.345747, 0.448871, 0.062286]),
    "normal": ([31.697205, 27.607333, 1.515515, 1.393258, 2.136881, 8.518124],
               [7.5236e-07, 1.4861e-07, 0.948547, 0.498262, 0.818219, 0.063139]),
}
# fmt: on
NUMERIC = ["age", "tsize", "progrec", "estrec"]


def r_design(patients):
    dummies = [patients.menostat == "Post", patients.tgrade == "II", patients.tgrade == "III"]
    columns = [patients.age, dummies[0], patients.tsize, *dummies[1:]]
    rest = patients[["pnodes", "progrec", "estrec"]]
    return np.column_stack([np.ones(len(patients)), *columns, rest]).astype(float)


def cohort_of(patients, X=None, family="binomial", offset=None):
    X = patients[CANDIDATES] if X is None else X
    y = patients.y if "y" in patients else patients.cens
    return MarkerProblem.read(family, X, y, patients.horTh, patients[CONFOUNDERS], offset=offset)


def without_ties(patients):
    """Each number replaced by its rank, with ties in row order as in partykit."""
    return patients[CANDIDATES].assign(**patients[NUMERIC].rank(method="first") / 7)


@pytest.fixture(params=[686, 623])
def patients(request, trial, analysed):
    return trial if request.param == 686 else analysed


def test_counts(trial, analysed):
    assert trial.horTh.value_counts().to_dict() == {"no": 440, "yes": 246}
    assert pd.crosstab(analysed.horTh, analysed.y).to_numpy().tolist() == [[115, 281], [50, 177]]
    assert analysed.y[analysed.time == 730].tolist() == [0]


def test_propensity_model(patients):
    expected, cohort = R[len(patients)], cohort_of(patients)
    coefficients = np.linalg.lstsq(r_design(patients), logit(cohort.propensity))[0]
    assert coefficients == pytest.approx(expected["propensity"], abs=1e-6)
    own = np.where(cohort.study.treated, cohort.propensity, 1 - cohort.propensity)
    assert -2 * np.log(own).sum() == pytest.approx(expected["deviance"], abs=1e-5)
    assert (1 / own).sum() == pytest.approx(expected["weights"], abs=1e-4)


def test_balance(patients):
    forest = PredMOB("binomial", "iptw", n_estimators=1, marker_test=False)
    balance = forest.fit(patients[CONFOUNDERS], patients.cens, patients.horTh).balance_
    balance.loc["menostat: Post"] = -balance.loc["menostat: Pre"]
    for column in ("before", "after"):
        assert balance.loc[TERMS, column].tolist() == pytest.approx(
            R[len(patients)][column], abs=1e-6
        )


@pytest.mark.parametrize("distance", ["propensity", "logit", "mahalanobis"])
def test_full_matching_totals(patients, distance):
    cohort = cohort_of(patients)
    sets, treated = weigh(cohort, "full", False, 0, distance).clusters, cohort.study.treated == 1
    if distance == "mahalanobis":
        x = r_design(patients)[:, 1:]
        apart = cdist(x[treated], x[~treated], "mahalanobis", VI=np.linalg.inv(np.cov(x.T)))
    else:
        score = logit(cohort.propensity) if distance == "logit" else cohort.propensity
        apart = np.abs(score[treated, None] - score[~treated])
    total, n_sets = R[len(patients)]["matching"][distance]
    assert apart[sets[treated, None] == sets[~treated]].sum() == pytest.approx(total, rel=1e-6)
    assert len(set(sets)) == n_sets
    assert matching.UNMATCHED not in sets


def test_outcome_model(analysed):
    cohort = cohort_of(analysed)
    v, weight = cohort.study.treated - 0.5, cohort.study.weight
    fit = fit_linear(cohort.study.outcome, cohort.terms, v, weight, cohort.offset)
    offset = fit.model.start[0] + linear_predictor(cohort.terms, fit.parameters)
    assert np.linalg.lstsq(r_design(analysed), offset)[0] == pytest.approx(OUTCOME_MODEL, abs=1e-6)
    assert fit.parameters[-1] == pytest.approx(0.32029742, abs=1e-6)


@entry(
    types.float64[:, ::1](layout.LIKELIHOOD_POINTER, layout.DATA, layout.MODEL, layout.TREE_OPTIONS)
)
def root_tests(likelihood, data, model, rules):
    p, n = data.ranks.shape
    rows = np.arange(n).astype(np.uint32)
    solver, search = new_solver(data.table, n, model), new_search(data, USUAL_ZEROS)
    gather(data.table, rows, solver.block)
    for _ in range(2):  # the second fit starts at the optimum, so its scores are exact
        minimise(likelihood, n, model, solver, 0.0)
    totals = prepare_fluctuation(solver.block, n, rules, search.scores)
    sum_moments(data.x, rows, search)
    result = np.zeros((2, p))
    for j in range(p):
        result[0, j], result[1, j] = fluctuation_test(data, rows, j, rules.min_leaf, totals, search)
    return result


def at_root(analysed, X, case, counts=None):
    """The statistics and p-values, and each row's weighted score."""
    offset = r_design(analysed) @ OUTCOME_MODEL if case == "offset" else None
    cohort = cohort_of(analysed, X, "normal" if case == "normal" else "binomial", offset)
    design, v = cohort.study, cohort.study.treated - 0.5
    weights = weigh(cohort, "inverse" if case == "iptw" else None, False, 0, "").weights
    weights = weights if counts is None else counts.astype(float)
    fit = fit_linear(cohort.study.outcome, no_terms(design.n), v, weights, cohort.offset)
    kinds, rows = variable_kinds(cohort), np.arange(design.n)
    data = core_data(design.x, kinds, rows, fit.table, design.treated, design.cluster)
    rules = layout.TreeOptions(min_leaf=20, case_weights=counts is not None)
    statistic, log_p = root_tests(cohort.study.outcome.likelihood, data, fit.model, rules)
    return statistic, np.exp(log_p), fit.score * v, weights


@pytest.mark.parametrize("case", ROOT_TESTS)
def test_root_tests_with_ties_broken_by_row(analysed, case):
    statistic, p, _, _ = at_root(analysed, without_ties(analysed), case)
    expected_statistic, expected_p = map(np.array, ROOT_TESTS[case])
    assert statistic == pytest.approx(expected_statistic, abs=1e-4)
    numeric = np.isin(CANDIDATES, NUMERIC)
    assert p[~numeric] == pytest.approx(expected_p[~numeric], rel=2e-4)
    # partykit's supLM p-values approximate a simulation on a grid, and lie below the limit's.
    assert p[numeric] == pytest.approx(expected_p[numeric], abs=0.035)
    assert logit(p[numeric]) == pytest.approx(logit(expected_p[numeric]), abs=0.55)


@pytest.mark.parametrize("case", ROOT_TESTS)
def test_ties_explain_the_other_root_statistics(analysed, case):
    """Ours is the maximum of partykit's process over the places where the value changes."""
    statistic, _, score, _ = at_root(analysed, analysed[CANDIDATES], case)
    k = np.arange(1, 623)
    for name in NUMERIC:
        j, order = CANDIDATES.index(name), np.argsort(analysed[name].to_numpy(), kind="stable")
        process = score[order].cumsum()[:-1] ** 2 / (score @ score * k / 623 * (1 - k / 623))
        inside, changes = (k >= 63) & (k <= 560), np.diff(analysed[name].to_numpy()[order]) > 0
        assert process[inside].max() == pytest.approx(ROOT_TESTS[case][0][j], abs=1e-4)
        assert process[inside & changes].max() == pytest.approx(statistic[j], abs=1e-4)


@pytest.mark.filterwarnings("ignore:.*rows repeat:tauforest.DataWarning")
@pytest.mark.parametrize("case", ["unadjusted", "normal"])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_case_weights_give_the_tests_of_replicated_rows(analysed, case, missing):
    rng = np.random.default_rng(0)
    counts, X = rng.integers(1, 5, len(analysed)), analysed[CANDIDATES]
    X = X.assign(size=pd.Categorical(X.tsize % 4)).mask(rng.random((len(X), 7)) < missing)
    copies = np.repeat(np.arange(len(X)), counts)
    replicated = at_root(*(t.iloc[copies].reset_index(drop=True) for t in (analysed, X)), case)
    statistic, p, _, _ = at_root(analysed, X, case, counts)
    assert statistic == pytest.approx(replicated[0], rel=1e-6)
    assert p == pytest.approx(replicated[1], rel=1e-5)


def one_tree(patients, X, family="binomial", adjustment="none", offset=None, **settings):
    """Each patient's effect in a single tree on all rows."""
    forest = PredMOB(family, adjustment, 1, max_samples=1.0, marker_test=False, **settings)
    forest.fit(X, patients.y, patients.horTh, confounders=patients[CONFOUNDERS], offset=offset)
    return forest.predict(X)


# partykit's trees: a leaf's effect, or the variable, the left child's rule and both children.
YOUNG = ("estrec", "estrec <= 19", -0.334108, 2.326302)
R_TREES = {
    "unadjusted": (
        "menostat",
        "menostat == 'Pre'",
        ("age", "age <= 37", YOUNG, -1.149083),
        0.119927,
    ),
    "offset": ("estrec", "estrec <= 0", -0.968967, 0.532100),
}


def follow(node, patients, case):
    """Check one node of partykit's tree and those below it; returns their objective."""
    offset = r_design(patients) @ OUTCOME_MODEL * (case == "offset")
    p = at_root(patients, without_ties(patients), case)[1]
    if isinstance(node, float):
        assert p.min() > 0.05
        effect = one_tree(patients, patients[CANDIDATES], offset=offset, max_depth=0)
        assert effect == pytest.approx(node, abs=1e-5)
        eta = offset + effect * ((patients.horTh == "yes") - 0.5)
        return np.logaddexp(0, (1 - 2 * patients.y) * eta).sum()
    variable, rule, left, right = node
    assert CANDIDATES[p.argmin()] == variable and p.min() <= 0.05
    effect = one_tree(patients, patients[[variable]], offset=offset, max_depth=1, alpha=1)
    is_left = patients.eval(rule).to_numpy()
    assert np.array_equal(effect == effect[is_left][0], is_left)
    return follow(left, patients[is_left], case) + follow(right, patients[~is_left], case)


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
@pytest.mark.parametrize(
    ("case", "objective"), [("unadjusted", 420.192842), ("offset", 312.264679)]
)
def test_trees_node_by_node_with_ties_broken_by_row(analysed, case, objective):
    assert follow(R_TREES[case], analysed, case) == pytest.approx(objective, abs=1e-4)


def test_two_of_partykits_splits_exist_only_inside_ties(analysed):
    """Between distinct values, age before the menopause and estrec with the offset fall short."""
    X, before = analysed[CANDIDATES], analysed.menostat == "Pre"
    assert 0.05 < at_root(analysed[before], X[before], "unadjusted")[1].min() < 0.08
    assert one_tree(analysed, X) == pytest.approx(np.where(before, -0.791418, 0.119927), abs=1e-5)
    assert 0.05 < at_root(analysed, X, "offset")[1].min() < 0.08
    offset = r_design(analysed) @ OUTCOME_MODEL
    assert one_tree(analysed, X, offset=offset) == pytest.approx(0.32029742, abs=1e-5)


def test_iptw_tree_does_not_split(analysed):
    effect = one_tree(analysed, analysed[CANDIDATES], adjustment="iptw")
    assert effect == pytest.approx(0.218382, abs=1e-5)


def test_normal_tree(analysed):
    expected = np.where(analysed.menostat == "Pre", -0.7578125, -0.038147)
    assert one_tree(analysed, analysed[CANDIDATES], "normal") == pytest.approx(expected, abs=1e-6)
