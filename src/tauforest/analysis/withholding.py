"""The findings as they may be shown: without any estimate that rests on 1 to 4 patients or events.

Reports and summaries start from `shown`, so no sentence, table or figure has to decide this.
`basis` counts the patients behind an estimate, and `blanks` takes estimates out.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from tauforest.analysis import blanks
from tauforest.analysis.all_findings import AmongArms, Pairwise, Tested
from tauforest.analysis.basis import Basis, Sides, event_times, sides_of, sides_of_a_ratio
from tauforest.analysis.disclosure import MIN_COUNT, WITHHELD, Disclosure, is_withheld
from tauforest.analysis.doses import MOST_LEVELS
from tauforest.analysis.findings import (
    Causes,
    Findings,
    Groups,
    ModelChecks,
    Rows,
    Subgroups,
    Support,
    Targeting,
    ThresholdsCheck,
)
from tauforest.analysis.results import Analysed, Results
from tauforest.analysis.validation import Validated
from tauforest.checks import Flags
from tauforest.inputs.overlap import Gap
from tauforest.tables.cohort import Cohort
from tauforest.tables.table import label_text


def shown(results: Results) -> Results:
    """These results without all that must be withheld. `withheld` names the parts that lost any."""
    if results.withheld is not None:
        return results
    support, before = _without_few_patients(results.support, results), results.all_findings
    if results.settings.exact_counts:
        return replace(results, support=support, withheld=[])
    basis = _basis(results, [own.cohort for own in results.imputations])
    each = [_of_comparison(own, basis) for own in results.comparisons]
    if not all(map(blanks.has_main_difference, each)):  # one rule compares all arms
        each = list(map(blanks.without_the_rule, each))
    dose = before.dose
    if dose is not None and not (
        blanks.has_main_difference(each[0]) and _has_no_rare_dose(basis, each[0])
    ):
        each = [blanks.without_the_curve(each[0])]
        dose = blanks.without_doses(dose, each[0])
    arms = before.arms and _among_arms(before.arms, each, basis.among(_absolute_rows(results)))
    changed = (
        field.name
        for old, new in zip(before.comparisons, each, strict=True)
        for field in fields(Findings)
        if repr(getattr(old, field.name)) != repr(getattr(new, field.name))
    )
    withheld = [name for name in dict.fromkeys(changed) if not name.startswith("why_no_")]
    if all(is_withheld(findings.average) for findings in each):
        # The outcomes also chose the subgroups, and decided which parts there were to withhold.
        each, withheld = [replace(findings, subgroups={}) for findings in each], ["average"]
    return replace(
        results,
        all_findings=replace(before, comparisons=each, arms=arms, dose=dose),
        support=support,
        patients=results.patients.drop(columns=_columns_to_drop(results, each), errors="ignore"),
        withheld=withheld,
    )


def shown_validation(each: list[Validated]) -> list[Validated]:
    """The same for a validation. All its estimates stand or fall with its one measure."""
    first = each[0]
    each = [
        replace(own, support=_without_few_patients(own.support, own), withheld=[]) for own in each
    ]
    if first.settings.exact_counts:
        return each
    basis = _basis(first, []).among(first.supported)
    if basis.is_rare(sides_of(first.measure)):
        return list(map(blanks.without_any_check, each))
    hidden = _hidden_groups(
        first.risk_groups, partial(basis.of_arms(0).may_be_rare, measure=first.measure)
    )
    checks = []
    for own in each:
        pair = basis.of_arms(0, own.cohort.arm or 1)
        risk_groups = blanks.without(own.risk_groups, hidden)
        targeting = _targeting(own.targeting, pair, own.measure)
        parts = ["risk_groups"] * bool(hidden)
        checks.append(replace(own, risk_groups=risk_groups, targeting=targeting, withheld=parts))
    return checks


def _basis(of: Analysed, imputations: list[Cohort]) -> Basis:
    return Basis(imputations or [of.cohort], sorted(of.cohort.arms), np.ones_like(of.supported))


def _absolute_rows(results: Results) -> Flags:
    """Of the rows in use, those on which absolute effects rest."""
    cohort = results.cohort
    return results.supported & cohort.used.index.isin(cohort.first_events.used.index)


def _of_comparison(results: Results, all_arms: Basis) -> Findings:
    findings, measure = results.findings, results.findings.measure or ""
    pair = all_arms.of_arms(0, results.cohort.arm or 1)
    recorded = results.cohort.recorded  # imputed events must not make up the number
    as_recorded = Basis([recorded], pair.arms, np.ones(len(recorded.used), bool))
    if pair.is_rare(sides_of_a_ratio) or as_recorded.is_rare(sides_of_a_ratio):
        return blanks.without_any_estimate(findings)
    overlap, support = pair.among(_absolute_rows(results)), findings.support
    if support.effect and pair.among(results.supported).is_rare(sides_of_a_ratio):
        support = replace(support, effect=blanks.blank(support.effect))
    hidden = _rare_measures(list(findings.absolute), measure, overlap)
    lacks_main = bool(measure) and overlap.is_rare(sides_of(measure))
    too_few_for_quarters = pair.is_rare(sides_of_a_ratio, len(findings.quarters))
    findings = replace(
        findings,
        support=support,
        absolute=blanks.without(findings.absolute, hidden),
        curves=_curves(findings.curves, list(findings.absolute), all_arms.among(overlap.rows)),
        quarters=[blanks.blank(row) if too_few_for_quarters else row for row in findings.quarters],
        subgroups={
            name: _subgroups(name, groups, pair, overlap, measure)
            for name, groups in findings.subgroups.items()
        },
        risk_groups=findings.risk_groups and _risk_groups(findings.risk_groups, overlap, measure),
        targeting=findings.targeting and _targeting(findings.targeting, overlap, measure),
        checks=_checks(findings.checks, pair),
        causes=findings.causes and _causes(findings.causes, pair, overlap, measure),
    )
    return blanks.without_main_difference(findings) if lacks_main else findings


def _rare_measures(names: list[str], main: str, basis: Basis) -> set[str]:
    """Of the times or levels, those that are rare, or a few events from one that is shown."""
    kept = list[str]()
    for name in sorted(names, key=lambda name: name != main):
        is_close = any(basis.differ_by_few(name, other) for other in kept)
        if not is_close and not basis.is_rare(sides_of(name)):
            kept.append(name)
    return set(names) - set(kept)


def _curves(curves: Rows, stated: list[str], basis: Basis) -> Rows:
    """Without the points that are rare, or a few events from a `stated` measure, in any arm."""
    points = {
        time: row
        for time, row in curves.items()
        if not basis.is_rare(sides_of(f"survival at {time}"))
        and not any(basis.differ_by_few(f"survival at {time}", other) for other in stated)
    }
    return points if len(points) > 1 else {}


def _subgroups(
    name: str, groups: Subgroups, pair: Basis, overlap: Basis, measure: str
) -> Subgroups:
    relative = pair.rare_subgroups(name, groups, sides_of_a_ratio)
    absolute = overlap.rare_subgroups(name, groups, sides_of(measure)) if groups.absolute else set()
    return blanks.without_groups(groups, relative, relative | absolute)


def _hidden_groups(rows: Rows, is_rare: Callable[[Mapping[str, float]], bool]) -> list[str]:
    """The rare ones, and more until their sum, which the overall mean gives, is not rare."""
    hidden, table = [key for key in rows if is_rare(rows[key])], pd.DataFrame(rows).T
    for key in rows:
        if key not in hidden and is_rare(table.loc[hidden].sum().to_dict()):
            hidden.append(key)
    return hidden


def _risk_groups(groups: Groups, basis: Basis, measure: str) -> Groups:
    is_rare = partial(basis.may_be_rare, measure=measure)
    rare = [key for key, row in groups.absolute.items() if is_rare(row)]
    return blanks.without_groups(groups, rare, _hidden_groups(groups.absolute, is_rare))


def _targeting(targeting: Targeting, basis: Basis, measure: str) -> Targeting:
    """No counts are shown of these groups, so their differences can do without an arm's levels."""
    is_rare, groups = partial(basis.may_be_rare, measure=measure), dict(targeting.groups)
    for key in _hidden_groups(groups, is_rare):
        groups[key] = groups[key] | {"control": WITHHELD, "treated": WITHHELD}
    hidden = _hidden_groups(groups, partial(is_rare, by_arm=False))
    curve = {} if hidden else targeting.curve  # it adds the groups up
    return replace(targeting, groups=blanks.without(groups, hidden), curve=curve)


def _checks(checks: ModelChecks, basis: Basis) -> ModelChecks:
    if checks.hazards and basis.is_rare(_by_period([p.start for p in checks.hazards.periods])):
        checks = replace(checks, hazards=None)
    if checks.thresholds:
        effects = checks.thresholds.effects
        effects = {cut: e for cut, e in effects.items() if not basis.is_rare(_cut_in_two(cut))}
        checks = replace(checks, thresholds=ThresholdsCheck(effects) if len(effects) > 1 else None)
    return checks


def _by_period(starts: list[float]) -> Sides:
    def events(cohort: Cohort) -> list[Flags]:
        times, ends = event_times(cohort), [-math.inf, *starts[1:], np.finfo(float).max]
        return [(start < times) & (times <= stop) for start, stop in pairwise(ends)]

    return events


def _cut_in_two(cut: str) -> Sides:
    def sides(cohort: Cohort) -> list[Flags]:
        y = cohort.y
        above = (
            y.cat.codes > y.cat.categories.get_loc(cut) if y.dtype == "category" else y > float(cut)
        )
        return [above.to_numpy(), ~above.to_numpy()]

    return sides


def _causes(causes: Causes, pair: Basis, overlap: Basis, measure: str) -> Causes:
    """Each cause is judged as the event of interest is."""
    no_ratio, no_incidence, hazards = set[str](), set[str](), dict[str, Groups]()
    for name in causes.effects:
        cohorts = [cohort.of_causes(cohort.about.codes_of(name)) for cohort in pair.cohorts]
        everyone, supported = (replace(basis, cohorts=cohorts) for basis in (pair, overlap))
        if everyone.is_rare(sides_of_a_ratio):
            no_ratio.add(name)
        if name in no_ratio or supported.is_rare(sides_of(measure)):
            no_incidence.add(name)
        if periods := causes.hazards.get(name):
            starts = [float(key.removeprefix("from ")) for key in periods.effects]
            hazards |= {} if everyone.is_rare(_by_period(starts)) else {name: periods}
    if no_incidence:  # the sums would give it away
        no_incidence |= causes.absolute.keys() - causes.effects.keys()
    return Causes(
        blanks.without(causes.effects, no_ratio),
        blanks.without(causes.absolute, no_incidence),
        hazards,
    )


def _among_arms(arms: AmongArms, each: list[Findings], overlap: Basis) -> AmongArms:
    measure, pairs = each[0].measure or "", []
    for pair in arms.pairs:
        effect, absolute = pair.effect, pair.absolute
        if any(is_withheld(each[arm - 1].average) for arm in (pair.arm, pair.versus)):
            effect = blanks.blank(effect)
        if is_withheld(effect) or overlap.of_arms(pair.versus, pair.arm).is_rare(sides_of(measure)):
            absolute = absolute and blanks.blank(absolute)
        pairs.append(Pairwise(pair.arm, pair.versus, effect, absolute))
    if any(is_withheld(findings.average) for findings in each):
        return AmongArms(Tested(None, blanks.WHY), Tested(None, blanks.WHY), pairs)
    return replace(arms, pairs=pairs)


def _has_no_rare_dose(basis: Basis, findings: Findings) -> bool:
    """Where few doses were given, the curve runs through each one's own outcomes."""

    def by_dose(cohort: Cohort) -> list[Flags]:
        given, sides = np.asarray(cohort.dose), sides_of(findings.measure or "")(cohort)
        doses, sizes = np.unique(given, return_counts=True)
        levels = doses[(sizes >= MIN_COUNT) & (doses.size <= MOST_LEVELS)]
        return [side & (given == dose) for dose in levels for side in sides]

    return not basis.is_rare(by_dose)


def _columns_to_drop(results: Results, each: list[Findings]) -> list[str]:
    """Of the patients' own estimates, those whose mean is withheld."""
    endings = [f"[{label}]" for label in results.cohort.about.arm_labels[1:]] or [""]
    names = []
    for ending, findings in zip(endings, each, strict=True):
        names += [f"effect{ending}"] * is_withheld(findings.average)
        names += [f"difference{ending}"] * (not blanks.has_main_difference(findings))
    return names


def _without_few_patients(support: Support, of: Analysed) -> Support:
    """The gaps of a few patients lose their level or cut, which may be an id."""
    gaps, rows = [], dict[tuple[str, bool], int]()
    for gap in support.gaps:
        if _points_to_patients(gap, of.cohort.population):
            key = gap.covariate, gap.all_treated
            rows[key] = rows.get(key, 0) + gap.n_rows
        else:
            gaps.append(gap)
    gaps += [Gap(name, "among", None, "a few values", n, arm) for (name, arm), n in rows.items()]
    by_arm = [_without_few_patients(part, of) for part in support.by_arm]
    return replace(support, gaps=gaps, by_arm=by_arm)


def _points_to_patients(gap: Gap, cohort: Cohort) -> bool:
    column, rules = cohort.X[gap.covariate], Disclosure.of(cohort)
    if gap.relation == "equal":
        levels = column.astype("category").cat
        named = rules.may_name(gap.covariate, levels.codes.to_numpy(), len(levels.categories))
        return gap.level not in set(map(label_text, levels.categories[named]))
    if gap.cut is None or not rules.may_be_few(gap.n_rows):
        return False
    inside = column < gap.cut if gap.relation == "below" else column > gap.cut
    return rules.n_patients(inside.to_numpy()) < MIN_COUNT
