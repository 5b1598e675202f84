"""A cohort's counts, as they may be shown. Counts of the same kind share one tally."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import Count, Disclosure, Tally
from tauforest.analysis.groups import members
from tauforest.analysis.results import Analysed, Results
from tauforest.inputs.rows import codes_of
from tauforest.tables.cohort import PATIENT, Cohort

WITHHELD = "*"


class ByArm(NamedTuple):
    """Some rows, counted in each arm, among those whose arm is unknown, and in all."""

    arms: dict[int, Count]  # in the order of `Cohort.arms`
    unknown: Count
    all: Count


def used(cohort: Cohort) -> ByArm:
    """The rows in use. These counts are always exact."""
    sizes, n = np.bincount(cohort.treatment).tolist(), len(cohort.treatment)
    return ByArm({k: Count(sizes[k], sizes[k]) for k in cohort.arms}, Count(0, 0), Count(n, n))


def keys(cohort: Cohort) -> dict[int, str]:
    """What summary.json calls the arms by which patients are counted. A dose has none."""
    if cohort.dose is not None:
        return {}
    return dict(enumerate(cohort.about.arm_labels)) or {1: "treated", 0: "control"}


def by_key(n: ByArm, cohort: Cohort) -> dict[str, Count]:
    """The arms' counts under their `keys`, or with a dose, their total."""
    return {key: n.arms[arm] for arm, key in keys(cohort).items()} or {"all": n.all}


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
    arms = {k: unused.arms[k] + size.low for k, size in used(cohort).arms.items()}
    return ByArm(arms, unused.unknown, unused.all + len(cohort.used))


def levels_of(column: pd.Series, rules: Disclosure) -> pd.Series:
    """What a table of baseline values counts a covariate by."""
    return column.isna() if describe.is_continuous(column) else describe.pooled(column, rules)


def covariate_tally(results: Results, name: str) -> Tally:
    """The tally behind every count by this covariate: at baseline, and in its subgroups."""
    groupings = [levels_of(results.cohort.X[name], results.disclosure)]
    if name in results.shared.subgroups:
        groupings.append(subgroups(results, name))
    return results.disclosure.tally(*groupings, arms=results.cohort.treatment)


def subgroups(results: Results, name: str) -> pd.Series:
    """Each row's subgroup by this covariate, labelled as in the findings."""
    cuts = results.shared.subgroups[name].cuts
    return members(results.cohort, name, cuts)[results.cohort.observed]


def by_subgroup(results: Results, name: str) -> dict[str, list[str]]:
    """For each subgroup, those of each arm: as "events / patients", or as patients."""
    if results.imputations:
        return _mean_by_subgroup(results, name)
    cohort, groups, tally = results.cohort, subgroups(results, name), covariate_tally(results, name)
    labels, rules = groups.cat.categories, results.disclosure
    cells: dict[str, list[str]] = {label: [] for label in labels}
    for arm in (cohort.treatment == k for k in cohort.arms):
        texts = [str(tally(arm & (groups == label))) for label in labels]
        if (events := cohort.events) is not None:
            sides = (np.where(arm & side, groups.cat.codes, -1) for side in (events, ~events))
            sizes = np.column_stack([rules.sizes(codes, len(labels)) for codes in sides])
            n_events = groups[arm & events].value_counts(sort=False)
            shown = np.where(rules.withheld(sizes), WITHHELD, [f"{n:,}" for n in n_events])
            texts = list(map("{} / {}".format, shown, texts))
        for label, text in zip(labels, texts, strict=True):
            cells[label].append(text)
    return cells


def _mean_by_subgroup(results: Results, name: str) -> dict[str, list[str]]:
    """Over the imputations, which may put a patient into different subgroups."""
    cohorts = [own.cohort for own in results.imputations]
    groups = [subgroups(replace(results, cohort=cohort), name).to_numpy() for cohort in cohorts]
    cells = {}
    for label in results.shared.subgroups[name].effects:
        row = {}
        for arm in results.cohort.arms:
            inside = (np.array(groups) == label) & (results.cohort.treatment == arm)
            row[f"n_{arm}"] = round(inside.sum() / len(cohorts))
            if results.cohort.events is not None:
                events = np.array([cohort.events for cohort in cohorts])
                row[f"events_{arm}"] = round(np.sum(inside & events) / len(cohorts))
        cells[label] = rough_by_arm(row, results.disclosure, results.cohort.arms)
    return cells


def rough_by_arm(
    row: Mapping[str, float], rules: Disclosure, arms: Iterable[object] = ("treated", "control")
) -> list[str]:
    """The same for a row of the library's `absolute_effects`, whose counts overlap others."""
    cells = []
    for arm in arms:
        sizes = [int(row[key]) for key in (f"events_{arm}", f"n_{arm}") if key in row]
        cells.append(" / ".join(str(replace(rules.rough(n), is_rounded=False)) for n in sizes))
    return cells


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
