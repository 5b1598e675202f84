"""Effects among the patients of another table, who have covariates and nothing else.

The model predicts their outcomes. Its errors in the study correct that, each weighted by how much
commoner such patients are in the table than in the study (Dahabreh and others 2020).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tauforest.checks import Flags, Floats
from tauforest.errors import NotEstimable
from tauforest.families.registry import read_outcome
from tauforest.fit.fit import Choice, Fit
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.measures import Measure
from tauforest.inference.missing import whole_cohort
from tauforest.inference.predictions import Predictions
from tauforest.inputs.covariates import GROUPS, STRATA
from tauforest.inputs.limits import MIN_ROWS_PER_ARM
from tauforest.inputs.overlap import counted_chances, has_counterparts
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Treatment
from tauforest.learners.nuisances import cross_fit_propensity


@dataclass(frozen=True)
class Transport:
    """From a study's n rows to a table's m."""

    x: Floats  # (m, p): the table's encoded rows
    weight: Floats  # (m,): their sampling weights, which average 1
    covered: Flags  # (m,): has the study patients like this one, with overlap?
    odds: Floats  # (n,): how much commoner such a patient is among the covered than in the study

    @classmethod
    def to(cls, x: Floats, fit: Fit, weights: Floats | None = None) -> Self:
        """Raises NotEstimable if the study covers too few of these rows."""
        fit = fit.absolute
        cohort = whole_cohort(fit.study, fit.record.missing)
        weight = cohort.weight * (1.0 if cohort.followed is None else cohort.followed.stands_for)
        rows = fit.adjustment.rows & (weight > 0)
        _require_enough(len(x), "the target has")
        own = np.ones(len(x)) if weights is None else weights / weights.mean()
        both = _stacked(cohort, rows, np.append(weight[rows] / weight[rows].mean(), own), x)
        in_study, size = both.treatment.arm == 1, rows.sum() / len(x)
        chance = cross_fit_propensity(both, fit.record.options.for_models(fit.n_threads))
        # From here on the two tables weigh the same, so that their sizes do not matter.
        chance, weight = chance / (chance + size * (1 - chance)), both.weight.copy()
        weight[~in_study] *= size
        variables = both.encoding.variables(both.x)
        alike = has_counterparts(variables, in_study, chance, weight, both.cluster)
        _require_enough(int(alike[~in_study].sum()), "of the target, the study covers")
        chances = np.column_stack([1 - chance, chance])
        chances = counted_chances(chances, both.treatment.arm, weight, alike)
        odds = np.zeros(cohort.n)
        odds[rows] = (alike * chances[:, 0] / chances[:, 1])[in_study]
        return cls(x, own, alike[~in_study], odds)

    def carry(self, each: Iterable[ArmScores], fit: Fit) -> Iterator[ArmScores]:
        """A fit's scores for all arms, with the covered rows after the study's, as the members."""
        m, pairs = int(self.covered.sum()), fit.study.treatment.pairs
        own = self.weight[self.covered]
        there, here = (
            [fit.predictions(x, Choice(pair)) for pair in pairs]
            for x in (self.x[self.covered], fit.study.x)
        )

        def by_arm(predictions: list[Predictions], measure: Measure) -> Floats:
            others = (of_pair.measured(measure, 1) for of_pair in predictions)
            return np.column_stack([predictions[0].measured(measure, 0), *others])

        def padded(values: np.ndarray) -> np.ndarray:
            return np.concatenate([values, np.zeros((m, *values.shape[1:]), values.dtype)])

        for scores in each:
            measure, weight = scores.measure, scores.weight * self.odds
            # The errors' mean is that of the model which predicts for the table. Their spread is
            # that of held-out predictions, which have not seen the row's own outcome.
            held_out = fit.adjustment.outcome.under_each(measure)
            shift = np.average(held_out - by_arm(here, measure), axis=0, weights=weight)
            yield replace(
                scores,
                values=np.vstack([scores.values - held_out + shift, by_arm(there, measure)]),
                member=np.repeat([0.0, 1.0], [weight.size, m]),
                weight=np.append(weight * own.sum() / weight.sum(), own),
                cluster=_with_new_clusters(scores.cluster, m),
                strata=scores.strata and scores.strata.with_one_more(m),
                seen=padded(scores.seen & (weight > 0)[:, None]),
                events=None if scores.events is None else padded(scores.events),
            )


def _stacked(cohort: Study, rows: Flags, weight: Floats, x: Floats) -> Study:
    """These `rows` of the study, and then `x`. The "treatment" is being in the study."""
    in_study = np.repeat([1, 0], [rows.sum(), len(x)])
    cluster = np.unique(cohort.nuisance_clusters[rows], return_inverse=True)[1]
    unknown = GROUPS, STRATA, cohort.cluster_covariate  # which would tell the tables apart at once
    shared = [j for j, name in enumerate(cohort.encoding.names) if name not in unknown]
    return Study(
        cohort.encoding.of_columns(shared),
        np.vstack([cohort.x[rows], x])[:, shared],
        Treatment.read(in_study, in_study.size),
        read_outcome(in_study, "binomial"),
        weight,
        _with_new_clusters(cluster, len(x)),
    )


def _with_new_clusters(cluster: np.ndarray, count: int) -> np.ndarray:
    return np.append(cluster, cluster.max() + 1 + np.arange(count))


def _require_enough(count: int, words: str) -> None:
    if count < MIN_ROWS_PER_ARM:
        raise NotEstimable(f"{words} {count} patients, and {MIN_ROWS_PER_ARM} are needed")
