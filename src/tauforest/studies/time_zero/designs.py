"""How patients' markers, treatment and risks unfold in each made-up cohort."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from tauforest.checks import Floats


@dataclass(frozen=True)
class State:
    """m patients at one moment each. Only `frailty` and `next_visit` are never recorded."""

    time: Floats
    age: Floats  # standardised, as are the marker and the frailty
    sex: Floats
    marker: Floats
    frailty: Floats
    treated: Floats
    started: Floats  # 1 from the first treatment on
    next_visit: Floats

    def take(self, rows: np.ndarray) -> "State":
        """Some of them."""
        return State(**{name: values[rows] for name, values in vars(self).items()})


Rule = Callable[[State], Floats | float]


def _never(_: State) -> float:
    return 0.0


@dataclass(frozen=True)
class Design:
    """Chances are those at a visit. Rates and hazards hold between visits."""

    description: str
    hazard: Rule
    start_chance: Rule = _never
    start_rate: Rule = _never
    stop_chance: Rule = _never
    loss_rate: Rule = _never
    competing_hazard: Rule | None = None
    #: The mean of the marker at a visit, given the state before it.
    marker: Rule = lambda s: 0.7 * s.marker - 0.6 * s.treated + 0.2 * s.age + 0.15
    marker_sd: float = 0.7
    frailty_in_marker: float = 0.0  # at entry
    gap: Rule = lambda _: 0.5  # until the next visit; infinite for a table with a row per patient
    is_regular: bool = True  # or is that only the gaps' mean?
    shape: float = 1.0  # of a Weibull factor on the hazard
    n: int = 1500
    end: float = 5.0
    horizon: float = 2.5


def _keogh(level: float, slope: float, words: str) -> Design:
    """The simulation of Keogh, Gran, Seaman, Davies and Vansteelandt (2023)."""
    return Design(
        f"Keogh and others: {words}",
        hazard=lambda s: (0.2 - 0.04 * s.treated + 0.015 * s.marker + 0.0015 * s.frailty).clip(0),
        start_chance=lambda s: expit(level + slope * s.marker),
        marker=lambda s: 0.8 * s.marker - s.treated + 0.1 * s.time + 0.1 * s.frailty,
        marker_sd=1.0,
        frailty_in_marker=0.1,
        gap=lambda _: 1.0,
        n=1000,
        horizon=3.0,
    )


def untreated_hazard(s: State) -> Floats:
    """That of our own designs."""
    return 0.12 * np.exp(0.5 * s.marker + 0.4 * s.age + 0.2 * s.sex)


_FEEDBACK = Design(
    "Treatment lowers the marker, above a threshold of which it is started",
    hazard=lambda s: untreated_hazard(s) * np.exp(-0.3 * s.treated),
    start_chance=lambda s: expit(-2.8 + 1.5 * (s.marker > 0.8) + 0.3 * s.marker - 0.3 * s.age),
)

DESIGNS = {
    "keogh_1": _keogh(-1, 0.5, "a common start"),
    "keogh_2": _keogh(-3, 0.5, "a rare start"),
    "keogh_3": _keogh(-1, 3, "a start that the marker all but decides"),
    "immortal": Design(
        "No effect; a row for each patient, starts at any time, and high early risk",
        hazard=lambda s: 2 * untreated_hazard(s),
        start_rate=lambda s: 0.25 * np.exp(0.5 * np.abs(s.age) - 0.4 * s.marker - 0.4),
        loss_rate=lambda _: 0.08,
        gap=lambda _: np.inf,
        shape=0.6,
    ),
    "feedback": _FEEDBACK,
    "loss": replace(
        _FEEDBACK,
        description="The sick are lost, above all if untreated",
        loss_rate=lambda s: 0.12 * np.exp(0.7 * s.marker.clip(max=2) * (1 - 0.7 * s.treated)),
    ),
    "stopping": replace(
        _FEEDBACK,
        description="Treatment is stopped when the marker stays high",
        stop_chance=lambda s: expit(-2 + 0.8 * s.marker + 0.4 * s.sex),
    ),
    "irregular": replace(
        _FEEDBACK,
        description="Visits are irregular, and closer for the sick",
        gap=lambda s: 0.6 * np.exp(-0.3 * s.marker.clip(-2, 2)),
        is_regular=False,
        loss_rate=lambda _: 0.05,
    ),
    "competing": replace(
        _FEEDBACK,
        description="A competing event, and starts both at visits and between them",
        start_rate=lambda s: 0.08 * np.exp(0.5 * s.marker),
        competing_hazard=lambda s: 0.08 * np.exp(0.6 * s.age + 0.2 * s.treated),
    ),
    "modifier": replace(
        _FEEDBACK,
        description="5,000 patients, of whom one sex gains much more",
        hazard=lambda s: untreated_hazard(s) * np.exp(s.treated * (0.2 - 0.9 * s.sex)),
        n=5000,
    ),
}
