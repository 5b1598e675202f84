"""Which patients have counterparts in the other arm."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

MAX_ODDS_RATIO = 20.0  # a patient's odds of treatment against the cohort's, either way
MIN_GAP_ROWS = 10
FALSE_ALARM = 0.01  # the chance that a randomised trial shows any gap


@dataclass(frozen=True)
class Overlap:
    """`supported` marks the rows with overlap; `findings` say in words where it fails."""

    supported: np.ndarray
    findings: list[str]
    population: str

    def __str__(self) -> str:
        return " ".join([*self.findings, self.population])


@dataclass(frozen=True)
class _Gap:
    rows: np.ndarray
    inside: str
    outside: str


def find_overlap(X: Any, treatment: np.ndarray, propensity: np.ndarray | None = None) -> Overlap:
    """Flags ranges and levels of one covariate that only one arm has, and extreme propensities.

    `treatment` is 0/1. Nothing is clipped or dropped.
    """
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X)).add_prefix("x")
    treated = np.asarray(treatment) == 1
    supported = np.ones(len(treated), bool)
    findings, conditions = [], []
    p = frame.shape[1]
    gaps = [gap for name, column in frame.items() for gap in _gaps(str(name), column, treated, p)]
    for gap in sorted(gaps, key=lambda gap: -gap.rows.sum()):
        supported &= ~gap.rows
        who = "All" if treated[gap.rows][0] else "None"
        findings.append(f"{who} of the {gap.rows.sum():,} patients with {gap.inside} were treated.")
        conditions.append(gap.outside)
    if propensity is not None and np.ptp(propensity) > 0:
        odds = treated.sum() / (~treated).sum()
        low, high = (o / (1 + o) for o in (odds / MAX_ODDS_RATIO, odds * MAX_ODDS_RATIO))
        extreme = supported & ((propensity < low) | (propensity > high))
        if extreme.any():
            supported &= ~extreme
            span = f"{low:.1%} to {high:.1%}"
            findings.append(
                f"For {extreme.sum():,} {'more ' if gaps else ''}patients the estimated chance "
                f"of treatment is outside {span}."
            )
            conditions.append(f"a chance of treatment of {span}")
    if not conditions:
        return Overlap(supported, [], "All patients have counterparts in the other arm.")
    population = (
        f"The data support a comparison for {supported.sum():,} of {len(supported):,} patients: "
        f"those with {'; '.join(conditions)}. For the others, effects are extrapolated."
    )
    return Overlap(supported, findings, population)


def _gaps(name: str, column: pd.Series, treated: np.ndarray, n_columns: int) -> Iterator[_Gap]:
    def is_gap(rows: np.ndarray, n_tests: int) -> bool:
        """Whether these rows are all in one arm, and too many for chance."""
        count = np.count_nonzero(rows)
        if count < MIN_GAP_ROWS or 0 < np.count_nonzero(treated & rows) < count:
            return False
        share = np.mean(treated == treated[rows.argmax()])
        return share < 1 and count * np.log(share) < np.log(FALSE_ALARM / (n_tests * n_columns))

    numeric = pd.api.types.is_numeric_dtype(column)
    x = np.ascontiguousarray(column.to_numpy(float, na_value=np.nan)) if numeric else None
    if x is not None and (len(pd.unique(x[:64])) > 3 or column.nunique() > 2):
        arms = x.compress(treated), x.compress(~treated)
        low, high = np.max([*map(np.fmin.reduce, arms)]), np.min([*map(np.fmax.reduce, arms)])
        candidates = [
            _Gap(np.isnan(x), f"{name} missing", f"{name} recorded"),
            _Gap(x < low, f"{name} below {low:.6g}", f"{name} of at least {low:.6g}"),
            _Gap(x > high, f"{name} above {high:.6g}", f"{name} of at most {high:.6g}"),
        ]
        yield from (gap for gap in candidates if is_gap(gap.rows, 5))
        return
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    for code in np.flatnonzero(np.bincount(codes, treated) % np.bincount(codes) == 0):
        if is_gap(rows := codes == code, len(levels)):
            level = f"{levels[code]:g}" if isinstance(levels[code], float) else levels[code]
            if pd.isna(levels[code]):
                yield _Gap(rows, f"{name} missing", f"{name} recorded")
            else:
                yield _Gap(rows, f"{name} = {level}", f"{name} other than {level}")
