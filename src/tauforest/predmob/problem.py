"""The checked inputs of a predMOB analysis, and what every adjustment of them shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from tauforest import checks
from tauforest.checks import Column, Floats, Table
from tauforest.core.regression import Terms
from tauforest.errors import InputError, NotEstimable
from tauforest.families.registry import FAMILIES, get_family
from tauforest.inputs.arrays import screen_covariates
from tauforest.inputs.covariates import Encoding, Variable, as_frame
from tauforest.inputs.study import Study
from tauforest.predmob.linear import MAX_TERMS, Columns, logistic_propensity


@dataclass(frozen=True)
class MarkerProblem:
    """A study whose covariates are the candidate markers, and the confounders to adjust for."""

    study: Study
    candidates: list[Variable]
    confounders: list[Variable]
    offset: Floats  # (n,): known, and midway between the arms; on the outcome's internal scale
    given_propensity: Floats | None
    matchings: dict[tuple[str, str], Any] = field(default_factory=dict)  # those made so far

    @classmethod
    def of(
        cls,
        study: Study,
        confounders: list[Variable] | None = None,
        propensity: float | Column | None = None,
        offset: Column | Table | None = None,
    ) -> Self:
        """From a checked study. By default its covariates are the confounders too."""
        n, candidates = study.n, study.encoding.variables(study.x)
        known = np.zeros(n) if offset is None else checks.offsets(offset, n).mean(axis=1)
        given = None if propensity is None else checks.propensities(propensity, n)
        known = known / study.outcome.y_scale
        return cls(study, candidates, confounders or candidates, known, given)

    @classmethod
    def read(
        cls,
        family: str,
        X: Table,
        y: Column | Table,
        treatment: Column,
        confounders: Sequence[str] | Table | None = None,
        sample_weight: Column | None = None,
        groups: Column | None = None,
        propensity: float | Column | None = None,
        offset: Column | Table | None = None,
    ) -> Self:
        """From the arguments of `PredMOB.fit`."""
        served = [name for name in FAMILIES if get_family(name).predmob_family == name]
        checks.choice(family, "family", served)
        checks.same_order(X=X, y=y, confounders=confounders, propensity=propensity, offset=offset)
        study = Study.read(
            X,
            y,
            treatment,
            propensity=propensity,
            family=family,
            sample_weight=sample_weight,
            groups=groups,
        )
        if confounders is None:
            return cls.of(study, None, propensity, offset)
        variables = _read_confounders(confounders, X, y, study)
        return cls.of(study, variables, propensity, offset)

    @cached_property
    def columns(self) -> Columns:
        """The confounders' main effects, before they are laid out for the core."""
        return Columns.main_effects(self.confounders)

    @cached_property
    def terms(self) -> Terms:
        """The confounders' main effects."""
        self.check_terms(self.study.n)
        return self.columns.terms()

    def check_terms(self, n_rows: int) -> None:
        """Refuse a regression on the confounders that so many rows cannot support."""
        if self.columns.size > min(n_rows // 2, MAX_TERMS):
            widest = max(self.confounders, key=lambda v: len(v.levels or ()))
            example = f", {len(widest.levels)} for {widest.name!r}" if widest.levels else ""
            raise NotEstimable(
                f"The confounders need {self.columns.size} terms{example}. The limit is half of "
                f"the {n_rows} rows that a model is fitted to, and at most {MAX_TERMS}. "
                "Name fewer in confounders=, or merge levels."
            )

    @cached_property
    def propensity(self) -> Floats:
        """(n,): the given propensity, or that of a logistic model of the confounders."""
        if self.given_propensity is not None:
            return self.given_propensity
        return logistic_propensity(self.terms, self.study.treated, self.study.weight)


def _read_confounders(
    confounders: Any, X: Table, y: Column | Table, study: Study
) -> list[Variable]:
    """From names of columns of X, or from a table of their own."""
    if isinstance(confounders, list | tuple) and np.ndim(confounders) == 1:
        frame, names = as_frame(X), list(map(str, confounders))
        if absent := [name for name in names if name not in frame]:
            raise InputError(f"confounders names columns that X lacks: {absent}")
        confounders = frame[names]
    if np.ndim(confounders) != 2 or len(confounders) != study.n or not np.size(confounders):
        raise InputError(
            f"confounders must be column names of X, or a table with its {study.n} rows, "
            f"but has shape {np.shape(confounders)}"
        )
    frame = as_frame(screen_covariates(confounders, y, study.treated, study.cluster))
    encoding = Encoding.learn(frame)
    return encoding.variables(encoding.encode(frame))
