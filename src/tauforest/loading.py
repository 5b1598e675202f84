"""From a model file back to its estimator."""

from pathlib import Path

from tauforest.forest import ModelForest
from tauforest.pooled.forest import PooledForest
from tauforest.predmob.estimator import PredMOB
from tauforest.storage.archive import read_record
from tauforest.storage.records import ForestRecord, PooledRecord


def load(path: str | Path) -> ModelForest | PredMOB | PooledForest:
    """Read a model file of this release or of an earlier one.

    Parameters
    ----------
    path : str or Path
        A file that `save` or `tauforest analyze` wrote. No code in it is run.

    Returns
    -------
    ModelForest, PredMOB or PooledForest
        The fitted estimator. The last comes from imputed data.

    Raises
    ------
    InputError
        If the file is damaged, or comes from a newer release.
    """
    record = read_record(path)
    if isinstance(record, PooledRecord):
        return PooledForest(
            [
                ModelForest(**imputation.settings).restore(imputation)
                for imputation in record.forests
            ]
        )
    if isinstance(record, ForestRecord):
        return ModelForest(**record.settings).restore(record)
    return PredMOB(**record.settings).restore(record)
