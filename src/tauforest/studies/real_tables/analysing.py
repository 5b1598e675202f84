"""The steps of `analyze` that give numbers, in memory, so that groups keep their members."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.asking import ask, each_arm
from tauforest.analysis.effects import pool_effects, training_effects
from tauforest.analysis.forests import fit_forest, left_to_the_report
from tauforest.analysis.imputations import pool_findings
from tauforest.analysis.labels import Labels
from tauforest.analysis.questions import check_questions
from tauforest.analysis.targets import target_of
from tauforest.checks import Floats
from tauforest.fit.target import ALL, Target
from tauforest.forest import ModelForest
from tauforest.pooled.forest import PooledForest
from tauforest.tables.cohort import Cohort
from tauforest.tables.imputations import prepare_imputations
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings


@dataclass(frozen=True)
class Analysis:
    """Rows are those of the cohort's population, with or without an outcome."""

    results: Analysed
    patients: list[pd.DataFrame]  # effects.csv, for each arm against the control
    forest: ModelForest | None = None  # None if imputations were pooled
    rule: Floats | None = None  # the arms that the search's tree gives, whether or not it was kept
    target: Target = ALL

    @property
    def rows(self) -> pd.Index:
        """Their numbers in the table, from 1."""
        return self.results.cohort.population.used.index


@left_to_the_report()
def analyse(frame: pd.DataFrame, settings: Settings) -> Analysis:
    """Raises InputError where `analyze` would refuse."""
    if not settings.imputation:
        return _of_cohort(prepare(settings, frame), settings)
    cohort, imputations = prepare_imputations(settings, frame)
    each: list[Any] = [_of_cohort(own, settings) for own in imputations]
    patients = [pool_effects(list(same)) for same in zip(*(a.patients for a in each), strict=True)]
    overlap, forest = patients[0]["overlap"], PooledForest([one.forest for one in each])
    forest.set_params(n_jobs=1)
    findings = pool_findings(
        [one.results for one in each], forest, cohort, "no" not in overlap.values
    )
    supported = overlap[cohort.used.index].to_numpy() == "yes"
    return Analysis(Analysed(settings, cohort, findings, supported), patients)


def _of_cohort(cohort: Cohort, settings: Settings) -> Analysis:
    check_questions(cohort, settings)
    forest = fit_forest(cohort, settings)
    target = target_of(forest.fit_, settings)
    findings, rule = ask(forest, cohort, settings, Labels.read(cohort, None), target)
    return Analysis(
        Analysed(settings, cohort, findings, forest.overlap_.supported[cohort.observed]),
        [training_effects(view, cohort, findings.measure, rule) for view in each_arm(forest)],
        forest,
        None if rule is None else rule.tried.arms(cohort.population.X).astype(float),
        target,
    )
