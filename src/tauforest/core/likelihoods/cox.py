"""Cox's partial likelihood, with hazard proportional to exp(-eta).

theta = (tau,); constants = (ties, delayed entry); the outcome's lines are time, event and, with
delayed entry, entry. Rows come by descending time, censored before events at one time, so that
a risk set is a running sum.
"""

from tauforest.core.jit import entry, inline, kernel
from tauforest.core.lanes import WIDTH, exp, if_less, load, log, splat, store, total
from tauforest.core.layout import (
    CURVATURE,
    DESIGN,
    LIKELIHOOD,
    OFFSET,
    OUTCOME,
    SCORE,
    SCRATCH,
    WEIGHT,
    Floats,
)

NO_TIES, EFRON, BRESLOW = 0, 1, 2
_TIME, _EVENT, _ENTRY = OUTCOME, OUTCOME + 1, OUTCOME + 2
# Scratch lines: each row's weighted risk; its risk set's sums of risk times 1, v and v squared;
# the weight of its event; the hazard; a correction for ties; the first row before its entry.
_RISK, _S0, _S1, _S2, _MASS, _HAZARD, _TIED, _EXIT = range(SCRATCH, SCRATCH + 8)


@kernel
def _remove_late_entries(block: Floats, m: int) -> None:
    """Take each row out of the running sums where the time falls to its entry."""
    for i in range(m):
        low, high = i + 1, m
        while low < high:
            middle = (low + high) >> 1
            if block[_TIME, middle] > block[_ENTRY, i]:
                low = middle + 1
            else:
                high = middle
        block[_EXIT, i] = low
        risk, v = block[_RISK, i], block[DESIGN, i]
        block[_S0, low] -= risk
        block[_S1, low] -= risk * v
        block[_S2, low] -= risk * v * v


@kernel
def _share_tied_events(block: Floats, m: int, efron: bool) -> None:
    """Give events at one time their common risk set, thinned by Efron's rule if asked."""
    first = 0
    while first < m:
        stop = first + 1
        if block[_EVENT, first] > 0:
            while stop < m and block[_TIME, stop] == block[_TIME, first]:
                stop += 1
        if stop - first > 1:
            _share(block, first, stop, efron)
        first = stop


@inline
def _share(block: Floats, first: int, stop: int, efron: bool) -> None:
    s0, s1, s2 = block[_S0, stop - 1], block[_S1, stop - 1], block[_S2, stop - 1]
    t0 = t1 = t2 = mass = own = later = 0.0
    for i in range(first, stop):
        risk, v = block[_RISK, i], block[DESIGN, i]
        t0, t1, t2 = t0 + risk, t1 + risk * v, t2 + risk * v * v
        mass += block[WEIGHT, i] / (stop - first)
    for i in range(stop - 1, first - 1, -1):
        gone = efron * (i - first) / (stop - first)
        block[_S0, i], block[_S1, i], block[_S2, i] = s0 - gone * t0, s1 - gone * t1, s2 - gone * t2
        block[_MASS, i] = mass
        hazard = mass / block[_S0, i]
        own += (1 - gone) * hazard
        later += hazard
        block[_TIED, i] = -later
    for i in range(first, stop):
        block[_TIED, i] += own


@entry(LIKELIHOOD, allocates=False)
def cox(
    block: Floats, m: int, constants: Floats, theta: Floats, gradient: Floats, hessian: Floats
) -> float:
    """Minus the partial log-likelihood of the block's `m` rows, with its derivatives in tau."""
    ties, delayed, tau = int(constants[0]), constants[1] > 0, theta[0]
    loss = slope = tau_hessian = splat(0.0)
    for i in range(0, m, WIDTH):
        w, v = load(block, WEIGHT, i), load(block, DESIGN, i)
        eta = load(block, OFFSET, i) + tau * v
        risk, mass = w * exp(0.0 - eta), w * load(block, _EVENT, i)
        store(block, _RISK, i, risk)
        store(block, _S0, i, risk)
        store(block, _S1, i, risk * v)
        store(block, _S2, i, risk * v * v)
        store(block, _MASS, i, mass)
        store(block, _TIED, i, 0.0)
        loss += mass * eta
        slope += mass * v
    if delayed:
        _remove_late_entries(block, m)
    s0 = s1 = s2 = 0.0
    for i in range(m):
        s0, s1, s2 = s0 + block[_S0, i], s1 + block[_S1, i], s2 + block[_S2, i]
        block[_S0, i], block[_S1, i], block[_S2, i] = s0, s1, s2
    if ties != NO_TIES:
        _share_tied_events(block, m, ties == EFRON)
    for i in range(0, m, WIDTH):
        mass = load(block, _MASS, i)
        at_risk = if_less(0.0, mass, load(block, _S0, i), 1.0)
        inverse = 1.0 / at_risk
        mean = load(block, _S1, i) * inverse
        store(block, _HAZARD, i, mass * inverse)
        loss += mass * log(at_risk)
        slope -= mass * mean
        tau_hessian += mass * (load(block, _S2, i) * inverse - mean * mean)
    cumulative = block[_HAZARD, m] = 0.0
    for i in range(m - 1, -1, -1):
        cumulative += block[_HAZARD, i]
        block[_HAZARD, i] = cumulative
    if delayed:
        for i in range(m):
            block[_TIED, i] -= block[_HAZARD, int(block[_EXIT, i])]
    for i in range(0, m, WIDTH):
        expected = load(block, _RISK, i) * (load(block, _HAZARD, i) + load(block, _TIED, i))
        store(block, CURVATURE, i, expected)
        store(block, SCORE, i, expected - load(block, WEIGHT, i) * load(block, _EVENT, i))
    gradient[0], hessian[0, 0] = total(slope), total(tau_hessian)
    return total(loss)
