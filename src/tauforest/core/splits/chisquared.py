"""Chi-squared tail probabilities on the log scale, where tiny ones can still be compared."""

import math

from tauforest.core.jit import kernel


@kernel
def log_tail(statistic: float, df: int) -> float:
    """log P(chi-squared > statistic), from the finite series for whole degrees of freedom."""
    half = 0.5 * statistic
    if df == 2 or half <= 0:
        return -max(half, 0.0)
    # The tail is exp(log_scale) * series; each term is the one before times half / shape.
    if df % 2 == 0:
        series, term, shape = 0.0, 1.0, 1.0
    else:
        root = math.sqrt(half)
        if half < 500:
            series = math.erfc(root) * math.exp(half)
        else:
            series = (1 - 0.5 / half + 0.75 / half**2) / (root * math.sqrt(math.pi))
        term, shape = 2 * root / math.sqrt(math.pi), 1.5
    log_scale = -half
    for _ in range(df // 2):
        series += term
        term *= half / shape
        shape += 1
        if term > 1e200:
            series, term, log_scale = series * 1e-200, term * 1e-200, log_scale + math.log(1e200)
    return min(log_scale + math.log(series), 0.0)
