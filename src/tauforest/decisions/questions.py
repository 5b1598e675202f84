"""What all of `ModelForest`'s questions share: the fitted state, and reading their arguments."""

import copy
import warnings
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tauforest import checks
from tauforest.checks import Column, Floats, Label, Table
from tauforest.errors import DataWarning, InputError
from tauforest.estimates.absolute import Members, members_of
from tauforest.estimates.estimand import OWN_POPULATIONS, By, Group, Population
from tauforest.fit.fit import Fit
from tauforest.fit.target import Target
from tauforest.fit.transport import Transport
from tauforest.inference.conventions import EffectEstimator
from tauforest.inference.missing import MissingOutcomes, read_with_gaps
from tauforest.inputs.covariates import as_frame
from tauforest.inputs.screening import named_like_patient
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair
from tauforest.inputs.units import read_new
from tauforest.threads import thread_count

GIVEN_GROUPS = Group(By.COVARIATE)  # those of a user's own labels


class Questions(EffectEstimator):
    """An estimator that has a `Fit`."""

    n_jobs: int | None
    ties: str
    _state: Fit
    _training_rows: pd.DataFrame | None = None  # the index that `fit` saw; no file holds it
    _arm: Label | None = None  # what `arm` is by default, after `of_arm`

    def of_arm(self, arm: Label) -> Self:
        """The same fit, in which every question concerns this one of `contrasts_` by default."""
        self._study.treatment.pair(arm)
        view = copy.copy(self)
        view._arm = arm
        return view

    @property
    def fit_(self) -> Fit:
        """The fitted models, for the layers that put their own estimands to them."""
        check_is_fitted(self)
        self._state.n_threads = thread_count(self.n_jobs)
        return self._state

    @property
    def _study(self) -> Study:
        return self.fit_.study

    def _new_rows(self, X: Table) -> Floats:
        return read_new(X, self._study.encoding, self.fit_.scales)

    def _patients(self, X: Table) -> Floats:
        """`_new_rows`, for answers that need only the modifiers, if any were named."""
        encoding, modifiers = self._study.encoding, self.fit_.record.modifiers
        is_whole = np.ndim(X) == 2 and np.shape(X)[1] == len(encoding.names) - len(
            encoding.optional
        )
        if not modifiers or (is_whole and not isinstance(checks.as_pandas(X), pd.DataFrame)):
            return self._new_rows(X)
        known = read_new(X, encoding.of_columns(modifiers), self.fit_.scales)
        x = np.full((len(known), len(encoding.names)), np.nan)
        x[:, modifiers] = known
        return x

    @property
    def modifiers_(self) -> list[str]:
        """The covariates that patients' effects are given, if `fit` was told to use only some."""
        return [self._study.encoding.names[j] for j in self.fit_.record.modifiers]

    def _target(self, target: str | Table, pair: Pair) -> Target:
        if isinstance(target, str):
            return Target(cast(Population, checks.choice(target, "target", OWN_POPULATIONS)), pair)
        transport = Transport.to(self._new_rows(target), self.fit_)
        if lacking := int(np.sum(~transport.covered)):
            warnings.warn(
                f"the study has too few patients like {lacking:,} of the target's "
                f"{transport.covered.size:,}, so the answer is for the others. covers() says which",
                DataWarning,
                stacklevel=3,
            )
        return Target("another table", transport=transport)

    def _pair(self, arm: Label | None, versus: Label | None) -> Pair:
        return self._study.treatment.pair(self._arm if arm is None else arm, versus)

    def _pairs(self, arm: Label | None, versus: Label | None) -> list[Pair]:
        """The one pair that is named, or else every other arm against `versus`."""
        treatment = self._study.treatment
        if arm is not None or self._arm is not None or not treatment.has_several_arms:
            return [self._pair(arm, versus)]
        first = 0 if versus is None else treatment.position_of(versus, "versus")
        return [Pair(first, k) for k in range(len(treatment.labels)) if k != first]

    def _column(self, values: Column | str, name: str) -> pd.Series:
        """A value for each training row, or the covariate of this name."""
        encoding = self._study.encoding
        if isinstance(values, str):
            j = encoding.names.index(checks.choice(values, name, encoding.names))
            return encoding.of_columns([j]).decode(self._study.x[:, [j]])[values]
        checks.same_order(X=self._training_rows, **{name: values})
        return checks.column(values, name, self._study.n)

    def _score(self, score: Column | str | None) -> Floats | None:
        if score is None:
            return None
        return checks.numbers(self._column(score, "score"), "score", open_ended=True)

    def _groups(self, labels: Column | str, name: str, most: int) -> tuple[Members, list[Label]]:
        """Each group's training rows, and the groups' labels."""
        codes, names = pd.factorize(self._column(labels, name), sort=True)
        if not 0 < len(names) <= most:
            raise InputError(f"{name} has {len(names)} groups; give 1 to {most}")
        return members_of(GIVEN_GROUPS, codes, range(len(names))), list(names)

    def _second_cohort(
        self, X: Table, y: Table, treatment: Column, observed: Column | None, **more: Any
    ) -> tuple[Study, MissingOutcomes | None]:
        """Other patients under the fitted model's family, with its covariates alone."""
        fit, first = self.fit_, self._study
        checks.same_order(X=X, y=y, treatment=treatment, observed=observed, **more)
        family, names = first.outcome.family, first.encoding.names
        if isinstance(X := checks.as_pandas(X), pd.DataFrame):  # an id shows repeated patients
            X = as_frame(X)
            X = X[[name for name in X if name in names or named_like_patient(name)]]
        arms = first.treatment.read_like(treatment, len(as_frame(X)))
        more |= {"family": family.name, "link": family.link, "ties": self.ties}
        return read_with_gaps(
            X, y, arms, observed, fit.seed, fit.n_threads, cause=first.outcome.label, **more
        )
