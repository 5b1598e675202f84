"""The studies that repeat one run many times, by the name of their section in the config."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from tauforest.studies.audit import runs as audit
from tauforest.studies.protocol import runs as protocol
from tauforest.studies.real_tables import runs as real_tables
from tauforest.studies.time_zero import runs as time_zero


class Repeated(NamedTuple):
    """How a study makes its rows, and how it sums them up."""

    run: Callable[[int, int, int], list[dict[str, Any]]]  # of the run's number, a seed and trees
    summarise: Callable[[pd.DataFrame], pd.DataFrame]


STUDIES = {
    "audit": Repeated(audit.run_all, audit.summarise),
    "real_tables": Repeated(real_tables.run_all, real_tables.summarise),
    "time_zero": Repeated(time_zero.run_all, time_zero.summarise),
    "protocol": Repeated(protocol.run_all, protocol.summarise),
}
