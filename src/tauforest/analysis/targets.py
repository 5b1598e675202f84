"""The population that the settings ask about."""

from pathlib import Path
from typing import cast

import pandas as pd

from tauforest.checks import Floats
from tauforest.estimates.estimand import OWN_POPULATIONS, Population
from tauforest.fit.fit import Fit
from tauforest.fit.target import Target
from tauforest.fit.transport import Transport
from tauforest.inputs.study import Study
from tauforest.tables import cells, roles
from tauforest.tables.new_rows import read_new_rows
from tauforest.tables.read import read_table
from tauforest.tables.settings import Settings
from tauforest.tables.table import Table, TableError, clean_name, listing


def target_of(fit: Fit, settings: Settings) -> Target:
    """Raises TableError if its file cannot be used, and NotEstimable if the study is too unlike."""
    if settings.target_file is None:
        return Target(cast(Population, settings.target))
    X, weights = read_target(fit.study, settings)
    transport = Transport.to(fit.study.encoding.encode(X), fit, weights)
    return Target("another table", transport=transport)


def read_target(study: Study, settings: Settings) -> tuple[pd.DataFrame, Floats | None]:
    """The covariates in the file of --target, read as the study's were; and any weights."""
    if not Path(settings.target).is_file():
        raise TableError(
            f"--target is {', '.join(OWN_POPULATIONS)} or a file, and there is no file "
            f"{settings.target}."
        )
    try:
        table = read_table(settings.target, study.encoding.names)
        X = read_new_rows(table, study, settings.missing, None, settings.names("as_is"))
        gaps = study.encoding.decode(study.x).isna().mean()
        own = *study.encoding.optional, study.cluster_covariate  # a target has other hospitals
        shared = [name for name in X if name not in own]
        if empty := [name for name in shared if X[name].isna().all() and gaps[name] < 0.5]:
            raise TableError(
                f"No patient has a value of {listing(empty)}, so none is like the study's. Fill "
                "that in, or leave it out of the analysis with --exclude."
            )
        return X, _weights(table, clean_name(settings.weights or ""), study)
    except TableError as error:
        raise TableError(*(f"In the file of --target: {p}" for p in error.problems)) from None


def _weights(table: Table, name: str, study: Study) -> Floats | None:
    if name not in table.frame:
        return None
    weights = roles.number(table, cells.tidy(table, name), "weights", study.outcome.family)
    if not (weights > 0).all():
        raise TableError(f"Column {name!r} needs a weight above 0 in every row.")
    return weights.to_numpy(float)
