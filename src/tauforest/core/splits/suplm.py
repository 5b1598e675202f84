"""The limit distribution of the supLM statistic for one parameter.

Between the trimmed ends, a standardised Brownian bridge is a stationary Ornstein-Uhlenbeck
process run for a time log((1 - trim) / trim). The chance that it has left (-a, a) by then has a
Laplace transform in Kummer's function, which the Gaver-Stehfest sum inverts.
"""

import math

import numpy as np

from tauforest.core.jit import inline, kernel

_HALF = 5  # of the sum's ten terms; they give about five digits
_STEHFEST = np.array(
    [
        sum(
            j ** (_HALF + 1) * math.comb(_HALF, j) * math.comb(2 * j, j) * math.comb(j, k - j)
            for j in range((k + 1) // 2, min(k, _HALF) + 1)
        )
        * (-1) ** (k + _HALF)
        / math.factorial(_HALF)
        for k in range(1, 2 * _HALF + 1)
    ]
)
_FAR_TAIL = 60.0  # from this statistic on, and below this time, the leading terms suffice
_SHORT_TIME = 0.002


@inline
def _log_slope(s: float, statistic: float) -> float:
    """a u'(a) / u(a) at a**2 = statistic, for the even solution of u'' - x u' = s u."""
    term, value, slope, j = 1.0, 1.0, 0.0, 0
    while term > 1e-14 * value or 2 * j < statistic:
        term *= (s + 2 * j) * statistic / ((2 * j + 1) * (2 * j + 2))
        j += 1
        value += term
        slope += 2 * j * term
    return slope / value


@kernel
def log_suplm_tail(statistic: float, trim: float) -> float:
    """log P(supLM > statistic), with the share `trim` cut from each end."""
    if statistic <= 0:
        return 0.0
    a, time = math.sqrt(statistic), math.log((1 - trim) / trim)
    log_density = 0.5 * (math.log(2 / math.pi) - statistic)  # of |Z| at a
    if statistic > _FAR_TAIL:
        return log_density + math.log((a - 1 / a) * time + 2 / a)
    if time < _SHORT_TIME:
        crossing = 2 * math.sqrt(time / math.pi) + a * time / 2
    else:
        crossing, step = 0.0, math.log(2.0) / time
        for k in range(_STEHFEST.size):
            s = (k + 1) * step
            crossing += _STEHFEST[k] * _log_slope(s, statistic) * step / (a * s * s)
    return min(math.log(math.erfc(a * math.sqrt(0.5)) + math.exp(log_density) * crossing), 0.0)
