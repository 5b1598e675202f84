"""A batch of replicates in one file: for each replicate's number, named arrays."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from tauforest.files import replacing

Arrays = dict[str, np.ndarray]
Batch = dict[int, Arrays]


def save_batch(path: str | Path, batch: Batch) -> None:
    flat: dict[str, Any] = {
        f"{replicate}:{name}": array
        for replicate, arrays in batch.items()
        for name, array in arrays.items()
    }
    with replacing(path) as file:
        np.savez(file, **flat)


def load_batch(path: str | Path) -> Batch:
    batch: Batch = defaultdict(dict)
    with np.load(path) as file:
        for key, array in file.items():
            replicate, name = key.split(":")
            batch[int(replicate)][name] = array
    return dict(batch)


def outcome_name(family: str, overlay: bool) -> str:
    return f"{'weibull' if family == 'cox' else family}_{'overlay' if overlay else 'plain'}"


def outcome(data: Arrays, family: str, overlay: bool) -> Any:
    """A replicate's outcome as ModelForest takes it."""
    import pandas as pd  # the jobs that only draw data start faster without it

    y = data[outcome_name(family, overlay)]
    return y if y.ndim == 1 else pd.DataFrame(y, columns=["time", "event"])
