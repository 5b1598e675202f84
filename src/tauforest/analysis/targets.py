"""The population that the settings ask about."""

from pathlib import Path
from typing import cast

import pandas as pd

from tauforest.estimates.estimand import OWN_POPULATIONS, Population
from tauforest.fit.fit import Fit
from tauforest.fit.target import Target
from tauforest.fit.transport import Transport
from tauforest.inputs.study import Study
from tauforest.tables.new_rows import read_new_rows
from tauforest.tables.read import read_table
from tauforest.tables.settings import Settings
from tauforest.tables.table import TableError


def target_of(fit: Fit, settings: Settings) -> Target:
    """Raises TableError if its file cannot be used, and NotEstimable if the study is too unlike."""
    if settings.target_file is None:
        return Target(cast(Population, settings.target))
    x = fit.study.encoding.encode(read_target(fit.study, settings))
    return Target("another table", transport=Transport.to(x, fit))


def read_target(study: Study, settings: Settings) -> pd.DataFrame:
    """The covariates in the file of --target, read as the study's were."""
    if not Path(settings.target).is_file():
        raise TableError(
            f"--target is {', '.join(OWN_POPULATIONS)} or a file, and there is no file "
            f"{settings.target}."
        )
    try:
        table = read_table(settings.target, study.encoding.names)
        return read_new_rows(table, study, settings.missing, None, settings.names("as_is"))
    except TableError as error:
        raise TableError(*(f"In the file of --target: {p}" for p in error.problems)) from None
