"""The data-generating models of the predMOB paper's Tables 1 and 2. All data are simulated."""

from dataclasses import dataclass, field, replace
from math import log

import numpy as np
from scipy.special import expit

NOISE_SD = 0.5  # the paper's N(mu, 0.25), read as a variance


@dataclass(frozen=True)
class Scenario:
    """Binary markers, a logistic treatment and a normal outcome. Markers are numbered from 1."""

    title: str
    assignment: dict[int, float]  # log odds ratios of treatment
    prognostic: dict[int, float] = field(default_factory=dict)
    predictive: dict[tuple[int, ...], float] = field(default_factory=dict)  # by product of markers
    main_effect: float = 0.5
    n: int = 1000
    p: int = 10
    correlation: float = 0.0  # between X7 and X10

    @property
    def names(self) -> list[str]:
        return [f"X{j}" if j <= 10 else f"V{j - 10}" for j in range(1, self.p + 1)]

    @property
    def markers(self) -> list[str]:
        """The variables that truly modify the effect."""
        return [f"X{j}" for j in sorted({j for term in self.predictive for j in term})]

    def role(self, name: str) -> str:
        j = self.names.index(name) + 1
        if name in self.markers:
            return "predictive"
        if j in self.assignment:
            return "confounder" if j in self.prognostic else "instrument"
        return "prognostic" if j in self.prognostic else "noise"

    def effect(self, X: np.ndarray) -> np.ndarray:
        tau = np.full(len(X), self.main_effect)
        for term, size in self.predictive.items():
            tau += size * X[:, [j - 1 for j in term]].prod(axis=1)
        return tau

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One data set: markers, outcome, treatment."""
        X = rng.integers(0, 2, (self.n, self.p)).astype(float)
        if self.correlation:
            agrees = rng.random(self.n) < (1 + self.correlation) / 2
            X[:, 9] = np.where(agrees, X[:, 6], 1 - X[:, 6])
        # Centring the markers makes the arms equally large, by symmetry.
        treated = (rng.random(self.n) < expit(_linear(X - 0.5, self.assignment))).astype(float)
        mean = _linear(X, self.prognostic) + treated * self.effect(X)
        return X, rng.normal(mean, NOISE_SD), treated


def _linear(X: np.ndarray, slopes: dict[int, float]) -> np.ndarray:
    return X[:, [j - 1 for j in slopes]] @ np.array(list(slopes.values()))


_ASSIGNMENT = {j: log(odds) for j, odds in enumerate([1.25, 1.5, 1.75, 1.25, 1.5, 1.75, 2], 1)}
_TO_X8 = {4: 0.2, 5: 0.3, 6: 0.4, 7: 0.5, 8: 0.4}
_TO_X9 = _TO_X8 | {9: 0.2}
_TO_X10 = _TO_X9 | {10: 0.3}
_B1 = Scenario("X10 prognostic and predictive, qualitative", _ASSIGNMENT, _TO_X10, {(10,): -1})
_C1 = Scenario("X10 predictive only, qualitative", _ASSIGNMENT, _TO_X9, {(10,): -1})
_F1 = Scenario("Interaction of -0.5", _ASSIGNMENT, _TO_X10, {(10,): -0.5}, main_effect=0.25)
_F2 = Scenario("Interaction of -0.25", _ASSIGNMENT, _TO_X10, {(10,): -0.25}, main_effect=0.25)
_TWO: dict[tuple[int, ...], float] = {(9,): -1.0, (10,): -1.0}

IDENTIFICATION = {
    "0": Scenario("No effects", _ASSIGNMENT, main_effect=0),
    "A": Scenario("Prognostic effects only", _ASSIGNMENT, _TO_X10),
    "B.1": _B1,
    "B.2": replace(_B1, title="X10 prognostic and predictive, quantitative", predictive={(10,): 1}),
    "C.1": _C1,
    "C.2": replace(_C1, title="X10 predictive only, quantitative", predictive={(10,): 1}),
    "D.1": Scenario("Instrument X3 predictive, qualitative", _ASSIGNMENT, _TO_X10, {(3,): -1}),
    "D.2": Scenario("Instrument X3 predictive, quantitative", _ASSIGNMENT, _TO_X10, {(3,): 1}),
    "E.1": Scenario("Confounder X7 predictive, qualitative", _ASSIGNMENT, _TO_X10, {(7,): -1}),
    "E.2": Scenario("Confounder X7 predictive, quantitative", _ASSIGNMENT, _TO_X10, {(7,): 1}),
    "F.1": _F1,
    "F.2": _F2,
    # The paper does not say how large its larger sample is.
    "F.1-large": replace(_F1, title="Interaction of -0.5, n = 5000", n=5000),
    "F.2-large": replace(_F2, title="Interaction of -0.25, n = 5000", n=5000),
    "G.1": replace(_B1, title="X7 and X10 correlated, 0.5", correlation=0.5),
    "G.2": replace(_B1, title="X7 and X10 correlated, -0.7", correlation=-0.7),
    "H.1": Scenario("X9 and X10 predictive only", _ASSIGNMENT, _TO_X8, {(9,): -1.2, (10,): -1}),
    "H.2": Scenario("X9 and X10 prognostic and predictive", _ASSIGNMENT, _TO_X10 | {9: 0.6}, _TWO),
    "I": Scenario("X9 and X10 act together, n = 2500", _ASSIGNMENT, _TO_X9, {(9, 10): -1}, n=2500),
    "J": replace(_C1, title="C.1 with 20 more noise variables", p=30),
}


def _accuracy(assigners: list[int], prognostic: dict[int, float], predictive: float) -> Scenario:
    terms = "".join(f" {size:+g} X{j}" for j, size in prognostic.items())
    title = f"0.5 T{terms} {predictive:+g} X2 T; T by {', '.join(f'X{j}' for j in assigners)}"
    return Scenario(title, dict.fromkeys(assigners, log(1.5)), prognostic, {(2,): predictive}, p=2)


ACCURACY = {
    "1": _accuracy([2], {2: 1}, 2),
    "2": _accuracy([2], {}, 2),
    "3": _accuracy([2], {2: -2}, 2),
    "4": _accuracy([1, 2], {2: -2}, 2),
    "5": _accuracy([2], {2: -1}, -2),
    "6": _accuracy([2], {2: 1}, -2),
    "7": _accuracy([1], {1: 3}, -2),
    "8": _accuracy([1, 2], {1: 3}, -2),
}
