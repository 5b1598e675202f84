"""The four error distributions of transformation models, on the log scale for the tails."""

import math

from tauforest.core.jit import inline, kernel

LOGIT, PROBIT, CLOGLOG, LOGLOG = 0, 1, 2, 3
_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)

#: A row's loss, its derivatives by the lower and the upper bound, then the three second ones:
#: lower-lower, upper-upper, lower-upper.
Terms = tuple[float, float, float, float, float, float]


@inline
def _mirrored(link: int) -> int:
    """The distribution of minus the error."""
    return link if link <= PROBIT else CLOGLOG + LOGLOG - link


@kernel
def _log_cdf(link: int, z: float) -> float:
    if link == LOGIT:
        return min(z, 0.0) - math.log1p(math.exp(-abs(z)))
    if link == LOGLOG:
        return -math.exp(-z)
    if link == CLOGLOG:
        return z if z < -36 else math.log(-math.expm1(-math.exp(z)))
    if z > -30:
        return math.log(0.5 * math.erfc(-z * math.sqrt(0.5)))
    u = 1 / (z * z)  # Mills' ratio, where erfc underflows
    return -0.5 / u - _LOG_ROOT_TWO_PI + math.log((1 - u * (1 - 3 * u * (1 - 5 * u))) / -z)


@kernel
def log_density(link: int, z: float) -> tuple[float, float, float]:
    """log f(z) and its first two derivatives."""
    if link == PROBIT:
        return -0.5 * z * z - _LOG_ROOT_TWO_PI, -z, -1.0
    if link == LOGIT:
        e = math.exp(-abs(z))
        slope = math.copysign((1 - e) / (1 + e), -z)
        return -abs(z) - 2 * math.log1p(e), slope, -2 * e / (1 + e) ** 2
    sign = 1.0 if link == CLOGLOG else -1.0
    e = math.exp(sign * z)
    return sign * z - e, sign * (1 - e), -e


@kernel
def interval_terms(link: int, lower: float, upper: float) -> Terms:
    """-log(F(upper) - F(lower)) and its derivatives. Either bound may be infinite."""
    if lower == -math.inf:
        log_p = 0.0 if upper == math.inf else _log_cdf(link, upper)
    elif upper == math.inf:
        log_p = _log_cdf(_mirrored(link), -lower)
    else:
        if lower > 0:  # subtract in the tail where both probabilities are small
            big, small = _log_cdf(_mirrored(link), -lower), _log_cdf(_mirrored(link), -upper)
        else:
            big, small = _log_cdf(link, upper), _log_cdf(link, lower)
        log_p = big + math.log(-math.expm1(small - big))
    a = b = aa = bb = 0.0
    if lower > -math.inf:
        log_f, slope, _ = log_density(link, lower)
        a = math.exp(log_f - log_p)
        aa = a * (slope + a)
    if upper < math.inf:
        log_f, slope, _ = log_density(link, upper)
        b = math.exp(log_f - log_p)
        bb = b * (b - slope)
    return -log_p, a, -b, aa, bb, -a * b
