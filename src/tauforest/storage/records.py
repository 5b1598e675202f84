"""What a model file of the current format holds. docs/model-files.md describes the archive.

The fields of these records, and of the dataclasses within them, are the format. To rename or
remove one after a release, raise `archive.FORMAT` and add a migration.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from tauforest.checks import Floats, Integers
from tauforest.core.layout import Trees
from tauforest.estimates.views import Names
from tauforest.families.scales import EffectScale
from tauforest.inference.departure import Departure
from tauforest.inference.missing import MissingOutcomes
from tauforest.inference.prognosis import Prognosis
from tauforest.inference.recalibration.model import Recalibration
from tauforest.inputs.covariates import Encoding
from tauforest.inputs.overlap import Overlap
from tauforest.inputs.study import Study
from tauforest.inputs.units import Scale
from tauforest.learners.ensemble import ForestOptions
from tauforest.learners.local import LocalForest
from tauforest.learners.stack import Stack


@dataclass(frozen=True)
class TableOrigin:
    """What `tauforest predict` and `validate` need to treat a new table as the first one was."""

    missing: list[Any]  # the user's codes for missing values
    comparison: str  # such as "Drug versus Placebo"
    ranges: dict[str, list[float]]  # each numeric covariate's least and greatest value
    settings: dict[str, Any] = field(default_factory=dict)  # the analysis's, with its horizon
    labels: dict[str, dict[str, str]] = field(default_factory=dict)  # `analysis.labels.Labels`
    has_competing_events: bool = False
    censored: list[str] = field(default_factory=list)  # the labels that are, with --competing
    has_rule: bool = False  # do those settings give a treatment rule?
    patients: Integers | None = None  # each training row's patient, numbered from 0
    grades: list[int] = field(default_factory=list)  # each arm's verdict on who benefits
    shows_bias: bool = False  # does a negative control?


@dataclass(frozen=True, repr=False)  # a displayed estimator must not print its patients
class ForestRecord:
    """A fitted `ModelForest`. A paper's method has `forests`, and gets `stacks` when asked.

    Those lists have an entry for each arm but the control. `prognosis` comes with the stacks, and
    `censoring_risk` and `departure` with the first question that needs them.
    """

    settings: dict[str, Any]  # the estimator's parameters
    study: Study
    options: ForestOptions
    propensity: Floats | None  # this and the next are those of `Nuisances`
    eta_by_arm: Floats | None
    overlap: Overlap
    forests: list[LocalForest] = field(default_factory=list)
    stacks: list[Stack] = field(default_factory=list)
    competing: "list[ForestRecord]" = field(default_factory=list)  # one for each other cause
    diagnostics: dict[str, int] = field(default_factory=dict)
    origin: TableOrigin | None = None
    columns_given: list[str] | None = None  # with those that were left out; format 1 lacks them
    #: The fields of `Nuisances` that a paper's method fitted itself. The stack fits them anew.
    single_split: list[str] = field(default_factory=list)
    missing: MissingOutcomes | None = None
    prognosis: Prognosis | None = None
    censoring_risk: Floats | None = None  # (n,)
    departure: Departure | None = None  # of a dose's response from a straight line
    has_sought_departure: bool = False
    of_format_1: bool = False  # if so, its prognosis is fitted as that format's release did
    first_events: "ForestRecord | None" = None  # where events recur: the fit for absolute effects
    names: Names | None = None  # earlier formats lack them
    recalibration: Recalibration | None = None  # of the default method; earlier formats lack it
    # The fits of further outcomes, to the same rows and with the same propensity.
    harms: "list[ForestRecord]" = field(default_factory=list)
    negative_controls: "list[ForestRecord]" = field(default_factory=list)
    #: The positions of the covariates that patients' effects are given; empty for all of them.
    modifiers: list[int] = field(default_factory=list)

    def with_modifiers(self, modifiers: list[int]) -> "ForestRecord":
        """For every cause, and for first events too."""
        competing = [other.with_modifiers(modifiers) for other in self.competing]
        first = self.first_events and self.first_events.with_modifiers(modifiers)
        return replace(self, modifiers=modifiers, competing=competing, first_events=first)

    def of_cause(self, position: int) -> "ForestRecord":
        """The same fits, with another cause as the one of interest. Its own position is 0."""
        records = [replace(self, competing=[], first_events=None), *self.competing]
        first = self.first_events and self.first_events.of_cause(position)
        chosen = records.pop(position)
        chosen = replace(chosen, censoring_risk=self.censoring_risk, names=None)
        return replace(chosen, competing=records, first_events=first)


@dataclass
class PredMOBRecord:
    """A fitted `PredMOB`."""

    settings: dict[str, Any]
    encoding: Encoding
    variable_kinds: Integers  # `core.layout.Data.n_levels`
    trees: Trees
    y_scale: float
    scale: EffectScale
    weights: Floats  # (n,)
    propensity: Floats | None
    oob_effect: Floats
    importance: pd.DataFrame
    balance: pd.DataFrame
    overlap: Overlap
    diagnostics: dict[str, int]
    columns_given: list[str] | None = None  # as for `ForestRecord`
    scales: list[Scale] = field(default_factory=list)  # earlier releases kept none


@dataclass
class PooledRecord:
    """A `PooledForest`."""

    forests: list[ForestRecord]  # one for each imputation


Record = ForestRecord | PredMOBRecord | PooledRecord
RECORDS: dict[str, type[Record]] = {
    "ModelForest": ForestRecord,
    "PredMOB": PredMOBRecord,
    "PooledForest": PooledRecord,
}


def plain_settings(parameters: dict[str, Any], seed: int) -> dict[str, Any]:
    """An estimator's parameters as JSON holds them. A generator becomes the seed drawn from it."""
    values = {
        name: value.item() if hasattr(value, "item") else value
        for name, value in parameters.items()
    }
    return values | {"random_state": None if values["random_state"] is None else seed}
