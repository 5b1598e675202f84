"""A Gaussian process as a rival: a squared-exponential kernel with a length scale per covariate.

scikit-learn's holds an n by n gradient for each covariate, which makes it far too slow here.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

_MOST_ROWS = 800  # that choose the kernel's parameters; the prediction uses all
_PRIOR_SD = 1.5  # of their logarithms


def _kernel(a: np.ndarray, b: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """`logs` are those of the signal's variance, the noise's, and the length scales."""
    lengths = np.exp(logs[2:])
    return np.exp(logs[0] - cdist(a / lengths, b / lengths, "sqeuclidean") / 2)


def _chosen(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The parameters with the best penalised marginal likelihood."""
    start = np.append([0.0, -1.5], np.full(x.shape[1], np.log(2 * np.sqrt(x.shape[1]))))

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        logs = logs.clip(-30, 30)  # a trial step can be huge, as in an arm without events
        signal, noise = _kernel(x, x, logs), np.exp(logs[1])
        factor = linalg.cho_factor(signal + (noise + 1e-8) * np.eye(y.size))
        inverse = linalg.cho_solve(factor, np.eye(y.size))
        excess = inverse - np.outer(inverse @ y, inverse @ y)
        pull, scaled = excess * signal, x / np.exp(logs[2:])
        by_length = pull.sum(axis=1) @ scaled**2 - np.sum(scaled * (pull @ scaled), axis=0)
        gradient = np.append([pull.sum() / 2, noise * excess.trace() / 2], by_length)
        value = y @ inverse @ y / 2 + np.log(factor[0].diagonal()).sum()
        away = (logs - start) / _PRIOR_SD
        return value + away @ away / 2, gradient + away / _PRIOR_SD

    return optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 50}).x


def _posterior(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The function's mean and variance at the `new` rows. The covariates must be standardised."""
    z = (y - y.mean()) / (y.std() or 1.0)
    logs = _chosen(x[:_MOST_ROWS], z[:_MOST_ROWS])
    root = linalg.cholesky(_kernel(x, x, logs) + np.exp(logs[1]) * np.eye(y.size), lower=True)
    crossed = linalg.solve_triangular(root, _kernel(x, new, logs), lower=True)
    mean = crossed.T @ linalg.solve_triangular(root, z, lower=True)
    return y.mean() + y.std() * mean, y.var() * (np.exp(logs[0]) - np.sum(crossed**2, axis=0))


def difference(X: ArrayLike, y: ArrayLike, treated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's effect and its standard error, from one process for each arm."""
    x, y = np.asarray(X, float), np.asarray(y, float)
    x = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)
    control, other = (_posterior(x[treated == arm], y[treated == arm], x) for arm in (0, 1))
    return other[0] - control[0], np.sqrt(control[1] + other[1])
