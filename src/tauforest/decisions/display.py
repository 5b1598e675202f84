"""`ModelForest`'s views for a notebook.

The figure and the page are the report's, whose layer lies above this one. They are imported only
when they are asked for, which also spares `fit` the time that matplotlib takes to load.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from tauforest.checks import Times
from tauforest.decisions.overview import OverviewQuestions
from tauforest.inference.missing import whole_cohort
from tauforest.inputs.balance import balance
from tauforest.inputs.overlap import counted_chances

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tauforest.forest import ModelForest

_SHOWN = ["outcome", "contrast", "measure", "time", "estimate", "lower", "upper", "p_value"]


class Display(OverviewQuestions):
    """An estimator's results at a glance."""

    def summary(self, horizon: Times | None = None, level: float = 0.95) -> pd.DataFrame:
        """The main rows of `estimates`: each arm's outcome, the effects on both scales, and tests.

        Parameters
        ----------
        horizon, level
            As for `absolute_effects`.

        Returns
        -------
        DataFrame
            `measure` names each row's scale, and ratios stand as ratios.
        """
        table = self.estimates(horizon, level)
        return (
            table.loc[table["group"] == "all", _SHOWN]
            .reset_index(drop=True)
            .dropna(axis=1, how="all")
        )

    def balance(self) -> pd.DataFrame:
        """How far each covariate goes with the treatment, `before` and `after` adjustment.

        Returns
        -------
        DataFrame
            A row per covariate or level: its standardised mean difference from the control, after
            weighting as in `absolute_effects`. Several arms are the first level of the index. For a
            dose it is the correlation, after the dose's expectation has been taken off.
        """
        fit = self.fit_.absolute
        cohort = whole_cohort(fit.study, fit.record.missing)
        treatment, before = cohort.treatment, cohort.weight
        if treatment.dose is not None:
            terms = cohort.encoding.dummies(cohort.x).iloc[:, 1:]
            doses = {"before": treatment.treated, "after": fit.stacks.members[0].centred_treatment}
            found = {
                when: [_correlation(terms[t], dose, before) for t in terms]
                for when, dose in doses.items()
            }
            return pd.DataFrame(found, terms.columns.rename("term")).rename_axis(
                columns="correlation"
            )
        supported = fit.record.overlap.supported
        chances = counted_chances(fit.stacks.chances, treatment.arm, before, supported)
        after, variables = (
            before * supported / treatment.own(chances),
            cohort.encoding.variables(cohort.x),
        )
        tables = {
            treatment.labels[pair.arm]: balance(
                variables,
                1.0 * (treatment.arm == pair.arm),
                *(w * np.isin(treatment.arm, pair) for w in (before, after)),
            )
            for pair in treatment.pairs
        }
        table = pd.concat(tables, names=["arm"]) if len(tables) > 1 else tables.popitem()[1]
        return table.rename_axis(columns="standardised mean difference")

    def plot(self, **settings: Any) -> "Figure":
        """The figure of the report's first screen: predicted beside observed benefit, by quarter.

        For a dose it is the dose-response curve. `settings` are as for `report`.
        """
        from tauforest.report.of_a_forest import first_figure

        return first_figure(cast("ModelForest", self), settings)

    def report(self, path: str | Path, **settings: Any) -> None:
        """Write the report of `tauforest.analyze` as one HTML file, without a refit.

        It lacks predMOB's screen. The settings of any analysis behind the forest hold, except a
        `target` file, which no model keeps: give that again.

        Parameters
        ----------
        path : path
            It ends in .html. Only an earlier page of tauforest's is replaced.
        **settings
            Those of `tauforest.analyze` that need no fit, such as `better`, `horizon`, `target`,
            `arm_names`, `event_name`, `time_unit` and `title`.
        """
        from tauforest.report.of_a_forest import write_page

        write_page(cast("ModelForest", self), Path(path), settings)


def _correlation(first: pd.Series, second: np.ndarray, weight: np.ndarray) -> float:
    covariance = np.cov(first, second, aweights=weight)
    return float(covariance[0, 1] / np.sqrt(covariance.diagonal().prod() or np.nan))
