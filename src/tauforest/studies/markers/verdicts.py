"""Turn a claim's checks into a verdict."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.studies.markers.arms import CASE, CENTRED
from tauforest.studies.markers.results import Results

RESAMPLES = 100


class Check(NamedTuple):
    """A measured value, and the limits within which it supports the claim."""

    label: str
    value: float | np.floating
    at_least: float = -np.inf
    at_most: float = np.inf

    @property
    def holds(self) -> bool:
        return bool(self.at_least <= self.value <= self.at_most)

    @property
    def needed(self) -> str:
        return f"≥ {self.at_least:g}" if np.isinf(self.at_most) else f"≤ {self.at_most:g}"


Claim = Callable[[Results], Iterator[Check]]  # its docstring says what the paper claims


def verdict(claim: Claim, results: Results) -> str:
    holds = [check.holds for check in claim(results)]
    return "Reproduced" if all(holds) else "Partly" if any(holds) else "Not reproduced"


def judge(claims: Sequence[Claim], results: Results) -> pd.DataFrame:
    """A row per check, with the paper's reading of the arms and the two others beside it.

    `stability` is the share of resamples of the runs with the same verdict.
    """
    table = _judged(claims, results.with_arms(CASE))
    for prefix, arms in (("centred_", CASE | CENTRED), ("sampling_", {})):
        other = _judged(claims, results.with_arms(arms))
        table = table.join(other[["verdict", "stability", "value", "holds"]].add_prefix(prefix))
    return table


def _judged(claims: Sequence[Claim], results: Results) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    verdicts = [verdict(claim, results) for claim in claims]
    resamples = (results.resampled(rng) for _ in range(RESAMPLES))
    again = np.array([[verdict(claim, other) for claim in claims] for other in resamples])
    stability = (again == np.array(verdicts)).mean(axis=0)
    return pd.DataFrame(
        {
            "number": k + 1,
            "claim": " ".join((claim.__doc__ or "").split()),
            "verdict": verdicts[k],
            "stability": stability[k],
            "check": check.label,
            "needed": check.needed,
            "value": check.value,
            "holds": check.holds,
        }
        for k, claim in enumerate(claims)
        for check in claim(results)
    )
