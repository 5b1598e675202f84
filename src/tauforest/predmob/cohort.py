"""The checked inputs of a predMOB analysis, and what every adjustment of them shares."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from tauforest import checks
from tauforest.checks import Floats
from tauforest.core.regression import Terms
from tauforest.covariates import Encoding, as_frame
from tauforest.design import Design
from tauforest.families import Outcome, read_outcome
from tauforest.overlap import Overlap, find_overlap
from tauforest.predmob.linear import MAX_TERMS, Columns, Variable, logistic_propensity, variables
from tauforest.screening import screen_covariates

FAMILIES = ("normal", "binomial", "weibull")


@dataclass(frozen=True)
class Cohort:
    design: Design
    outcome: Outcome
    candidates: list[Variable]
    confounders: list[Variable]
    confounder_table: Any
    offset: Floats  # known, and midway between the arms; on the outcome's internal scale
    given_propensity: Floats | None
    matchings: dict[tuple[str, str], Any] = field(default_factory=dict)  # those made so far

    @classmethod
    def read(
        cls,
        family: str,
        X: Any,
        y: Any,
        treatment: Any,
        confounders: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        propensity: Any = None,
        offset: Any = None,
    ) -> Self:
        checks.choice(family, "family", FAMILIES)
        n = len(frame := as_frame(X))
        outcome, treated = read_outcome(y, family, n=n), checks.binary(treatment, "treatment", n)
        if isinstance(confounders, list | tuple) and np.ndim(confounders) == 1:
            if absent := [name for name in map(str, confounders) if name not in frame]:
                raise ValueError(f"confounders names columns that X lacks: {absent}")
            confounders = frame[list(map(str, confounders))]
        design = Design.read(screen_covariates(X, y, treated), treated, sample_weight, groups)
        encoding = design.encoding
        adjusting = candidates = variables(encoding, design.x)
        if confounders is not None:
            if np.ndim(confounders) != 2 or len(confounders) != n or not np.size(confounders):
                raise ValueError(
                    f"confounders must be column names of X, or a table with its {n} rows, "
                    f"but has shape {np.shape(confounders)}"
                )
            frame = as_frame(screen_covariates(confounders, y, treated))
            encoding = Encoding.learn(frame)
            adjusting = variables(encoding, encoding.encode(frame))
        if len(encoding.names) < frame.shape[1]:
            frame = frame[encoding.names]
        known = np.zeros(n) if offset is None else checks.offsets(offset, n).mean(axis=1)
        given = None if propensity is None else checks.propensities(propensity, n)
        return cls(design, outcome, candidates, adjusting, frame, known / outcome.unit, given)

    @cached_property
    def columns(self) -> Columns:
        return Columns.main_effects(self.confounders)

    @cached_property
    def terms(self) -> Terms:
        """The confounders' main effects."""
        self.check_terms(self.design.n)
        return self.columns.terms()

    def check_terms(self, n_rows: int) -> None:
        """Refuse a regression on the confounders that so many rows cannot support."""
        if self.columns.size > min(n_rows // 2, MAX_TERMS):
            widest = max(self.confounders, key=lambda v: len(v.levels or ()))
            example = f", {len(widest.levels)} for {widest.name!r}" if widest.levels else ""
            raise ValueError(
                f"The confounders need {self.columns.size} terms{example}. The limit is half of "
                f"the {n_rows} rows that a model is fitted to, and at most {MAX_TERMS}. "
                "Name fewer in confounders=, or merge levels."
            )

    @cached_property
    def propensity(self) -> Floats:
        if self.given_propensity is not None:
            return self.given_propensity
        return logistic_propensity(self.terms, self.design.treated, self.design.weight)

    def overlap(self, propensity: Floats | None) -> Overlap:
        return find_overlap(self.confounder_table, self.design.treated, propensity)
