"""A cohort with its findings, and the view of them from one arm."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from tauforest.analysis import withholding
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import Findings
from tauforest.analysis.labels import Labels, names_of
from tauforest.checks import Flags
from tauforest.decisions.rule import SIGNS
from tauforest.errors import InputError
from tauforest.estimates import views
from tauforest.estimates.estimand import (
    NET,
    OWN_RULE,
    By,
    Contrast,
    Estimand,
    Group,
    Statistic,
    Strategy,
)
from tauforest.estimates.table import Answer, Estimates
from tauforest.estimates.verdicts import BestArm, Course, Direction, Grade, Verdict, reject_together
from tauforest.fit.overview import of_all_arms, tau_of
from tauforest.inputs.limits import MIN_COUNT
from tauforest.inputs.treatment import Pair
from tauforest.storage.records import TableOrigin
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


@dataclass(frozen=True, repr=False, eq=False)
class Analysed:
    """What an analysis and a validation both know of their cohort, which has n rows in use.

    Attributes
    ----------
    settings : Settings
    cohort : Cohort
        The checked table, with the arms and the event named as the settings say.
    findings : Findings
        The table of estimates and the facts beside it. They are complete unless `is_shown`.
    supported : ndarray of shape (n,)
        Which rows have overlap.
    """

    settings: Settings
    cohort: Cohort
    findings: Findings
    supported: Flags
    in_view: int | None = field(default=None, kw_only=True)  # the arm of one of `comparisons`
    is_shown: bool = field(default=False, kw_only=True)

    @cached_property
    def shown(self) -> Self:
        """The same without all that must be withheld. Reports and summaries start from this."""
        if self.is_shown:
            return self
        findings = withholding.shown(self.findings, self.cohort, self.disclosure)
        return replace(self, findings=findings, is_shown=True)

    @cached_property
    def disclosure(self) -> Disclosure:
        """The rules under which its counts may be shown."""
        return Disclosure.of(self.cohort, self.settings.exact_counts)

    @property
    def estimates(self) -> pd.DataFrame:
        """The content of estimates.csv: a row for each estimate, as far as it may be shown."""
        table, lacking = self.shown.table.copy(), self.disclosure.n_patients(~self.supported)
        for key, answer in table.items():
            # Degrees of freedom are a count of patients, from which a small one could be had.
            is_telling = key.group or (key.measure and self.disclosure.is_small(lacking))
            if is_telling and answer.df > MIN_COUNT and not self.settings.exact_counts:
                table[key] = replace(answer, df=MIN_COUNT * (round(answer.df, 6) // MIN_COUNT))
        who = "another table" if self.settings.target_file else self.settings.target
        table = Estimates({k.but(population=who) if k.measure else k: a for k, a in table.items()})
        return views.tidy(table, names_of(self.cohort), self.findings.scale)

    @property
    def table(self) -> Estimates:
        """The answers by estimand."""
        return self.findings.estimates

    @property
    def labels(self) -> Labels:
        """Readable names and units."""
        return self.findings.labels

    def covariate(self, name: str) -> pd.Series:
        """As tables and figures show it."""
        return self.labels.shown(self.cohort.X[name], self.disclosure)

    @cached_property
    def comparisons(self) -> list[Self]:
        """The results of each arm against the control. Two arms and a dose have only one."""
        if self.in_view or not self.cohort.has_several_arms:
            return [self]
        return [replace(self, in_view=arm) for arm in range(1, len(self.cohort.arms))]

    @property
    def all_arms(self) -> Estimand:
        """tau of any arm against the control. Of several arms, it has only tests."""
        return of_all_arms(len(self.cohort.arms))

    @property
    def benefit_sign(self) -> int:
        """What makes an absolute difference a benefit, if `better` is given.

        `better` has the sense of tau, and a longer time to the event means a lower incidence.
        """
        measure = self.findings.measure
        return SIGNS[self.settings.better or "higher"] * (measure.sign if measure else 1)

    @property
    def aim(self) -> Estimand:
        """The first arm's `difference`, net of any harms. Rules are judged by it."""
        net = self.comparisons[0].difference.but(outcome=NET)
        return net if net in self.table else net.but(outcome=0)

    @property
    def best_arm(self) -> BestArm:
        """Which to give to all, by the main absolute effects."""
        goal = self.benefit_sign, self.settings.min_benefit
        return BestArm.among(len(self.cohort.arms), self.table, self.aim, *goal)

    @property
    def given_rule_wins(self) -> bool:
        """Does the user's own rule clearly beat both arms? Its value omits any `min_benefit`."""
        leads = (self.aim.but(contrast=Contrast(OWN_RULE, Strategy("arm", k))) for k in (0, 1))
        sides = {Direction.of(self.table.answer(lead)) for lead in leads}
        return sides == {self.benefit_sign} and not self.settings.min_benefit

    @property
    def uneven_controls(self) -> list[tuple[int, Group]]:
        """Each negative control whose apparent effect differs between groups, with the groups."""
        controls = [k for k, each in enumerate(self.cohort.about.further, 1) if not each.is_harm]
        tests = {
            (key.outcome, key.group): test
            for key, test in self.table.items()
            if key.outcome in controls and key.group and test.p_value >= 0
            if key.statistic is Statistic.INTERACTION_TEST
        }
        return list(compress(tests, reject_together(list(tests.values()))))

    # The rest concerns one of `comparisons`.

    @property
    def arm(self) -> int:
        """The position of the arm that is compared with the control."""
        if self.cohort.has_several_arms and not self.in_view:
            raise InputError("there are several arms: ask one of these results' comparisons")
        return self.in_view or 1

    @property
    def treated(self) -> str:
        """That arm's name, or all of theirs."""
        return self.cohort.arms[self.in_view] if self.in_view else self.cohort.about.treated

    @property
    def tau(self) -> Estimand:
        """The overall effect on the model's own scale."""
        return tau_of(Pair(0, self.arm))

    @property
    def difference(self) -> Estimand:
        """The overall effect on the main measure, for which two doses stand in for two arms."""
        doses = self.findings.doses
        contrast = Contrast.of_doses(doses.high, doses.low) if doses else self.tau.contrast
        return Estimand(contrast, self.findings.measure)

    @property
    def average(self) -> Answer:
        """The answer to `tau`."""
        return self.table[self.tau]

    @property
    def absolute(self) -> Answer | None:
        """The answer to `difference`, if there is one."""
        return self.table.get(self.difference) if self.findings.measure else None

    def relative(self, statistic: Statistic) -> Answer:
        """Something else about `tau`, such as its crude value or a test."""
        return self.table.answer(self.tau.but(statistic=statistic))

    def summed_up(self, statistic: Statistic) -> Answer:
        """Something else about `difference`, such as the AUTOC of its predictions."""
        return self.table.answer(self.difference.but(statistic=statistic))

    @property
    def siblings(self) -> list[Self]:
        """All comparisons, this one among them."""
        return replace(self, in_view=None).comparisons if self.in_view else [self]

    @cached_property
    def verdict(self) -> Verdict:
        """What the data say of this arm, allowing for the others."""
        each = self.siblings
        return Verdict.of_each(
            [comparison.relative(Statistic.ADJUSTED) for comparison in each],
            [comparison.relative(Statistic.HETEROGENEITY_TEST) for comparison in each],
            [comparison.summed_up(Statistic.AUTOC) for comparison in each],
        )[self.arm - 1]

    @property
    def gap(self) -> Answer | None:
        """In benefit, between the outer quarters. There is none without doubly robust scores."""
        quarters = Group(By.BENEFIT, arm=self.arm)
        return self.table.get(self.difference.but(statistic=Statistic.GAP, group=quarters))

    @property
    def grade(self) -> Grade:
        """Of who benefits more from this arm: on the absolute scale, or without a `gap` on tau."""
        test = (self.summed_up if self.gap else self.relative)(Statistic.HETEROGENEITY_TEST)
        return Grade.of(test, self.gap, self.findings.notable_gap, len(self.siblings))

    @cached_property
    def course(self) -> Course:
        """Of this arm's hazard ratio, allowing for the others."""
        periods = Group(By.PERIOD)
        tests = [self.table.answer(each.tau.test_across(periods)) for each in self.siblings]
        effects = self.table.by_group(self.tau, periods).values()
        overall = self.table.answer(self.tau)  # which a validation lacks
        return Course.of(reject_together(tests)[self.arm - 1], overall, effects)


def with_verdicts(
    origin: TableOrigin, settings: Settings, cohort: Cohort, findings: Findings
) -> TableOrigin:
    """For the model file: what the report says of how far to trust its predictions."""
    analysed = Analysed(settings, cohort, findings, np.ones(len(cohort.used), bool)).shown
    return replace(
        origin,
        grades=[int(comparison.grade) for comparison in analysed.comparisons],
        shows_bias=bool(findings.failed_controls or analysed.uneven_controls),
    )
