"""How alike a set of weights makes the two arms."""

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.inputs.covariates import Variable


def balance(inputs: list[Variable], treated: Floats, before: Floats, after: Floats) -> pd.DataFrame:
    """Standardised mean differences, treated less controls, under two sets of weights.

    Both are divided by the root of the two arms' mean variance under the first.
    `treated` and the weights are (n,). The result has a row per term, and the columns `before`
    and `after`.
    """
    arms = np.array([treated, 1 - treated])
    weights = np.vstack([arms * before, arms * after])
    labels, means, variances = [], [], []
    for variable in inputs:
        missing = np.isnan(variable.values)
        if not variable.is_factor:
            values, known = np.nan_to_num(variable.values), weights * ~missing
            with np.errstate(invalid="ignore"):  # a variable may be missing in a whole arm
                known /= known.sum(axis=1, keepdims=True)
            labels.append(variable.name)
            means.append(known @ values)
            variances.append(np.sum(known[:2] * (values - means[-1][:2, None]) ** 2, axis=1))
        codes = variable.codes() if variable.is_factor else missing
        shares = np.array([np.bincount(codes, w) / w.sum() for w in weights]).T
        levels = variable.level_names() if variable.is_factor else ["known"]
        first = 1 if len(levels) <= 2 else 0  # of two levels, the second says it all
        for k in range(first, len(shares)):
            labels.append(f"{variable.name}: {[*levels, 'missing'][k]}")
            means.append(shares[k])
            variances.append(shares[k, :2] * (1 - shares[k, :2]))
    mean, sizes = np.reshape(means, (-1, 4)), (weights[:2] > 0).sum(axis=1)
    spread = np.sqrt(np.mean(np.reshape(variances, (-1, 2)) * sizes / np.maximum(sizes - 1, 1), 1))
    differences = (mean[:, ::2] - mean[:, 1::2]) / np.where(spread > 0, spread, np.nan)[:, None]
    return pd.DataFrame(differences, pd.Index(labels, name="term"), ["before", "after"])
