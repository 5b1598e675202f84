"""Taking back some of a nuisance model's shrinkage.

The model that predicts best leaves out weak signals. Where the outcome's model leaves out the same
ones, the product of the two errors biases the effect. Extra noise in the propensity only widens
the interval a little. So the fit is allowed to move further in the directions in which its
posterior is unsure, and its link is allowed to bend, as in a single-index model (Ichimura 1993).
The outcome's model gets the bends alone: the move would fit its noise, and narrow the interval.
On undersmoothing, see Hejazi, Benkeser, Díaz and van der Laan (arXiv 2205.05777).
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from tauforest.checks import Floats, Integers
from tauforest.families.base_model import BaseModel
from tauforest.inputs.study import Study
from tauforest.learners.posterior import Posterior, left_out
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import Subsample, in_chunks, typical_rows
from tauforest.learners.working import WorkingModel

_STEPS = 5  # of Newton's method
_CHUNK = 10_000


def undersmoothed(
    study: Study,
    eta: Floats,
    spread: Callable[[Floats], Floats] | None = None,
    offset: Floats | None = None,
) -> Floats:
    """(n,): the held-out linear predictors `eta`, refitted and held out again. Any level goes.

    `spread` gives a root of the posterior covariance, (m, d), for encoded rows. Without it, only
    the link bends. `offset`, (n,), is a further part of the linear predictors, which is left alone.
    """
    offset = np.zeros(study.n) if offset is None else offset
    reach = float(np.interp(_gain(study, eta, offset), PRIORS.freedom_gains, [0, 1])) ** 0.5
    if reach == 0:  # as in a trial, where there is only chance to be found
        return eta
    random = np.random.default_rng(0)
    part = Subsample.draw(study, study.used, PRIORS.undersmoothing_most_rows, False, random)
    rows, cluster = part.rows, study.nuisance_clusters
    working = WorkingModel(study, part, cluster)
    directions = np.zeros((study.n, 0))
    if spread is not None:
        directions = _leading_directions(study.x, rows, spread) * reach
    n_segments = PRIORS.link_segments
    knots = np.quantile(eta[rows], np.linspace(0, 1, n_segments + 1))
    middles = (knots[:-1] + knots[1:]) / 2

    def ramps(index: Floats) -> Floats:
        return index[:, None].clip(knots[:-1], knots[1:]) - middles

    # Bends leave the overall slope at 1. It would otherwise fall, and undo the move.
    bends = linalg.null_space([(eta[rows] - eta[rows].mean()) @ ramps(eta[rows])])
    bends = PRIORS.link_slope_sd * bends[:, : n_segments - 1] * reach
    # The move, the link's bends, and the level: each is standard normal a priori.
    parameters = np.zeros(directions.shape[1] + n_segments)

    def linearised(some: Integers) -> tuple[Floats, Floats]:
        """The new eta in these rows, and its derivatives in the parameters."""
        move, bend, level = np.split(parameters, [-n_segments, -1])
        index = eta[some] + directions[some] @ move
        curves, slope = ramps(index) @ bends, 1 + np.interp(index, middles, bends @ bend)
        derivatives = [directions[some] * slope[:, None], curves, np.ones((len(some), 1))]
        return index + curves @ bend + level, np.hstack(derivatives)

    for step in range(_STEPS + 1):
        fitted, derivatives = linearised(rows)
        quadratic = working.expand(fitted + offset[rows])
        weighted = derivatives * np.sqrt(quadratic.curvature)[:, None]
        root = np.linalg.cholesky(weighted.T @ weighted + np.eye(parameters.size))
        if step < _STEPS:
            gradient = derivatives.T @ quadratic.score - parameters
            parameters += linalg.cho_solve((root, True), gradient)

    inverse, known = np.linalg.inv(root).T, part.with_mates(cluster)
    leverage = np.sum((weighted @ inverse) ** 2, axis=1)
    if np.average(leverage, weights=quadratic.curvature) > PRIORS.most_mean_leverage:
        return eta  # the rows are too few for so much freedom
    result = in_chunks(lambda some: linearised(some)[0], np.arange(study.n), _CHUNK)

    def posterior(some: Integers) -> Posterior:
        is_fitted = some.max() < rows.size
        mean, slopes = (fitted[some], derivatives[some]) if is_fitted else linearised(known[some])
        return Posterior(mean[None], (slopes @ inverse)[None])

    result[known] = left_out(posterior, np.ones((1, rows.size)), quadratic, cluster[known])[0]
    return result


def _gain(study: Study, eta: Floats, offset: Floats) -> float:
    base = BaseModel(study.outcome, study.weight)
    constant = base.fit(offset)
    return (constant.loss - base.fit(eta + offset).loss) / base.dispersion(
        constant, np.ones(study.n)
    )


def _leading_directions(x: Floats, rows: Integers, spread: Callable[[Floats], Floats]) -> Floats:
    """(n, k): the spread's principal components, which stand for nearly all of it."""
    typical = spread(x[rows[typical_rows(rows.size)]])
    mean = typical.mean(axis=0)
    axes = np.linalg.eigh((typical - mean).T @ (typical - mean))[1][:, -PRIORS.most_directions :]
    return in_chunks(lambda some: (spread(some) - mean) @ axes, x, _CHUNK) * PRIORS.freedom**0.5
