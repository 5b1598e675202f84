"""Both estimators inside scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from made_up import cohort
from sklearn.metrics import check_scoring, get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_html_repr, get_tags

from tauforest import InputError, ModelForest, PredMOB, load

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")

x, y, w, truth = cohort("normal", n=900, tau=lambda x: 2.0 * (x[:, 4] > 0), confounding=0)
ESTIMATORS = [ModelForest(method="naive", n_estimators=20), PredMOB(n_estimators=5)]


@pytest.mark.parametrize("estimator", [*ESTIMATORS, ModelForest(n_estimators=5)])
def test_display_computes_nothing(estimator, monkeypatch):
    unfitted, fitted = sklearn.clone(estimator), sklearn.clone(estimator).fit(x, y, w)
    for name in ("oob_effect_", "importance_", "_study", "record_"):
        monkeypatch.setattr(ModelForest, name, property(lambda _: pytest.fail("it was computed")))
    for shown in (unfitted, fitted):
        assert type(estimator).__name__ in estimator_html_repr(shown)
        assert "predict" in dir(shown) and shown._repr_mimebundle_()["text/plain"] == repr(shown)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_columns_that_are_left_out_still_count_as_given(estimator, tmp_path):
    X = pd.DataFrame(x, columns=list("abcde")).assign(patient_id=np.arange(900))
    fitted = sklearn.clone(estimator).fit(X, y, w)
    fitted.save(tmp_path / "m")
    for model in (fitted, load(tmp_path / "m")):
        assert model.n_features_in_ == 6 and model.feature_names_in_.tolist() == list(X)
    assert get_tags(fitted).input_tags.allow_nan


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_no_metric_compares_tau_with_the_outcome(estimator):
    search = GridSearchCV(estimator, {}, scoring="neg_mean_squared_error", error_score="raise")
    with pytest.raises(InputError, match="cannot compare it with y"):
        search.fit(x, y, treatment=w)
    with pytest.raises(InputError, match="cannot compare it with y"):
        get_scorer("r2")(sklearn.clone(estimator).fit(x, y, w), x, y)
    pipeline = make_pipeline(FunctionTransformer(), sklearn.clone(estimator).fit(x, y, w))
    for scoring in ("r2", ["r2", "neg_mean_absolute_error"]):
        with pytest.raises(InputError, match="cannot compare it with y"):
            check_scoring(pipeline, scoring)(pipeline, x, y)
    own = {"spread": lambda model, X, _: model.predict(X).std()}
    search.set_params(scoring=own, refit="spread", cv=2)
    assert search.fit(x, y, treatment=w).best_score_ > 0.5


def test_a_search_by_score_finds_the_better_model_of_tau():
    search = GridSearchCV(ESTIMATORS[0], {"max_depth": [0, 2]}, cv=2, error_score="raise")
    with pytest.raises(InputError, match="enable_metadata_routing"):
        search.fit(x, y, treatment=w)
    with sklearn.config_context(enable_metadata_routing=True):
        search.fit(x, y, treatment=w)
    constant, varying = search.cv_results_["mean_test_score"]
    # The gain is half of the variance that tau explains, 1/4, over that of y.
    assert -0.01 < constant <= 0 and varying == pytest.approx(0.125 / y.var(), rel=0.35)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_pipeline_routes_the_treatment(estimator):
    pipeline = make_pipeline(FunctionTransformer(np.negative), sklearn.clone(estimator))
    with sklearn.config_context(enable_metadata_routing=True):
        effects = pipeline.fit(x, y, treatment=w).predict(x)
    assert np.array_equal(effects, sklearn.clone(estimator).fit(-x, y, w).predict(-x))
