"""The studies that repeat one run many times, by the name of their section in the config."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from tauforest.studies import decisions, imputation
from tauforest.studies.audit import runs as audit


class Repeated(NamedTuple):
    """How a study makes its rows, and how it sums them up."""

    run: Callable[[int, int, int], list[dict[str, Any]]]  # of the run's number, a seed and trees
    summarise: Callable[[pd.DataFrame], pd.DataFrame]


STUDIES = {
    "audit": Repeated(audit.run_all, audit.summarise),
    "decisions": Repeated(decisions.run_all, decisions.summarise),
    "imputation": Repeated(imputation.run_all, imputation.summarise),
}
