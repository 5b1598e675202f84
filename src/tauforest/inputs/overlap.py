"""Which patients have counterparts in the other arms."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import optimize

from tauforest.checks import Flags, Floats, Integers
from tauforest.inputs.covariates import Variable, label_text
from tauforest.inputs.rows import differs_within
from tauforest.inputs.treatment import Treatment

MAX_ODDS_RATIO = 20.0  # see `_least_chance`
MIN_GAP_ROWS = 10
FALSE_ALARM = 0.01  # the chance that a randomised trial shows any gap
COMMON_DOSE = 0.1  # the share of rows from which one dose, such as none, is like an arm
LEAST_UNEXPLAINED = 0.1  # of a dose's variance

Relation = Literal["below", "above", "equal", "among", "missing"]


@dataclass(frozen=True)
class Gap:
    """A range or level of one covariate in which all patients are in one arm."""

    covariate: str
    relation: Relation
    cut: float | None  # for "below" and "above": the other arm's most extreme value
    level: str | None  # for "equal"; for "among", how many, such as "12 levels"
    n_rows: int
    all_treated: bool

    def holds(self, value: Any) -> bool:
        """Does this value of its covariate lie in it? The levels of "among" are not kept."""
        if self.relation == "missing" or pd.isna(value):
            return self.relation == "missing" and pd.isna(value)
        if self.cut is None:
            return label_text(value) == self.level
        return bool(value < self.cut if self.relation == "below" else value > self.cut)

    def conditions(self) -> tuple[str, str]:
        """Who is inside the gap and who is outside, such as "age above 80"."""
        name, cut = self.covariate, f"{self.cut or 0:.6g}"
        return {
            "below": (f"{name} below {cut}", f"{name} of at least {cut}"),
            "above": (f"{name} above {cut}", f"{name} of at most {cut}"),
            "equal": (f"{name} = {self.level}", f"{name} other than {self.level}"),
            "among": (f"one of {self.level} of {name}", f"any other level of {name}"),
            "missing": (f"{name} missing", f"{name} recorded"),
        }[self.relation]


@dataclass(frozen=True)
class Overlap:
    """Where a comparison has support. As text it says so in sentences."""

    supported: Flags  # (n,)
    gaps: list[Gap]  # the largest first
    n_extreme: int = 0  # further rows whose propensity lies outside `propensity_range`
    propensity_range: tuple[float, float] = (0.0, 1.0)
    #: With three or more arms, each arm's overlap with the rest stands in for the fields above.
    by_arm: "list[Overlap]" = field(default_factory=list)
    arm: Any = None  # what the gaps and propensities concern, unless it is being treated
    unexplained: float | None = None  # the share of a dose's variance that the covariates leave

    @property
    def findings(self) -> list[str]:
        """A sentence for each way in which overlap fails."""
        got = "were treated" if self.arm is None else f"got {self.arm}"
        sentences = [
            f"{'All' if gap.all_treated else 'None'} of the {gap.n_rows:,} patients with "
            f"{gap.conditions()[0]} {got}."
            for gap in self.gaps
        ]
        if self.n_extreme:
            sentences.append(
                f"For {self.n_extreme:,} {'more ' if self.gaps else ''}patients the estimated "
                f"chance of {self._treatment} is {self._span('below', 'outside ')}."
            )
        if self.unexplained is not None and self.unexplained < LEAST_UNEXPLAINED:
            sentences.append(
                f"The covariates explain {1 - self.unexplained:.0%} of the dose's variance, so "
                "patients who are alike got much the same dose."
            )
        return sentences + [sentence for part in self.by_arm for sentence in part.findings]

    @property
    def population(self) -> str:
        """A sentence on who remains."""
        conditions = list(dict.fromkeys(self._conditions()))
        if not conditions and self.unexplained is not None:
            return f"The covariates leave {self.unexplained:.0%} of the dose's variance."
        if not conditions:
            return (
                f"All patients have counterparts in {'every' if self.by_arm else 'the other'} arm."
            )
        return (
            f"The data support a comparison for {self.supported.sum():,} of "
            f"{len(self.supported):,} patients: those with {'; '.join(conditions)}. "
            "For the others, effects are extrapolated."
        )

    @property
    def _treatment(self) -> str:
        return "treatment" if self.arm is None else f"getting {self.arm}"

    def _conditions(self) -> Iterator[str]:
        yield from (gap.conditions()[1] for gap in self.gaps)
        if self.n_extreme:
            yield f"a chance of {self._treatment} of {self._span('at least', '')}"
        for part in self.by_arm:
            yield from part._conditions()

    def _span(self, if_open: str, if_closed: str) -> str:
        low, high = self.propensity_range
        return f"{if_open} {low:.1%}" if high == 1 else f"{if_closed}{low:.1%} to {high:.1%}"

    def __str__(self) -> str:
        return " ".join([*self.findings, self.population])


def overlap_of_treatment(
    variables: list[Variable],
    treatment: Treatment,
    propensity: Floats | None,
    weight: Floats,
    cluster: Integers,
) -> Overlap:
    """`find_overlap` for any treatment. `propensity` is (n,), or has a column for each arm."""
    if treatment.dose is not None:
        return _of_dose(variables, treatment, propensity, weight, cluster)
    indicators = treatment.indicators
    if not treatment.has_several_arms:
        chance = None if propensity is None else propensity.reshape(len(weight), -1)[:, -1]
        return find_overlap(variables, indicators[:, 1], chance, weight, cluster=cluster)
    parts = []
    for k, label in enumerate(treatment.labels):
        chance = None if propensity is None else propensity[:, k]
        # Where one arm is all but certain, another is unlikely, and that is found for the other.
        overlap = find_overlap(
            variables, indicators[:, k], chance, weight, low_only=True, cluster=cluster
        )
        parts.append(replace(overlap, arm=label))
    return Overlap(np.logical_and.reduce([part.supported for part in parts]), [], by_arm=parts)


def has_counterparts(
    variables: list[Variable], in_arm: Flags, chance: Floats, weight: Floats, cluster: Integers
) -> Flags:
    """(n,): are patients like this one found in one arm? `chance` is that of being in it.

    This is all that an effect among another arm's patients needs. However unusual their own arm
    was for them, their outcome under it has been seen.
    """
    supported = np.ones(in_arm.size, bool)
    for gap, rows in _all_gaps(variables, in_arm, cluster):
        if not gap.all_treated:
            supported &= ~rows
    return supported & (chance >= _lower_end(chance, in_arm, weight, supported))


def counted_chances(chances: Floats, arm: Integers, weight: Floats, rows: Flags) -> Floats:
    """`chances`, (n, arms), with the very small ones of these `rows` as `_counted` has them."""
    chances = chances.copy()
    for k in range(chances.shape[1]):
        tail, shares = _counted(chances[:, k], arm == k, weight, rows)
        shares = shares.clip(1e-12, 1 - 1e-12)
        chances[tail] *= ((1 - shares) / (1 - chances[tail, k]))[:, None]
        chances[tail, k] = shares
    return chances


def _counted(chance: Floats, in_arm: Flags, weight: Floats, rows: Flags) -> tuple[Integers, Floats]:
    """Those `rows` whose chance of an arm is below the limit, and the share in it near each.

    A model's smallest chances are its least reliable, so there the patients are counted. The
    shares are the isotonic regression of the arm on the chance: they rise with it, in steps.
    """
    tail = np.flatnonzero(rows & (weight > 0) & (chance < _least_chance(in_arm, weight)))
    if not tail.size:
        return tail, np.zeros(0)
    step = np.unique(chance[tail], return_inverse=True)[1]
    mass = np.bincount(step, weight[tail])
    shares = np.bincount(step, weight[tail] * in_arm[tail]) / mass
    return tail, optimize.isotonic_regression(shares, weights=mass).x[step]


def _lower_end(chance: Floats, in_arm: Flags, weight: Floats, rows: Flags) -> float:
    """The chance of an arm down to which these `rows` have counterparts, by model or by count."""
    limit = _least_chance(in_arm, weight)
    tail, shares = _counted(chance, in_arm, weight, rows)
    return float(chance[tail[shares >= limit]].min(initial=limit))


def _least_chance(in_arm: Flags, weight: Floats) -> float:
    """The chance of an arm below which a patient has too few counterparts in it.

    That is at odds of 1 to 20. A small arm is unlikely for nearly everyone, so there the limit is
    a twentieth of the whole cohort's odds. Propensities are fitted under the weights too.
    """
    share = float(np.average(in_arm, weights=weight))
    odds = min(share / (1 - share), 1.0) / MAX_ODDS_RATIO
    return odds / (1 + odds)


def _of_dose(
    variables: list[Variable],
    treatment: Treatment,
    expected: Floats | None,
    weight: Floats,
    cluster: Integers,
) -> Overlap:
    """A slope needs no more than that patients who are alike differ in their doses."""
    assert treatment.dose is not None
    doses, counts = np.unique(treatment.dose.values, return_counts=True)
    overlap = Overlap(np.ones(weight.size, bool), [], arm=f"a dose of {doses[counts.argmax()]:g}")
    if counts.max() >= COMMON_DOSE * weight.size:
        got = treatment.dose.values == doses[counts.argmax()]
        gaps = _all_gaps(variables, got, cluster)
        for gap, rows in sorted(gaps, key=lambda pair: -pair[0].n_rows):
            if gap.all_treated:
                overlap.gaps.append(gap)
                overlap.supported[rows] = False
    if expected is None:
        return overlap
    left, whole = (np.cov(treatment.centred(mean), aweights=weight) for mean in (expected, 0.0))
    return replace(overlap, unexplained=min(float(left / whole), 1.0))


def find_overlap(
    variables: list[Variable],
    treatment: Floats,
    propensity: Floats | None = None,
    weight: Floats | None = None,
    low_only: bool = False,
    cluster: Integers | None = None,
) -> Overlap:
    """Flags ranges and levels of one covariate that only one arm has, and extreme propensities.

    `treatment` is 0/1, and it, `propensity`, the sampling weights and the clusters are (n,).
    Nothing is clipped or dropped.
    """
    treated = np.asarray(treatment) == 1
    supported, gaps = np.ones(len(treated), bool), []
    for gap, rows in _all_gaps(variables, treated, cluster):
        supported &= ~rows
        gaps.append(gap)
    gaps.sort(key=lambda gap: -gap.n_rows)
    if propensity is None or np.ptp(propensity) == 0:
        return Overlap(supported, gaps)
    weight = np.ones(treated.size) if weight is None else weight
    low = _lower_end(propensity, treated, weight, supported)
    low_for_control = 0.0 if low_only else _lower_end(1 - propensity, ~treated, weight, supported)
    extreme = supported & ((propensity < low) | (1 - propensity < low_for_control))
    return Overlap(supported & ~extreme, gaps, int(extreme.sum()), (low, 1 - low_for_control))


def _all_gaps(
    variables: list[Variable], treated: Flags, cluster: Integers | None
) -> Iterator[tuple[Gap, Flags]]:
    """A patient's rows, which share their arm and their value, are evidence only once."""
    if (
        cluster is None
        or cluster.max() + 1 == cluster.size
        or differs_within(cluster, treated).any()
    ):
        yield from (pair for one in variables for pair in _gaps(one, treated, len(variables)))
        return
    one_of_each = np.unique(cluster, return_index=True)[1]
    for variable in variables:
        if differs_within(cluster, variable.values).any():
            yield from _gaps(variable, treated, len(variables))
            continue
        once = replace(variable, values=variable.values[one_of_each])
        for gap, clusters in _gaps(once, treated[one_of_each], len(variables)):
            yield replace(gap, n_rows=int(clusters[cluster].sum())), clusters[cluster]


def _gaps(variable: Variable, treated: Flags, n_variables: int) -> Iterator[tuple[Gap, Flags]]:
    """Each gap with its rows: those that are all in one arm, and too many for chance."""
    x = variable.values
    candidates: list[tuple[Relation, float | None, str | None, Flags]]
    candidates = [("missing", None, None, np.isnan(x))]
    if variable.is_factor:
        codes = variable.codes()
        sizes, n_treated = np.bincount(codes), np.bincount(codes, treated)
        n_tests = sizes.size
        candidates += [
            ("equal", None, name, codes == code)
            for code, name in enumerate(variable.level_names())
            if n_treated[code] in (0, sizes[code])
        ]
    else:
        arms, n_tests = (x.compress(treated), x.compress(~treated)), 5
        low, high = np.max([*map(np.fmin.reduce, arms)]), np.min([*map(np.fmax.reduce, arms)])
        candidates += [("below", float(low), None, x < low), ("above", float(high), None, x > high)]
    limit, flagged = np.log(FALSE_ALARM / (n_tests * n_variables)), np.zeros(x.size, bool)
    for relation, cut, level, rows in candidates:
        count = int(np.count_nonzero(rows))
        if count < MIN_GAP_ROWS or 0 < np.count_nonzero(treated & rows) < count:
            continue
        arm = bool(treated[rows.argmax()])
        if count * np.log(np.mean(treated == arm)) < limit:
            flagged |= rows
            yield Gap(variable.name, relation, cut, level, count, arm), rows
    if variable.levels is not None and variable.distinct.size > 2:
        yield from _small_levels(variable, treated, ~flagged & ~np.isnan(x), n_variables)


def _small_levels(
    variable: Variable, treated: Flags, rows: Flags, n_variables: int
) -> Iterator[tuple[Gap, Flags]]:
    """Levels that each could lack an arm by chance, but not all of them: small hospitals, say."""
    codes, names = variable.codes(), variable.level_names()
    sizes = np.bincount(codes[rows], minlength=len(names) + 1)
    for arm in (False, True):
        in_arm = np.bincount(codes[rows], treated[rows] == arm, sizes.size)
        one_arm = (in_arm == sizes) & (sizes > 0)
        count = int(sizes[one_arm].sum())
        if count < MIN_GAP_ROWS:
            continue
        # Chernoff's bound on the chance of so many rows in such levels, had arms been drawn by lot.
        chance = (in_arm.sum() / sizes.sum()) ** sizes[sizes > 0]
        tilt = np.geomspace(1e-3, 2, 40)[:, None]
        moments = np.log1p(chance * np.expm1(np.minimum(tilt * sizes[sizes > 0], 700))).sum(axis=1)
        if np.min(moments - tilt[:, 0] * count) < np.log(FALSE_ALARM / (2 * n_variables)):
            level = f"{one_arm.sum()} levels"
            yield Gap(variable.name, "among", None, level, count, arm), rows & one_arm[codes]
