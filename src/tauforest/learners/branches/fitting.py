"""Fitting the sum of branches to a study."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tauforest.checks import Floats
from tauforest.core.branches.shapes import N_CUTS
from tauforest.inputs.study import Study
from tauforest.learners.branches.model import Branches
from tauforest.learners.branches.sampler import Draw, Rows, Sampler
from tauforest.learners.branches.thresholds import sharpened
from tauforest.learners.features import Features
from tauforest.learners.options import FitOptions
from tauforest.learners.posterior import left_out
from tauforest.learners.priors import PRIORS
from tauforest.learners.rows import Subsample
from tauforest.learners.working import Quadratic, WorkingModel
from tauforest.threads import in_parallel, one_blas_thread


class BranchesFit(NamedTuple):
    """A fitted model, and its functions in the n training rows, each row left out."""

    model: Branches
    held_out: Floats  # (arms, n): the prognosis, then the effects


def fit_branches(study: Study, by_arm: bool, options: FitOptions) -> BranchesFit:
    """Fit the study's outcome, with an effect of treatment if `by_arm`.

    The outcome model and the stack both need the same fit, so the study remembers it.
    """
    effort = min(options.effort, PRIORS.most_effort)
    n_chains = max(int(effort * _usual_chains(study.used.sum(), by_arm)), 1)
    key = "branches", by_arm, options.seed, n_chains
    if key not in study.remembered:
        with one_blas_thread():
            study.remembered[key] = _fit(study, by_arm, options, n_chains)
    return study.remembered[key]


def _usual_chains(n_rows: int, by_arm: bool) -> int:
    """More in small samples, where they cost little and the posterior is wide.

    A chain tends to keep a doubtful branch once it has found it, so many short chains are steadier
    than a few long ones. That matters most for the effect, which is read patient by patient.
    """
    if not by_arm:
        return 4 if n_rows <= 1500 else 2
    return 2 * round(float(np.clip(9000 / n_rows, 1, 6)))


def _cuts(features: Features, values: NDArray[np.float32]) -> NDArray[np.float32]:
    places = (np.arange(N_CUTS) + 1) * values.shape[1] // (N_CUTS + 1)
    quantiles = np.sort(values, axis=1)[:, places]
    quantiles[[feature.is_indicator for feature in features.items]] = 0.5
    return np.ascontiguousarray(np.column_stack([quantiles, values.mean(axis=1)]))


def _fit(study: Study, by_arm: bool, options: FitOptions, n_chains: int) -> BranchesFit:
    seed = options.seed
    share = int(PRIORS.branches_row_share * study.used.sum())
    most = min(max(share, PRIORS.branches_all_rows), PRIORS.branches_most_rows)
    part = Subsample.draw(study, study.used, most, by_arm, np.random.default_rng(seed))
    used, x = part.rows, study.x[part.rows]
    features = Features.learn(x, study.encoding.n_levels)
    indicators = study.treatment.indicators[used]
    values, cluster = features.at(x), study.nuisance_clusters
    rows = Rows(values, _cuts(features, values), features.variables, indicators if by_arm else None)

    def working_model() -> WorkingModel:
        return WorkingModel(study, part, cluster, values, by_arm)

    def run(chain: int) -> list[Draw]:
        return Sampler(rows, working_model(), np.random.default_rng([seed, chain])).run()

    chains = in_parallel(run, range(n_chains), options.n_threads, "Sampling small trees")
    n_arms = indicators.shape[1] if by_arm else 2
    model = Branches.of_chains(features, rows.cuts, chains, n_arms)
    multipliers = np.vstack([np.ones(used.size), indicators.T[1:n_arms]])

    def expanded(functions: Floats) -> Quadratic:
        eta = np.sum(functions * multipliers, axis=0)
        return working_model().expand(eta, model.draw.size / model.n_draws, uneven=True)

    if part.spared.size:  # in a shorter table, the sampler's cuts are as fine as the data
        model = sharpened(model, x, multipliers, expanded(model.predict(x)))
    held_out = model.predict(study.x)
    quadratic, known = expanded(held_out[:, used]), part.with_mates(cluster)
    # Chains that have settled on different branches would stay apart whichever row were left out.
    held_out[:, known] = left_out(
        lambda some: model.posterior(study.x[known[some]], within_chains=True),
        multipliers,
        quadratic,
        cluster[known],
        study.treatment.arm[used] * by_arm,
    )
    return BranchesFit(model, held_out)
