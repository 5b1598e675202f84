"""Ratios of the methods' MSEs, with intervals that are simultaneous within a family."""

import numpy as np
import pandas as pd

from tauforest.studies.contrasts import contrasts_among
from tauforest.studies.mixed_model import critical_value, fit_mixed_model

DESIGN = ["setup", "n", "p"]
KEYS = ["family", *DESIGN, "numerator", "denominator"]
COLUMNS = [*KEYS, "ratio", "se_log", "lower", "upper"]


def mse_ratios(mse: pd.DataFrame) -> pd.DataFrame:
    """The table of ratios, from one row per family, setup, n, p, method and replicate."""
    if not contrasts_among(list(mse["method"].unique())):
        return pd.DataFrame(columns=COLUMNS)
    tables = [_family_ratios(rows) for _, rows in mse.groupby("family", sort=False)]
    return pd.concat(tables, ignore_index=True)


def _family_ratios(mse: pd.DataFrame) -> pd.DataFrame:
    cell, cells = pd.MultiIndex.from_frame(mse[[*DESIGN, "method"]]).factorize()
    data_set = mse.groupby([*DESIGN, "replicate"], sort=False).ngroup().to_numpy()
    fit = fit_mixed_model(mse["mse"].to_numpy(), cell, data_set)

    keys, top, bottom = [], [], []
    for numerator, denominator in contrasts_among(list(mse["method"].unique())):
        for design in dict.fromkeys(key[:-1] for key in cells):
            keys.append((mse["family"].iloc[0], *design, numerator, denominator))
            top.append(cells.get_loc((*design, numerator)))
            bottom.append(cells.get_loc((*design, denominator)))
    contrast = np.eye(len(cells))[top] - np.eye(len(cells))[bottom]
    log_ratio, covariance = contrast @ fit.beta, contrast @ fit.covariance @ contrast.T
    se = np.sqrt(np.diag(covariance))
    margin = critical_value(covariance) * se
    return pd.DataFrame(keys, columns=KEYS).assign(
        ratio=np.exp(log_ratio),
        se_log=se,
        lower=np.exp(log_ratio - margin),
        upper=np.exp(log_ratio + margin),
    )
