"""Random functions of the covariates."""

import lightgbm
import numpy as np

from benchmarks.random_problems.covariates import Covariates, Random, standardised


def _some(covariates: Covariates, least: int, most: int, random: Random) -> np.ndarray:
    count = random.integers(least, most + 1)
    return random.permutation(covariates.traits, axis=1)[:, :count]


def sparse_line(covariates: Covariates, random: Random) -> np.ndarray:
    z = _some(covariates, 1, 3, random)
    return z @ random.normal(size=z.shape[1])


def dense_line(covariates: Covariates, random: Random) -> np.ndarray:
    return covariates.traits @ random.normal(size=covariates.traits.shape[1])


def trees(covariates: Covariates, random: Random) -> np.ndarray:
    """The sum of one to six trees of depth one to three."""
    z = _some(covariates, 2, 8, random)

    def tree(depth: int) -> np.ndarray | float:
        if depth == 0:
            return random.normal()
        column = z[:, random.integers(z.shape[1])]
        # Between two of its values, so that a column of yes or no is split too.
        cut = min(np.quantile(column, random.uniform(0.15, 0.85)), column.max() - 1e-9)
        return np.where(column <= cut, tree(depth - 1), tree(depth - 1))

    return np.sum([tree(random.integers(1, 4)) for _ in range(random.integers(1, 7))], axis=0)


def network(covariates: Covariates, random: Random) -> np.ndarray:
    """One or two hidden layers."""
    layer = _some(covariates, 2, 8, random)
    activation = [np.tanh, lambda values: values.clip(min=0)][random.integers(2)]
    for width in random.integers(4, 17, random.integers(1, 3)):
        weights = random.normal(0, 1.5 / np.sqrt(layer.shape[1]), (layer.shape[1], width))
        layer = activation(layer @ weights + random.normal(0, 0.5, width))
    return layer @ random.normal(size=layer.shape[1])


def gaussian_process(covariates: Covariates, random: Random) -> np.ndarray:
    """With a squared-exponential kernel, by random Fourier features (Rahimi and Recht 2007)."""
    z = _some(covariates, 1, 5, random)
    z = z / np.exp(random.uniform(np.log(0.8), np.log(4), z.shape[1]))
    waves = np.cos(z @ random.normal(size=(z.shape[1], 200)) + random.uniform(0, 2 * np.pi, 200))
    return waves @ random.normal(size=200)


def fitted(covariates: Covariates, random: Random) -> np.ndarray:
    """Boosted trees that were fitted to the table's real outcome, in some of its covariates."""
    z = _some(covariates, 3, 12, random)
    settings = {"num_leaves": 6, "num_threads": 1, "deterministic": True, "verbose": -1}
    return lightgbm.train(settings, lightgbm.Dataset(z, covariates.real_outcome), 40).predict(z)


SURFACES = {
    shape.__name__.replace("_", " "): shape
    for shape in (sparse_line, dense_line, trees, network, gaussian_process, fitted)
}


def kinds(covariates: Covariates) -> list[str]:
    """Those that these covariates allow."""
    return [name for name in SURFACES if name != "fitted" or covariates.real_outcome is not None]


def draw(kind: str, covariates: Covariates, random: Random) -> np.ndarray:
    """(n,): with mean 0 and about variance 1, and without wild values."""
    return standardised(SURFACES[kind](covariates, random)).clip(-4, 4)
