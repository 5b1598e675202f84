"""A cohort's counts, as they may be shown. Counts of the same kind share one tally."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.disclosure import Count, Disclosure, Tally
from tauforest.analysis.groups import subgroup_of
from tauforest.analysis.results import Results
from tauforest.inputs.draft import PATIENT
from tauforest.inputs.rows import codes_of
from tauforest.tables.cohort import Cohort

WITHHELD = "withheld"


class ByArm(NamedTuple):
    """Some rows, counted in each arm, among those whose arm is unknown, and in all."""

    arms: dict[int, Count]  # in the order of `Cohort.arms`
    unknown: Count
    all: Count


def used(cohort: Cohort) -> ByArm:
    """The rows in use. These counts are always exact."""
    sizes, n = np.bincount(cohort.treatment).tolist(), len(cohort.treatment)
    return ByArm({k: Count(sizes[k]) for k in cohort.arms}, Count(0), Count(n))


def keys(cohort: Cohort) -> dict[int, str]:
    """What summary.json calls the arms by which patients are counted. A dose has none."""
    if cohort.dose is not None:
        return {}
    return dict(enumerate(cohort.about.arm_labels)) or {1: "treated", 0: "control"}


def by_key(n: ByArm, cohort: Cohort, with_unknown: bool = False) -> dict[str, Count]:
    """The arms' counts under their `keys`, or with a dose, their total."""
    by_arm = {key: n.arms[arm] for arm, key in keys(cohort).items()}
    return by_arm | ({"unknown": n.unknown} if with_unknown else {}) if by_arm else {"all": n.all}


def events(cohort: Cohort, rules: Disclosure, had_it: bool = True) -> ByArm:
    """The rows in use that had the event, or that did not. The outcome must be an event."""
    rows = np.asarray(cohort.events) == had_it
    return _by_arm(_event_tally(cohort, rules), rows, cohort.treatment, cohort)


def competing_events(cohort: Cohort, rules: Disclosure) -> dict[str, ByArm]:
    """The rows in use with each competing event, by its label."""
    if not cohort.about.competing:
        return {}
    tally, codes = _event_tally(cohort, rules), cohort.used["event"].to_numpy()
    labels = zip(cohort.about.competing, cohort.competing_codes, strict=True)
    return {
        label: _by_arm(tally, codes == code, cohort.treatment, cohort) for label, code in labels
    }


def censored(cohort: Cohort, rules: Disclosure) -> ByArm:
    """The rows in use whose time ends without an event of any kind."""
    return _by_arm(
        _event_tally(cohort, rules), cohort.used["event"].to_numpy() == 0, cohort.treatment, cohort
    )


def imputed_events(cohort: Cohort, rules: Disclosure) -> ByArm:
    """The rows in use for which it was imputed how their time ends."""
    rows = cohort.used["event"].isna().to_numpy()
    return _by_arm(_event_tally(cohort, rules), rows, cohort.treatment, cohort)


def left_out(cohort: Cohort, rules: Disclosure) -> dict[str, ByArm]:
    """The rows that are left out, by reason."""
    tally, reason, arm = _left_out_tally(cohort, rules)
    return {text: _by_arm(tally, reason == text, arm, cohort) for text in sorted(set(reason))}


def in_the_file(cohort: Cohort, rules: Disclosure) -> ByArm:
    """All rows of the table, used or not."""
    tally, _, arm = _left_out_tally(cohort, rules)
    unused = _by_arm(tally, np.ones(arm.size, bool), arm, cohort)

    def added(part: Count, rest: Count) -> Count:
        if part.value is not None:
            return Count(part.number + rest.number)
        return replace(Count.about(part.middle + rest.number), kind="blurred")

    arms = {k: added(unused.arms[k], size) for k, size in used(cohort).arms.items()}
    return ByArm(arms, unused.unknown, added(unused.all, used(cohort).all))


def levels_of(column: pd.Series, rules: Disclosure) -> pd.Series:
    """What a table of baseline values counts a covariate by."""
    return column.isna() if describe.is_continuous(column) else describe.pooled(column, rules)


def covariate_tally(results: Results, name: str) -> Tally:
    """The tally behind every count by this covariate: at baseline, and in its subgroups."""
    groupings = [levels_of(results.cohort.X[name], results.disclosure)]
    if name in results.findings.subgroups:
        groupings.append(subgroups(results, name))
    return results.disclosure.tally(*groupings, arms=results.cohort.treatment)


def subgroups(results: Results, name: str) -> pd.Series:
    """Each row's subgroup by this covariate, labelled as in the findings."""
    cuts = results.findings.subgroups[name].cuts
    return subgroup_of(results.cohort, name, cuts)[results.cohort.observed]


def subgroup_sizes(results: Results, name: str, sizes: dict[str, int]) -> dict[str, Count]:
    """The rows of these subgroups. `sizes` stand in where imputations differ in them."""
    if results.imputations:
        return {label: results.disclosure.rough(n) for label, n in sizes.items()}
    groups, tally = subgroups(results, name), covariate_tally(results, name)
    return {label: tally(groups == label) for label in sizes}


def by_subgroup(results: Results, name: str) -> dict[str, dict[int, str]]:
    """For each subgroup, those of each arm: as "events / patients", or as patients.

    Imputations may put a patient into different subgroups, so their counts are rough means.
    """
    if results.imputations:
        return _mean_by_subgroup(results, name)
    cohort, groups, tally = results.cohort, subgroups(results, name), covariate_tally(results, name)
    labels, rules = groups.cat.categories, results.disclosure
    cells: dict[str, dict[int, str]] = {label: {} for label in labels}
    for k in cohort.arms:
        arm = cohort.treatment == k
        texts = [str(tally(arm & (groups == label))) for label in labels]
        if (events := cohort.events) is not None:
            sides = (np.where(arm & side, groups.cat.codes, -1) for side in (events, ~events))
            sizes = np.column_stack([rules.sizes(codes, len(labels)) for codes in sides])
            n_events = groups[arm & events].value_counts(sort=False)
            shown = np.where(rules.withheld(sizes), WITHHELD, [f"{n:,}" for n in n_events])
            texts = list(map("{} / {}".format, shown, texts))
        for label, text in zip(labels, texts, strict=True):
            cells[label][k] = text
    return cells


def _mean_by_subgroup(results: Results, name: str) -> dict[str, dict[int, str]]:
    cohorts = [imputation.cohort for imputation in results.imputations]
    groups = np.array(
        [subgroups(replace(results, cohort=imputation), name) for imputation in cohorts]
    )

    def cell(inside: np.ndarray) -> str:
        had_it = (
            []
            if cohorts[0].events is None
            else [inside & [imputation.events for imputation in cohorts]]
        )
        means = (round(rows.sum() / len(cohorts)) for rows in [*had_it, inside])
        return roughly(means, results.disclosure)

    arms = {k: results.cohort.treatment == k for k in results.cohort.arms}
    return {
        label: {k: cell((groups == label) & in_arm) for k, in_arm in arms.items()}
        for label in np.unique(groups)
    }


def roughly(sizes: Iterable[float | None], rules: Disclosure) -> str:
    """Such as "15 / 120", for counts that overlap others. A caption says that they are rounded."""
    return " / ".join(
        str(rules.rough(int(n))).removeprefix("about ") for n in sizes if n is not None
    )


def supported(results: Analysed) -> Count:
    """The rows with overlap."""
    return results.disclosure.rough(results.supported.sum(), out_of=results.supported.size)


def _event_tally(cohort: Cohort, rules: Disclosure) -> Tally:
    if not cohort.about.competing:
        return rules.tally(cohort.events, arms=cohort.treatment)
    # The subgroups' events add up to those of interest, which therefore can hide no small count.
    return rules.tally(cohort.used["event"], arms=cohort.treatment, spared=cohort.events)


def _left_out_tally(cohort: Cohort, rules: Disclosure) -> tuple[Tally, np.ndarray, np.ndarray]:
    is_out = (cohort.rows["reason"] != "").to_numpy()
    rows, patients = cohort.rows[is_out], np.arange(is_out.sum())
    for ids in (rows[name] for name in (PATIENT, "id") if name in rows):
        patients = np.where(ids.isna(), patients, patients.max(initial=0) + 1 + codes_of(ids))
    rules = replace(rules, patients=patients)
    reason, arm = rows["reason"].to_numpy(), rows["treatment"].to_numpy(float)
    if cohort.dose is not None:  # these rows are not counted by their dose
        arm = np.full(arm.size, np.nan)
    return rules.tally(reason, arm), reason, arm


def _by_arm(tally: Tally, rows: np.ndarray, arm: np.ndarray, cohort: Cohort) -> ByArm:
    arms = {k: tally(rows & (arm == k)) for k in cohort.arms}
    return ByArm(arms, tally(rows & np.isnan(arm)), tally(rows))
