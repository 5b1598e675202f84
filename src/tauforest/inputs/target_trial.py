"""The protocol of a trial that is emulated, where treatment starts during follow-up."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Real

from tauforest.errors import InputError

STRATEGIES = ("sustained", "start", "grace")
TIMES = ("horizon", "grace", "landmark", "period")


@dataclass(frozen=True)
class TargetTrial:
    """Two strategies to compare. docs/time-zero.md describes them.

    Attributes
    ----------
    strategy : str, optional
        "sustained", the default, is to start now and stay on treatment, against not starting.
        "start" is to start now against not now, whatever follows. "grace" is to start within
        `grace` of becoming eligible, against not starting.
    horizon : float, optional
        The time after the decision at which outcomes are compared; by default a round one.
    grace : float, optional
    landmark : float, optional
        One trial at this time: those who have started by then against the rest, whatever follows.
    period : float, optional
        The spacing of trials. By default, periods hold about equally many starts.
    """

    strategy: str | None = None
    horizon: float | None = None
    grace: float | None = None
    landmark: float | None = None
    period: float | None = None

    @property
    def kind(self) -> str:
        """One of `STRATEGIES`, or "landmark"."""
        return "landmark" if self.landmark is not None else self.strategy or STRATEGIES[0]

    @property
    def is_sequential(self) -> bool:
        """Can a patient enter a trial at more than one time?"""
        return self.kind in ("sustained", "start")

    def check(self) -> None:
        """Raises InputError for a protocol that no data could follow."""
        if problems := list(self.problems(str)):
            raise InputError(" ".join(problems))

    def problems(self, named: Callable[[str], str]) -> Iterator[str]:
        """A sentence for each fault. `named` gives the user's word for a field."""
        strategy, grace = named("strategy"), named("grace")
        if self.strategy not in (None, *STRATEGIES):
            yield f"{strategy} must be one of {', '.join(STRATEGIES)}, not {self.strategy!r}."
        for name in TIMES:
            time = getattr(self, name)
            if time is not None and not (isinstance(time, Real) and 0 < float(time) < math.inf):
                yield f"{named(name)} must be positive."
        if (self.strategy == "grace") != (self.grace is not None):
            yield f"{grace}, the time within which to start, goes with {strategy} grace."
        if self.landmark is not None and self.strategy in ("sustained", "grace"):
            yield (
                f"{named('landmark')} compares the arms as they are then, whatever follows. It "
                f"cannot go with {strategy} {self.strategy}."
            )
