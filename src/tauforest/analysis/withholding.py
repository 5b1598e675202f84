"""The findings as they may be shown: without any estimate that rests on 1 to 4 patients or events.

`with_fewest` notes beside each answer on how few patients it rests. `withheld` then applies the
rule of `disclosure` to the table, so that no sentence, table or figure has to decide this.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import ArmFacts, Findings, Support
from tauforest.checks import Flags, Floats
from tauforest.estimates.estimand import OWN_RULE, RULE, By, Estimand, Statistic
from tauforest.estimates.table import Answer, Estimates, scarcest
from tauforest.fit.doses import MOST_LEVELS
from tauforest.fit.overview import tau_of
from tauforest.inference.measures import Measure
from tauforest.inputs.covariates import label_text
from tauforest.inputs.limits import MIN_COUNT
from tauforest.inputs.overlap import Gap
from tauforest.inputs.treatment import Pair
from tauforest.tables.cohort import Cohort

WHY = "that would rest on fewer than five patients or events, and is withheld"
_ACROSS_GROUPS = Statistic.INTERACTION_TEST, Statistic.GAP
#: Such groups add up to no whole.
_NESTED = (By.THRESHOLD, By.SHARE_RANKED_FIRST, By.FAMILY, By.HARM_WEIGHT, By.MODIFIER)


def with_fewest(findings: Findings, cohort: Cohort, supported: Flags) -> Findings:
    """With each answer's `fewest`, over the sets of patients that it rests on in each of its arms.

    `supported` flags the rows in use that have overlap.
    """
    is_first = cohort.used.index.isin(cohort.first_events.used.index)
    supported = supported if cohort.followed is None else supported & cohort.followed.reaches()
    stated = [findings.measure, *findings.measures] if findings.measure else []
    basis, table = _Basis(cohort, supported & is_first, stated), Estimates()
    for estimand, answer in findings.estimates.items():
        counts = [] if answer.fewest is None else [answer.fewest]
        if estimand.outcome <= 0:  # a further outcome has been counted in its own cohort
            counts += basis.counts(estimand, None if answer.members is None else answer.members > 0)
        table[estimand] = replace(answer, fewest=scarcest(counts))
    return replace(findings, estimates=table)


def withheld(table: Estimates, rules: Disclosure) -> Estimates:
    """Without the rare answers, those that would give them away, and all built on them."""
    sums: dict[Estimand, list[Estimand]] = defaultdict(list)  # what adds up to an overall answer
    hidden = {key for key, answer in table.items() if rules.is_small(answer.fewest or 0)}
    for key in table:
        is_difference = key.measure and key.contrast.versus  # it goes with its two sides
        if key.group and key.group.level and key.group.by not in _NESTED and not is_difference:
            sums[key.but(group=key.group.whole)].append(key)
    for parts in sums.values():
        fewest = np.array([table[key].fewest or 0 for key in parts])
        hidden.update(key for key, out in zip(parts, rules.withheld(fewest), strict=True) if out)
    hidden |= {key for key in table if key.measure and hidden.intersection(key.sides)}
    across = {key.but(group=key.group.whole) for key in hidden if key.group}
    hidden |= {key.but(statistic=kind) for key in across for kind in _ACROSS_GROUPS}
    return Estimates(
        {
            key: Answer(withheld=True, reason=WHY, n=a.n, events=a.events, fmi=a.fmi and np.nan)
            if key in hidden
            else a
            for key, a in table.items()
        }
    )


def shown(findings: Findings, cohort: Cohort, rules: Disclosure) -> Findings:
    """The `withheld` table, and only those facts that follow from what is left in it."""
    table = withheld(findings.estimates, rules)
    support = _without_few_patients(findings.support, cohort.population)
    findings = replace(findings, estimates=table, support=support)
    taus = [tau_of(Pair(0, arm)) for arm in range(1, len(cohort.arms))]
    if all(
        table[tau if tau in table else tau.but(measure=findings.measure)].withheld for tau in taus
    ):
        return _without_any_estimate(findings)
    arms = []
    for tau, facts in zip(taus, findings.arms, strict=False):
        if table.answer(tau.but(measure=findings.measure)).withheld:
            facts = replace(facts, sensitivity={})
        arms.append(ArmFacts(facts.estimand) if table[tau].withheld else facts)
    if any(answer.withheld for key, answer in table.items() if key.contrast.strategy == RULE):
        pooling = findings.pooling and replace(findings.pooling, n_selective_rules=0)
        findings = replace(findings, rule=None, why_no_rule=WHY, pooling=pooling)

    def may_be_shown(point: Measure | None) -> bool:
        return not any(table.answer(tau.but(measure=point)).withheld for tau in taus)

    # A point that lies a few events from the main horizon gives way to that horizon.
    points = {point if may_be_shown(point) else findings.measure for point in findings.curve}
    curve = sorted((p for p in points if p and may_be_shown(p)), key=lambda p: p.horizon or 0)
    return replace(findings, arms=arms, curve=curve if len(curve) > 1 else [])


def _without_any_estimate(findings: Findings) -> Findings:
    """The outcomes also chose the subgroups and the curves' times, so these go too."""
    overall = (
        key
        for key in findings.estimates
        if not (key.group or key.outcome) and key.contrast.strategy not in (RULE, OWN_RULE)
        if key.measure in (None, findings.measure, *findings.measures)
    )
    blank = Answer(withheld=True, reason=WHY, fmi=np.nan if findings.pooling else None)
    return replace(
        findings,
        estimates=Estimates(dict.fromkeys(overall, blank)),
        arms=[ArmFacts(facts.estimand) for facts in findings.arms],
        curve=[],
        subgroups={},
        calibration=None,
        diagnostics={},
        rule=None,
        failed_controls=[],
        pooling=findings.pooling and replace(findings.pooling, left_out=[], n_selective_rules=0),
    )


@dataclass(eq=False)
class _Basis:
    """Counts the patients behind estimates. Sets of patients are flags over the n rows in use."""

    cohort: Cohort
    absolute: Flags  # the rows of the absolute effects
    stated: list[Measure]  # whose overall effects are shown, the main one first

    def __post_init__(self) -> None:
        self._rules = Disclosure.of(self.cohort)
        self._overall, self._sides = cache(self._overall), cache(self._sides)  # type: ignore[method-assign]

    def counts(self, estimand: Estimand, members: Flags | None) -> Iterator[int]:
        """An estimate in a group also rests on all that the overall one does."""
        group, measure = estimand.group, estimand.measure
        for arm in estimand.contrast.arms or self.cohort.arms:
            for cause in {0, *estimand.causes}:
                yield from self._overall(arm, cause, measure)
            sets = self._sides(estimand.causes[0], measure)
            if estimand.contrast.strategy.kind == "dose":
                sets = self._by_dose(sets)
            elif group and group.by in (By.PERIOD, By.THRESHOLD):
                y = self._outcome(estimand.causes[0])
                inside = (group.low < y) & (y <= group.high) & np.isfinite(y)
                sets = [inside] if group.by is By.PERIOD else [inside, ~inside]
            elif members is not None and estimand.statistic is not Statistic.PREDICTED:
                parts = [members, ~members] if estimand.contrast.strategy == OWN_RULE else [members]
                sets = [rows & part[self.cohort.observed] for rows in sets for part in parts]
            else:
                continue
            yield from self._sizes(arm, sets)

    def _overall(self, arm: int, cause: int, measure: Measure | None) -> list[int]:
        sets = self._sides(cause, None)
        recorded = self.cohort.used.index.isin(self.cohort.recorded.used.index)
        sets = [*sets, *(rows & recorded for rows in sets)]  # imputed events make up no number
        if measure is not None:
            sets += self._sides(cause, measure)
            # Two times or levels would give the events between them by subtraction.
            before = (
                self.stated[: self.stated.index(measure)] if measure in self.stated else self.stated
            )
            counted = self._counted(cause, measure)
            others = (self._counted(cause, m) for m in before)
            between = (
                counted != other for other in others if counted is not None and other is not None
            )
            sets += [self.absolute & rows for rows in between if rows.any()]
        return self._sizes(arm, sets)

    def _sides(self, cause: int, measure: Measure | None) -> list[Flags]:
        """The rows that the measure counts, and the others.

        A ratio or a mean rests on all rows, and on those that tell the arms apart: the events of a
        time, both values of a yes or no, or else the rows that lack their arm's commonest outcome.
        """
        cohort, y = self.cohort, self._outcome(cause)
        rows = self.absolute if measure else np.ones(y.size, bool)
        if measure and (counted := self._counted(cause, measure)) is not None:
            return [rows & counted, rows & ~counted]
        if isinstance(cohort.y, pd.DataFrame):
            return [rows, rows & np.isfinite(y)]
        codes, arm = pd.factorize(y)[0], cohort.treatment
        commonest = np.array([np.bincount(codes[arm == k]).argmax() for k in sorted(cohort.arms)])
        is_usual = codes == commonest[arm]
        return [rows & ~is_usual, rows & is_usual if codes.max() == 1 else rows]

    def _counted(self, cause: int, measure: Measure) -> Flags | None:
        """The rows whose events make up this measure. None for a mean or a rate."""
        if measure.horizon is not None:
            return self._outcome(cause) <= measure.horizon
        if measure.threshold is not None:
            return self._outcome(cause) > measure.threshold
        return self.cohort.events

    def _outcome(self, cause: int) -> Floats:
        """Each row's value or level; or by when it had this cause, which is infinite if never."""
        cohort, y = self.cohort, self.cohort.y
        if isinstance(y, pd.Series):
            return (y.cat.codes if y.dtype == "category" else y).to_numpy(float)
        if "time" not in y:
            return y["upper"].fillna(np.inf).to_numpy(float)
        had_it = cohort.used["event"].isin([[1], *cohort.about.causes][cause])
        return np.where(had_it, y["time"].to_numpy(float), np.inf)

    def _by_dose(self, sets: list[Flags]) -> list[Flags]:
        """Where few doses were given, the curve runs through each one's own outcomes."""
        given = np.asarray(self.cohort.dose)
        doses, sizes = np.unique(given, return_counts=True)
        levels = doses[(sizes >= MIN_COUNT) & (doses.size <= MOST_LEVELS)]
        return [rows & (given == dose) for dose in levels for rows in sets]

    def _sizes(self, arm: int, sets: list[Flags]) -> list[int]:
        in_arm = self.cohort.treatment == arm
        return [self._rules.n_patients(in_arm & rows) for rows in sets]


def _without_few_patients(support: Support, cohort: Cohort) -> Support:
    """The gaps of a few patients lose their level or cut, which may be an id."""
    gaps, rows = [], dict[tuple[str, bool], int]()
    for gap in support.gaps:
        if _points_to_patients(gap, cohort):
            key = gap.covariate, gap.all_treated
            rows[key] = rows.get(key, 0) + gap.n_rows
        else:
            gaps.append(gap)
    gaps += [Gap(name, "among", None, "a few values", n, arm) for (name, arm), n in rows.items()]
    by_arm = [_without_few_patients(part, cohort) for part in support.by_arm]
    return replace(support, gaps=gaps, by_arm=by_arm)


def _points_to_patients(gap: Gap, cohort: Cohort) -> bool:
    column, rules = cohort.X[gap.covariate], Disclosure.of(cohort)
    if gap.relation == "equal":
        levels = column.astype("category").cat
        named = rules.may_name(gap.covariate, levels.codes.to_numpy(), len(levels.categories))
        return gap.level not in [label_text(level) for level in levels.categories[named]]
    if gap.cut is None or not rules.may_be_few(gap.n_rows):
        return False
    inside = column < gap.cut if gap.relation == "below" else column > gap.cut
    return rules.n_patients(inside.to_numpy()) < MIN_COUNT
