"""ModelForest as a user meets it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from cohort import COHORT, X
from made_up import KINDS, cohort
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from tauforest import FitWarning, ModelForest
from tauforest.inputs.study import Study
from tauforest.learners.methods import METHODS
from tauforest.nuisance import fit_arms, fit_propensity

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
SURVIVAL = COHORT[["time", "event"]]
GIVEN = dict(propensity=COHORT.propensity, offset=COHORT.offset)


@pytest.mark.parametrize(("family", "link", "form"), KINDS)
def test_robinson_recovers_what_naive_misses(family, link, form):
    x, y, w, _ = cohort(family, link, form, n=3000, confounding=1.5)
    naive, robinson = (
        ModelForest(family, link, method, n_estimators=30, min_samples_leaf=60)
        .fit(x, y, w)
        .predict(x[:60])
        .mean()
        for method in ("naive", "robinson")
    )
    assert robinson == pytest.approx(0.5, abs=0.2)
    assert naive < robinson - 0.12


@pytest.mark.parametrize("method", METHODS)
def test_same_bits_for_any_threads_and_with_the_nuisances_handed_in(method):
    shared = dict(method=method, n_estimators=300, random_state=4)
    forest = ModelForest("cox", max_features=3, **shared)
    first = clone(forest).fit(X, SURVIVAL, COHORT.w)
    nuisances = dict(
        propensity=fit_propensity(X, COHORT.w, n_jobs=2, **shared),
        offset=fit_arms(X, SURVIVAL, COHORT.w, "cox", n_jobs=2, **shared),
    )
    second = clone(forest).set_params(n_jobs=3).fit(X, SURVIVAL, COHORT.w, **nuisances)
    second = pickle.loads(pickle.dumps(second))
    assert first.predict(X).tolist() == second.predict(X).tolist()
    assert first.oob_effect_.tolist() == second.oob_effect_.tolist()
    other = clone(forest).set_params(random_state=5).fit(X, SURVIVAL, COHORT.w, **nuisances)
    assert first.predict(X).tolist() != other.predict(X).tolist()


@pytest.mark.parametrize("method", ["naive", "robinson", "calibrated"])
def test_the_outcomes_unit_does_not_matter(method):
    plain, scaled = (
        ModelForest(method=method, n_estimators=30)
        .fit(X, (COHORT.y_normal + shift) * unit, COHORT.w)
        .predict(X)
        / unit
        for unit, shift in ((1, 0), (2.0**-30, 1e4))
    )
    assert scaled == pytest.approx(plain, abs=1e-4)


def test_columns_are_matched_by_name():
    forest = ModelForest(method="naive", n_estimators=20).fit(X, COHORT.y_normal, COHORT.w)
    shuffled = X.assign(extra="?", site=pd.Categorical(X.site, list("dcba"))).iloc[:, ::-1]
    assert forest.predict(shuffled).tolist() == forest.predict(X).tolist()
    assert forest.predict(X[:0]).shape == (0,)
    with pytest.raises(ValueError, match="'site' has the unseen level 'z'"):
        forest.predict(X.assign(site="z"))
    with pytest.raises(ValueError, match="lacks the columns 'x2'"):
        forest.predict(X.drop(columns="x2"))
    with pytest.raises(ValueError, match="3 columns, but the model has 6"):
        forest.predict(np.zeros((2, 3)))


def test_an_ordered_factor_is_cut_along_its_order():
    names = np.array(["low", "medium", "high"])
    codes = COHORT.x4.to_numpy() % 3
    factor = pd.DataFrame({"grade": pd.Categorical(names[codes], names, ordered=True)})
    first, second = (
        ModelForest(method="naive", n_estimators=20).fit(x, COHORT.y_normal, COHORT.w).predict(x)
        for x in (factor, codes[:, None])
    )
    assert first.tolist() == second.tolist()


def test_missing_values_learn_their_side():
    x, y, w, truth = cohort("normal", tau=lambda x: 2.0 * (x[:, 4] > 0), confounding=0)
    x[(x[:, 4] > 0) & (np.arange(2000) % 2 == 0), 4] = np.nan
    effect = ModelForest(method="robinson", n_estimators=100).fit(x, y, w).oob_effect_
    assert effect[np.isnan(x[:, 4])].mean() == pytest.approx(2, abs=0.3)
    assert effect[truth == 0].mean() == pytest.approx(0, abs=0.3)


def test_gao_weights_the_propensity_by_the_arms_variances():
    study, arms = (
        Study.read(X, COHORT.y_binary, COHORT.w, family="binomial"),
        np.tile([0.0, np.log(9)], (400, 1)),
    )
    offset, v = METHODS["gao"].columns(study, np.full(400, 0.5), arms)
    a = 0.09 / (0.09 + 0.25)
    assert v == pytest.approx(COHORT.w - a) and offset == pytest.approx(a * np.log(9))


def test_gao_for_cox_uses_the_chance_of_an_event():
    x, y, w, _ = cohort("cox", n=20_000, tau=lambda x: 1.5, confounding=0)
    mu = -0.35 * x[:, :4].sum(axis=1)
    given = Study.read(x, y, w, family="cox"), np.full(w.size, 0.5)
    _, v = METHODS["gao_w"].columns(*given, np.column_stack([mu, mu + 1.5]))
    typical = np.abs(mu) < 0.3
    assert (w - v)[typical].mean() == pytest.approx(w[typical & y.event].mean(), abs=0.02)


@pytest.mark.parametrize("method", ["naive", "calibrated"])
def test_no_events_in_an_arm_are_flagged_and_counted(method):
    with pytest.warns(FitWarning) as caught:
        forest = ModelForest("binomial", method=method, n_estimators=40)
        effect = forest.fit(X, COHORT.y_binary * COHORT.w, COHORT.w).oob_effect_
    assert "penalised" in str(caught[-1].message)
    assert np.isfinite(effect).all() and effect.min() > 1
    assert forest.diagnostics_["overall_fit_penalised"] == 1
    assert forest.diagnostics_["unbounded_node_fits"] > 0
    assert forest.average_effect().upper == np.inf and np.isinf(forest.oob_interval()).all()


def changed(column, value):
    return column.astype(object).mask(column.index == 7, value).infer_objects()


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({}, dict(y=changed(COHORT.y_normal, np.nan)), r"y is missing .* \(row 8,"),
        ({}, dict(y=changed(COHORT.y_normal, "n/a")), "y is not a number"),
        ({}, dict(y=COHORT.y_normal[1:]), "y has length 399, but there are 400"),
        ({}, dict(y=np.ones(400)), "same value"),
        ({}, dict(y=SURVIVAL), "normal family takes no censoring"),
        ({}, dict(treatment=np.ones(400)), "only one arm"),
        ({}, dict(treatment=COHORT.w + 1), "treatment must be 0/1.*'2'"),
        ({}, dict(treatment=changed(COHORT.w, None)), "treatment is missing"),
        ({}, dict(treatment=np.arange(400) < 3), "3 rows are treated"),
        ({}, dict(propensity=changed(COHORT.propensity, 1.0)), "strictly between 0 and 1"),
        ({}, dict(propensity=0), "strictly between 0 and 1"),
        ({}, dict(offset=changed(COHORT.offset, np.inf)), "offset is infinite"),
        ({}, dict(sample_weight=changed(COHORT.weight, -1.0)), "sample_weight is negative"),
        ({}, dict(groups=COHORT.site), "4 clusters"),
        ({}, dict(groups=changed(COHORT.x4, np.nan)), "groups is missing"),
        ({}, dict(exposure=COHORT.weight), "exposure belongs to the poisson"),
        ({}, dict(X=X.assign(x1=changed(X.x1, np.inf))), "'x1' is infinite"),
        ({}, dict(X=X.x1), "2-D"),
        (dict(family="gamma"), {}, "family must be one of"),
        (dict(family="cox", link="probit"), dict(y=SURVIVAL), "link of the cox family"),
        (dict(family="cox"), {}, "columns time and event"),
        (dict(family="cox"), dict(y=SURVIVAL.assign(time=changed(COHORT.time, -1))), "negative"),
        (dict(family="cox"), dict(y=SURVIVAL.assign(event=0)), "no events"),
        (dict(family="cox"), dict(y=SURVIVAL.assign(entry=COHORT.time)), "entry is not before"),
        (dict(family="cox"), dict(y=SURVIVAL.assign(cutoff=99)), "right truncation"),
        (dict(family="cox"), dict(y=COHORT[["lower", "upper"]]), "left or interval censoring"),
        (dict(family="ordinal"), dict(y=COHORT.y_binary.map({0: "low", 1: "high"})), "order of y"),
        (dict(family="poisson"), {}, "negative count"),
        (dict(family="weibull", method="gao"), dict(y=SURVIVAL), "not for weibull"),
        (dict(family="cox", test_scale=True), dict(y=SURVIVAL), "test_scale"),
        (dict(method="gao"), {}, "two columns"),
        (dict(n_estimators=0), {}, "n_estimators"),
        (dict(min_samples_leaf=0.5), {}, "min_samples_leaf"),
        (dict(n_jobs=0), {}, "n_jobs"),
    ],
)
def test_bad_arguments_are_named(settings, arguments, message):
    good = dict(X=X, y=COHORT.y_normal, treatment=COHORT.w, **GIVEN)
    with pytest.raises(ValueError, match=message):
        ModelForest(**settings).fit(**good | arguments)


def test_an_unfitted_forest_says_so():
    for ask in (lambda f: f.predict(X), lambda f: f.oob_effect_, lambda f: f.average_effect()):
        with pytest.raises(NotFittedError):
            ask(ModelForest())
