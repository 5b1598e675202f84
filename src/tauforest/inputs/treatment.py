"""Which treatment each row got: one of some arms, or a dose."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Flags, Floats, Integers, Label, Table
from tauforest.errors import InputError
from tauforest.inputs import spelling
from tauforest.inputs.limits import MAX_ARMS

PLAIN = ["control", "treated"]
_HALVES = ["at a lower dose", "at a higher dose"]


def chances_by_arm(propensity: Floats) -> Floats:
    """(n, arms): each row's chance of each arm. Two arms give only the second's, as (n,)."""
    return propensity if propensity.ndim == 2 else np.column_stack([1 - propensity, propensity])


class Pair(NamedTuple):
    """Two arms, as positions. The second is compared with the first."""

    versus: int = 0
    arm: int = 1

    @classmethod
    def among(cls, n_arms: int) -> list["Pair"]:
        """All pairs, those with the control first."""
        return list(map(cls._make, combinations(range(n_arms), 2)))

    def of(self, effects: Floats) -> Floats:
        """(m,): the pair's effect, from each arm's against the control, (m, arms - 1)."""
        first, second = (effects[:, k - 1] if k else 0.0 for k in self)
        return np.subtract(second, first)


@dataclass(frozen=True)
class Dose:
    """Doses, and the scale on which they are fitted.

    There, 0 and 1 lie one standard deviation below and above the mean. A dose then varies as much
    as two equal arms do, and every prior that suits their difference suits its slope.
    """

    values: Floats  # (n,)
    origin: float
    unit: float

    def position(self, dose: float | Column) -> Floats:
        """Doses on that scale."""
        return (np.asarray(dose, float) - self.origin) / self.unit


@dataclass(frozen=True)
class Treatment:
    """The treatments of n rows. Arm 0 is the control, and each other arm is compared with it.

    With a dose, the two arms are the halves of the rows, which folds and nodes must both hold.
    """

    arm: Integers  # (n,): positions in `labels`
    labels: list[Any]
    dose: Dose | None = None

    @classmethod
    def read(
        cls,
        values: "Column | Treatment | None",
        n: int,
        control: Label | None = None,
        dose: Column | None = None,
    ) -> "Treatment":
        """From 0/1, booleans or yes/no; from any labels and the `control`'s; or from a `dose`."""
        if isinstance(values, Treatment):
            return values
        if (values is None) == (dose is None):
            raise InputError("give either the treatment or a dose")
        if dose is not None:
            if control is not None:
                raise InputError("control names one of several arms, and a dose has none")
            return cls._of_doses(checks.numbers(dose, "dose", n))
        if control is not None:
            return cls._of_labels(checks.column(values, "treatment", n), control)
        advice = "In a ModelForest, name the control= of other labels, or pass amounts as dose="
        return cls(checks.binary(values, "treatment", n, advice).astype(np.int64), PLAIN)

    @classmethod
    def _of_doses(cls, values: Floats) -> Self:
        if np.ptp(values) == 0:
            raise InputError("dose has the same value in every row")
        middle, spread = np.median(values), float(values.std())
        upper = max(values > middle, values >= middle, key=np.var)
        dose = Dose(values, float(values.mean()) - spread, 2 * spread)
        return cls(upper.astype(np.int64), _HALVES, dose)

    @classmethod
    def _of_labels(cls, column: pd.Series, control: Label) -> Self:
        codes, distinct = pd.factorize(column, sort=True)
        checks.refuse(codes < 0, "treatment is missing (NaN)")
        if not 2 <= len(distinct) <= MAX_ARMS:
            raise InputError(
                f"treatment must have 2 to {MAX_ARMS} arms, but has {len(distinct)}. "
                "For amounts, pass dose="
            )
        labels = [checks.plain_label(label) for label in distinct]
        spelling.refuse_variants(labels, "treatment")
        first = cls(codes, labels).position_of(control, "control")
        order = [first, *(k for k in range(len(labels)) if k != first)]
        return cls(np.argsort(order)[codes], [labels[k] for k in order])

    def read_like(self, values: Column, n: int) -> "Treatment":
        """Other rows' treatments, with the same arms or on the same scale."""
        if self.dose is not None:
            other = self._of_doses(doses := checks.numbers(values, "dose", n))
            return replace(other, dose=replace(self.dose, values=doses))
        if self.is_plain:
            return self.read(values, n)
        other = self.read(values, n, self.labels[0])
        if set(other.labels) != set(self.labels):
            raise InputError(
                f"treatment has the arms {other.labels}, but the model has {self.labels}"
            )
        positions = np.array([self.labels.index(label) for label in other.labels])
        return replace(self, arm=positions[other.arm])

    def read_propensity(self, values: float | Column | Table) -> Floats:
        """A user's own: (n,) for two arms or a dose, and (n, arms) for more."""
        n, n_arms = self.arm.size, len(self.labels)
        if self.dose is not None:
            values = np.full(n, values) if np.ndim(values) == 0 else values
            return self.dose.position(checks.numbers(values, "propensity", n))
        if n_arms == 2:
            return checks.propensities(values, n)
        if isinstance(values, dict | pd.Series):
            values = pd.DataFrame(dict(values), range(n))
        chances = np.column_stack(
            [checks.propensities(column, n) for column in self.by_arm(values, "propensity")]
        )
        checks.refuse(np.abs(chances.sum(axis=1) - 1) > 0.02, "propensity does not add up to 1")
        return chances / chances.sum(axis=1, keepdims=True)

    def in_own_units(self, propensity: Floats) -> Floats:
        """The reverse of `read_propensity`."""
        return propensity if self.dose is None else self.dose.origin + self.dose.unit * propensity

    def read_offset(self, values: Column | Table) -> Floats:
        """A user's own: m(x) as (n, 1), or eta under each arm as (n, arms)."""
        n = self.arm.size
        if self.has_several_arms:
            return np.column_stack(
                [checks.numbers(column, "offset", n) for column in self.by_arm(values, "offset")]
            )
        if self.dose is not None:
            return checks.numbers(values, "offset", n)[:, None]
        return checks.offsets(values, n)

    def by_arm(self, values: Table, name: str) -> list[Column]:
        """A data frame's columns by the arms' labels, or an array's in the arms' order."""
        if isinstance(values, pd.DataFrame) and set(values) == set(self.labels):
            return [values[label] for label in self.labels]
        if isinstance(values, pd.DataFrame) or np.shape(values)[-1:] != (len(self.labels),):
            raise InputError(f"{name} must have a column for each of the arms {self.labels}")
        return list(np.asarray(values).T)

    def position_of(self, label: Label, name: str) -> int:
        """The arm with this label. `name` is that of the argument."""
        if (label := checks.plain_label(label)) not in self.labels:
            raise InputError(f"{name} must be one of {self.labels}, not {label!r}")
        return self.labels.index(label)

    def pair(self, arm: Label | None = None, versus: Label | None = None) -> Pair:
        """The arms with these labels. By default, the only other arm against the control."""
        if self.dose is not None and not (arm is None and versus is None):
            raise InputError("a dose has no arms: this question concerns the effect per unit")
        if arm is None and self.has_several_arms:
            raise InputError(f"there are several arms: name one of {self.labels[1:]} in arm=")
        first = 0 if versus is None else self.position_of(versus, "versus")
        second = 1 if arm is None else self.position_of(arm, "arm")
        if first == second:
            raise InputError(f"the arm {self.labels[first]!r} cannot be compared with itself")
        return Pair(first, second)

    @property
    def pairs(self) -> list[Pair]:
        """Each other arm against the control."""
        return [Pair(0, k) for k in range(1, len(self.labels))]

    @property
    def is_plain(self) -> bool:
        """Was it given as yes or no, without labels?"""
        return self.labels == PLAIN

    @property
    def has_several_arms(self) -> bool:
        """Are there three or more?"""
        return len(self.labels) > 2

    @property
    def indicators(self) -> Floats:
        """(n, arms): 1 in the column of the row's own arm. A dose is a mix of positions 0 and 1."""
        if self.dose is None:
            return np.eye(len(self.labels))[self.arm]
        position = self.dose.position(self.dose.values)
        return np.column_stack([1 - position, position])

    @property
    def contrasts(self) -> Floats:
        """(n, arms - 1): the columns that the effects multiply."""
        return self.indicators[:, 1:]

    @property
    def treated(self) -> Floats:
        """(n,): the one contrast of a dose or of two arms, which is 1 if treated and 0 if not."""
        (column,) = self.contrasts.T
        return column.copy()

    def own(self, by_arm: Floats) -> Floats:
        """(n,): from values under each arm, (n, arms), those under the row's own treatment."""
        if self.dose is None:
            return by_arm[np.arange(self.arm.size), self.arm]
        return np.sum(by_arm * self.indicators, axis=1)

    def centred(self, expectation: Floats | float) -> Floats:
        """(n,): the contrast less its `expectation` given the covariates (Robinson 1988)."""
        return self.treated - expectation

    def counts(self, rows: Flags) -> Integers:
        """How many of these rows each arm has."""
        return np.bincount(self.arm[rows], minlength=len(self.labels))

    def has_all_arms(self, rows: Flags) -> bool:
        """Is every arm among these rows? Of a dose, any two will do."""
        if self.dose is not None:
            return bool(rows.any() and np.ptp(self.dose.values[rows]) > 0)
        return bool(self.counts(rows).all())

    def check_present(self, rows: Flags) -> None:
        """Raises InputError unless `has_all_arms`, for the rows with a weight and an outcome."""
        if self.has_all_arms(rows):
            return
        if self.is_plain:
            raise InputError("treatment has only one arm; both treated and control rows are needed")
        label = self.labels[self.counts(rows).argmin()]
        raise InputError(f"no row with a weight and an outcome is {label}")
