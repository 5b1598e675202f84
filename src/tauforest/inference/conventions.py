"""Where an estimator of effects must differ from scikit-learn's base class."""

import traceback
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from tauforest.errors import InputError


class EffectEstimator(BaseEstimator):
    """An estimator whose `predict` gives a treatment's effect, and not the outcome."""

    # With scikit-learn's metadata routing, a pipeline or a search hands on the treatment.
    __metadata_request__fit: ClassVar = {"treatment": True}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags

    def __dir__(self) -> list[str]:
        # To display an estimator, scikit-learn reads all that is listed here. Properties are
        # left out, because they compute their answers.
        kind = type(self)
        return [n for n in object.__dir__(self) if not isinstance(getattr(kind, n, 0), property)]

    def _note_columns(self, names: list[str]) -> None:
        """The columns that `fit` was given, with any that it left out."""
        self.feature_names_in_, self.n_features_in_ = np.array(names, object), len(names)


def refuse_outcome_metrics() -> None:
    """Raises InputError if one of scikit-learn's metric scorers is asking for predictions.

    It would compare tau with y. scikit-learn has no tag by which an estimator can decline, and a
    scorer calls `predict` just as a user does. So the callers are searched for an object of the
    kind that `make_scorer` returns. A scoring function of the user's own is not affected.
    """
    for frame, _ in traceback.walk_stack(None):
        in_metrics = str(frame.f_globals.get("__name__")).startswith("sklearn.metrics.")
        if in_metrics and _is_metric_scorer(frame.f_locals.get("self")):
            raise InputError(
                "predict gives the treatment's effect, so a metric cannot compare it with y. "
                "Leave out `scoring` to use ModelForest.score, or give a function of your own"
            )


def _is_metric_scorer(caller: object) -> bool:
    from sklearn.metrics import make_scorer, r2_score  # slow to import, and seldom needed

    return isinstance(caller, type(make_scorer(r2_score)))
