"""`ModelForest`'s answers for every arm and cause, as one table."""

from contextlib import suppress

import pandas as pd

from tauforest.checks import Times
from tauforest.decisions.questions import Questions
from tauforest.errors import NotEstimable
from tauforest.estimates import views
from tauforest.estimates.table import Estimates
from tauforest.fit import overview
from tauforest.fit.fit import Fit
from tauforest.fit.model_checks import model_checks
from tauforest.fit.modifiers import curve_points
from tauforest.inference.measures import Levels, choose_measure, choose_measures


class OverviewQuestions(Questions):
    """Answers that span the scales, the arms and the causes."""

    def estimates(
        self, horizon: Times | None = None, level: float = 0.95, *, at_least: Levels | None = None
    ) -> pd.DataFrame:
        """The overall effects on both scales, their tests and the model's checks, in one table.

        Parameters
        ----------
        horizon, level, at_least
            As for `absolute_effects`.

        Returns
        -------
        DataFrame
            A row per estimate or test, with the same columns for every kind of study: `outcome`,
            `contrast`, `measure`, `time`, `population` and `group` say what is estimated, and
            `estimate`, `se`, `df`, `lower`, `upper`, `p_value` and `status` give the answer.
            Ratios stand as ratios, and their `se` is that of the logarithm. Absolute effects are
            left out where the outcome allows none.
        """
        return tidy(self.fit_, all_estimates(self.fit_, horizon, level, at_least))


def all_estimates(
    fit: Fit, horizon: Times | None, level: float, at_least: Levels | None
) -> Estimates:
    """The table behind `estimates`."""
    measures = choose_measures(fit.study, horizon, at_least)
    table = overview.relative_effects(fit, level)
    with suppress(NotEstimable):  # as with interval censoring
        table |= overview.absolute_effects(fit, measures, level)
    checks = (model_checks(fit, pair, level) for pair in fit.study.treatment.pairs)
    named = fit.study.encoding.of_columns(fit.record.modifiers)
    points = curve_points(named.decode(fit.study.x[:, fit.record.modifiers]))
    main = choose_measure(fit.study) if at_least is None and horizon is None else measures[0]
    has_scores = fit.study.treatment.dose is None and any(key.measure for key in table)
    along = overview.along_each(fit, points, main if has_scores else None, level)
    return Estimates.joined([table, overview.overall_tests(fit), *checks, along])


def tidy(fit: Fit, table: Estimates) -> pd.DataFrame:
    """A table of this fit's, under the names that the fit was given."""
    return views.tidy(table, fit.record.names or views.Names.of(fit.study), fit.study.scale)
