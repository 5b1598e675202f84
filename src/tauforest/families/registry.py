"""The one list of families, which settings, help texts and model files all ask."""

import pandas as pd

from tauforest import checks
from tauforest.checks import Column, Table
from tauforest.errors import InputError
from tauforest.families.binomial import Binomial
from tauforest.families.cox import Cox
from tauforest.families.family import ONE_COLUMN, Family
from tauforest.families.normal import Normal
from tauforest.families.ordinal import Ordinal
from tauforest.families.outcome import Outcome
from tauforest.families.poisson import Poisson
from tauforest.families.transformation import Transformation
from tauforest.families.weibull import Weibull

FAMILIES: dict[str, type[Family]] = {
    "normal": Normal,
    "binomial": Binomial,
    "poisson": Poisson,
    "ordinal": Ordinal,
    "weibull": Weibull,
    "cox": Cox,
    "transformation": Transformation,
}


def get_family(name: str, link: str | None = None) -> Family:
    """The family of this name under this link, by default its usual one."""
    kind = FAMILIES[checks.choice(name, "family", FAMILIES)]
    link = kind.links[0] if link is None else link
    return kind(checks.choice(link, f"link of the {name} family", kind.links))


def families_with(flag: str) -> list[str]:
    """The names of the families for which this flag of `Family` is set."""
    return [name for name, kind in FAMILIES.items() if getattr(kind, flag)]


def read_outcome(
    y: Column | Table,
    family: str,
    link: str | None = None,
    n: int | None = None,
    exposure: Column | None = None,
    ties: str = "efron",
) -> Outcome:
    """Check `y` against the family, and against the number of rows `n` if that is given."""
    model = get_family(family, link)
    checks.choice(ties, "ties", ("efron", "breslow"))
    if exposure is not None and not model.takes_exposure:
        owners = " and ".join(families_with("takes_exposure"))
        raise InputError(f"exposure belongs to the {owners} family, not to {family}")
    if model.forms == (ONE_COLUMN,) and isinstance(y, pd.DataFrame) and y.shape[1] > 1:
        raise InputError(
            f"the {family} family takes no censoring or truncation, and y must be one column; "
            f"{', '.join(families_with('takes_entry'))} do"
        )
    return model.read(y, n, exposure, ties)
