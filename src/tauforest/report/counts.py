"""A cohort's counts, as they may be shown. Counts of the same kind share one tally."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import Count, Disclosure, Tally
from tauforest.analysis.results import Results
from tauforest.tables.cohort import Cohort


class ByArm(NamedTuple):
    """Some rows, counted in each arm, among those whose arm is unknown, and in all."""

    treated: Count
    control: Count
    unknown: Count
    all: Count


def used(cohort: Cohort) -> ByArm:
    """The rows in use. These counts are always exact, since no arm is small."""
    n, n_treated = len(cohort.treatment), int(cohort.treatment.sum())
    return ByArm(*(Count(size, size) for size in (n_treated, n - n_treated, 0, n)))


def events(cohort: Cohort, rules: Disclosure, had_it: bool = True) -> ByArm:
    """The rows in use that had the event, or that did not. The outcome must be an event."""
    tally = rules.tally(cohort.events, arms=cohort.treatment)
    return _by_arm(tally, np.asarray(cohort.events) == had_it, cohort.treatment)


def left_out(cohort: Cohort, rules: Disclosure) -> dict[str, ByArm]:
    """The rows that are left out, by reason."""
    tally, reason, arm = _left_out_tally(cohort, rules)
    return {text: _by_arm(tally, reason == text, arm) for text in sorted(set(reason))}


def in_the_file(cohort: Cohort, rules: Disclosure) -> ByArm:
    """All rows of the table, used or not."""
    tally, _, arm = _left_out_tally(cohort, rules)
    unused = _by_arm(tally, np.ones(arm.size, bool), arm)
    return ByArm(*(rest + size.low for rest, size in zip(unused, used(cohort), strict=True)))


def covariate_tally(results: Results, name: str) -> Tally:
    """The tally behind every count by this covariate: at baseline, and in its subgroups."""
    column = results.cohort.X[name]
    groupings = [column.isna() if describe.is_continuous(column) else describe.pooled(column)]
    if name in results.findings.subgroups:
        groupings.append(subgroups(results, name))
    return results.disclosure.tally(*groupings, arms=results.cohort.treatment)


def subgroups(results: Results, name: str) -> pd.Series:
    """Each row's subgroup by this covariate, labelled as in the findings."""
    return describe.subgroups(results.cohort.X[name], results.findings.subgroups[name].cuts)


def supported(results: Results) -> Count:
    """The rows with overlap."""
    return results.disclosure.rough(results.supported.sum(), out_of=results.supported.size)


def _left_out_tally(cohort: Cohort, rules: Disclosure) -> tuple[Tally, np.ndarray, np.ndarray]:
    rows = cohort.rows[cohort.rows["reason"] != ""]
    reason, arm = rows["reason"].to_numpy(), rows["treatment"].to_numpy(float)
    return rules.tally(reason, arm), reason, arm


def _by_arm(tally: Tally, rows: np.ndarray, arm: np.ndarray) -> ByArm:
    parts = (arm == 1, arm == 0, np.isnan(arm))
    return ByArm(
        tally(rows & parts[0]), tally(rows & parts[1]), tally(rows & parts[2]), tally(rows)
    )
