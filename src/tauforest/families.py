"""Families and links: each checks its outcome and lays it out for one compiled likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from tauforest import censoring, checks
from tauforest.basis import Basis
from tauforest.censoring import CUTOFF, ENTRY, LOWER, UPPER
from tauforest.checks import Floats
from tauforest.core import cox, glm, ordinal, transformation
from tauforest.core.jit import Entry

_ERRORS = ("logit", "probit", "cloglog", "loglog")  # in the order of the core's codes
#: Each family's links, the usual one first.
LINKS = {
    "normal": ("identity", "log"),
    "binomial": ("logit", "probit"),
    "poisson": ("log",),
    "ordinal": _ERRORS,
    "weibull": ("cloglog",),
    "cox": ("cloglog",),
    "transformation": ("probit", "logit", "cloglog", "loglog"),
}
#: Each link and its inverse. For the four error distributions: the quantile function and F.
LINK_FUNCTIONS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "identity": (np.positive, np.positive),
    "log": (np.log, np.exp),
    "logit": (special.logit, special.expit),
    "probit": (special.ndtri, special.ndtr),
    "cloglog": (lambda p: np.log(-np.log1p(-p)), lambda z: -np.expm1(-np.exp(np.minimum(z, 50)))),
    "loglog": (lambda p: -np.log(-np.log(p)), lambda z: np.exp(-np.exp(-np.maximum(z, -50)))),
}
MAX_ORDINAL_LEVELS = 1000
BERNSTEIN_ORDER = 6

_LIKELIHOODS = {
    "glm": glm.glm,
    "ordinal": ordinal.ordinal,
    "weibull": transformation.weibull,
    "transformation": transformation.transformation,
    "cox": cox.cox,
}
_GLM_KINDS = {
    ("normal", "identity"): glm.NORMAL,
    ("normal", "log"): glm.NORMAL_LOG,
    ("binomial", "logit"): glm.BINOMIAL_LOGIT,
    ("binomial", "probit"): glm.BINOMIAL_PROBIT,
    ("poisson", "log"): glm.POISSON,
}


@dataclass(frozen=True)
class Outcome:
    """A checked outcome with its model, in the caller's row order.

    The core works on the *internal* scale: a linear predictor there is the caller's divided by
    `unit`, which is the outcome's standard deviation under the identity link and otherwise 1.
    """

    family: str
    link: str
    kernel: str  # names the compiled likelihood
    constants: Floats
    columns: Floats  # the likelihood's outcome lines
    intervals: Floats  # the outcome itself (see `censoring`); an ordinal one as 0, 1, ...
    shift: Floats  # a known part of each linear predictor, such as log exposure
    unit: float = 1.0
    levels: list[Any] | None = None
    basis: Basis | None = None

    @property
    def likelihood(self) -> Entry:
        return _LIKELIHOODS[self.kernel]

    @property
    def values(self) -> Floats:
        """The outcome, or the lower end of what is known of it."""
        return self.intervals[:, LOWER]

    @property
    def is_linear(self) -> bool:
        """Is the loss exactly quadratic?"""
        return self.link == "identity"

    @property
    def is_time(self) -> bool:
        """Was the outcome given as times to an event?"""
        return self.family == "cox" or (self.basis is not None and self.basis.log_shift == 0)

    def untruncated(self) -> Self:
        """The same rows, as if all could have been observed."""
        if self.kernel != "transformation":
            return self
        return replace(self, constants=self.constants * np.array([1, 0]))

    def take(self, rows: Any) -> Self:
        """These rows, under the same model."""
        return replace(
            self, columns=self.columns[rows], intervals=self.intervals[rows], shift=self.shift[rows]
        )

    def order(self) -> Any:
        """The row order that the likelihood needs."""
        if self.kernel == "cox":
            return np.lexsort((self.columns[:, 1], -self.columns[:, 0]))
        if self.kernel == "ordinal":
            return np.argsort(self.values, kind="stable")
        return np.arange(len(self.columns))

    def start(self, offset: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """Start values and lower bounds of theta, with tau = 0 last."""
        forward, centre = LINK_FUNCTIONS[self.link][0], np.average(offset, weights=weight)
        if self.kernel == "cox":
            start = np.zeros(0)
        elif self.kernel == "glm":
            mean = np.average(self.columns[:, 0], weights=weight)
            if not self.is_linear:
                mean = np.clip(mean, 1e-4, 1 - 1e-4 if self.family == "binomial" else np.inf)
            start = np.array([forward(mean) - centre])
        elif self.basis is None:
            counts = np.bincount(self.values.astype(int), weight, len(self.levels or ())) + 0.5
            start = forward(counts.cumsum()[:-1] / counts.sum()) + centre
        else:
            low, high = forward(np.array([0.02, 0.9]))
            start = np.array([low + centre, *[(high - low) / self.basis.order] * self.basis.order])
        lower = np.full(start.size + 1, -np.inf)
        if self.basis is not None:
            lower[1:-1] = 1e-6
        return np.append(start, 0.0), lower


def read_outcome(
    y: Any,
    family: str,
    link: str | None = None,
    n: int | None = None,
    exposure: Any = None,
    ties: str = "efron",
) -> Outcome:
    """Check `y` against the family, and against the number of rows if that is given."""
    links = LINKS[checks.choice(family, "family", LINKS)]
    link = checks.choice(links[0] if link is None else link, f"link of the {family} family", links)
    checks.choice(ties, "ties", ("efron", "breslow"))
    if exposure is not None and family != "poisson":
        raise ValueError(f"exposure belongs to the poisson family, not to {family}")
    if family == "cox":
        return _cox(y, n, ties)
    if family in ("weibull", "transformation"):
        return _smooth(y, n, family, link)
    if isinstance(y, pd.DataFrame) and y.shape[1] > 1:
        raise ValueError(
            f"the {family} family takes no censoring or truncation, and y must be one column; "
            "weibull, cox and transformation do"
        )
    return _ordinal(y, n, link) if family == "ordinal" else _glm(y, n, family, link, exposure)


def _glm(y: Any, n: int | None, family: str, link: str, exposure: Any) -> Outcome:
    values = checks.binary(y, "y", n) if family == "binomial" else checks.numbers(y, "y", n)
    if np.unique(values).size < 2:
        raise ValueError("y has the same value in every row")
    shift, spread = np.zeros(values.size), float(values.std()) if family == "normal" else 1.0
    if family == "poisson":
        checks.refuse(values < 0, "y is a negative count")
        if exposure is not None:
            exposure = checks.numbers(exposure, "exposure", values.size)
            checks.refuse(exposure <= 0, "exposure is not positive")
            shift = np.log(exposure)
    elif link == "log":
        if values.mean() <= 0:
            raise ValueError("the log link needs an outcome with a positive mean")
        shift -= np.log(spread)
    return Outcome(
        family,
        link,
        "glm",
        np.array([float(_GLM_KINDS[family, link])]),
        (values / spread)[:, None],
        censoring.exact(values),
        shift,
        unit=spread if link == "identity" else 1.0,
    )


def _ordinal(y: Any, n: int | None, link: str) -> Outcome:
    series = checks.column(y, "y", n)
    checks.refuse(series.isna(), "y is missing (NaN)")
    series = series.infer_objects()
    if not (series.dtype.kind in "biuf" or getattr(series.dtype, "ordered", False)):
        raise ValueError(
            "the order of y's levels is not known: give numbers, or "
            "pandas.Categorical(y, categories=[lowest, ..., highest], ordered=True)"
        )
    codes, levels = pd.factorize(series, sort=True)
    if not 2 <= len(levels) <= MAX_ORDINAL_LEVELS:
        raise ValueError(
            f"y has {len(levels)} levels; the ordinal family takes 2 to {MAX_ORDINAL_LEVELS}, "
            "and the transformation family any number"
        )
    values, constants = codes.astype(float), np.array([float(_ERRORS.index(link))])
    intervals, shift = censoring.exact(values), np.zeros(values.size)
    return Outcome(
        "ordinal",
        link,
        "ordinal",
        constants,
        values[:, None],
        intervals,
        shift,
        levels=levels.tolist(),
    )


def _cox(y: Any, n: int | None, ties: str) -> Outcome:
    intervals, _ = censoring.read_intervals(y, n, times=True)
    time, upper, entry, cutoff = intervals.T
    advice = "is beyond the cox family (weibull and transformation take it)"
    checks.refuse(np.isfinite(cutoff), f"right truncation (cutoff) {advice}")
    checks.refuse(np.isfinite(upper) & (time < upper), f"left or interval censoring {advice}")
    event, delayed = np.isfinite(upper), np.isfinite(entry).any()
    tied = np.unique(time[event]).size < event.sum()
    rule = cox.NO_TIES if not tied else cox.EFRON if ties == "efron" else cox.BRESLOW
    columns = np.column_stack([time, event, entry][: 2 + delayed])
    constants = np.array([rule, delayed], float)
    return Outcome("cox", "cloglog", "cox", constants, columns, intervals, np.zeros(time.size))


def _smooth(y: Any, n: int | None, family: str, link: str) -> Outcome:
    """Weibull and Bernstein models. Non-negative integers are counts: y stands for (y - 1, y]."""
    log_shift: float | None = None
    if family == "weibull" or (isinstance(y, pd.DataFrame) and y.shape[1] > 1):
        intervals, times = censoring.read_intervals(y, n, times=family == "weibull")
        bounds, log_shift = (
            (censoring.without_zeros(intervals), 0.0) if times else (intervals, None)
        )
    else:
        values = checks.numbers(y, "y", n)
        intervals, bounds = censoring.exact(values), censoring.exact(values)
        if (values >= 0).all() and (values % 1 == 0).all():
            bounds[:, LOWER], log_shift = np.where(values > 0, values - 1, -np.inf), 1.0
        if np.unique(values).size < 2:
            raise ValueError("y has the same value in every row")
    basis = Basis.spanning(
        bounds[:, [LOWER, UPPER]], 1 if family == "weibull" else BERNSTEIN_ORDER, log_shift
    )
    lower, upper = bounds[:, LOWER], bounds[:, UPPER]
    truncated = np.isfinite(bounds[:, [ENTRY, CUTOFF]]).any()
    if family == "weibull" and not truncated and ((lower == upper) | np.isinf(upper)).all():
        kernel, parts = "weibull", [basis.position(lower), lower == upper]
    else:
        kernel, parts = "transformation", _interval_columns(basis, lower, upper)
        if truncated:
            parts += _interval_columns(basis, bounds[:, ENTRY], bounds[:, CUTOFF])
    constants, shift = np.array([_ERRORS.index(link), truncated], float), np.zeros(lower.size)
    columns = np.column_stack(parts)
    return Outcome(family, link, kernel, constants, columns, intervals, shift, basis=basis)


def _interval_columns(basis: Basis, lower: Floats, upper: Floats) -> list[Any]:
    low, high = np.zeros((2, lower.size, basis.order + 1))
    has_lower, has_upper, exact = np.isfinite(lower), np.isfinite(upper), lower == upper
    low[has_lower], high[has_upper] = basis.at(lower[has_lower]), basis.at(upper[has_upper])
    low[exact] = basis.derivative(lower[exact])
    kind = has_lower * transformation.HAS_LOWER + has_upper * transformation.HAS_UPPER
    return [np.where(exact, transformation.EXACT, kind), low, high]
