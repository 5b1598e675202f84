"""The tuned constants of the default learner, which docs/calibrated.md describes.

They are no settings, and a model file does not hold them. The nuisances of the paper's methods use
those of the additive model and of boosting too. Numerical tolerances, and the sizes that only bound
memory, stand beside their code.
"""

from dataclasses import dataclass
from typing import NamedTuple

Mixture = tuple[tuple[float, float], ...]


class OddsAgainst(NamedTuple):
    """The additive model's prior odds against a term, by its kind, in the order of their codes."""

    trend: float = 3.0
    curve: float = 8.0
    levels: float = 3.0
    missing: float = 8.0
    product: float = 25.0
    surface: float = 8.0


@dataclass(frozen=True)
class Priors:
    """What the learners assume before they see a table, and how hard they work on it."""

    # The stack of effects. A count in the Dirichlet prior of its weights says how much a candidate
    # is trusted beforehand.
    branches_count: float = 2.0
    additive_count: float = 0.2
    other_count: float = 0.03  # of the forest, and of a candidate that names none
    constant_count: float = 0.8  # of one effect for all
    weight_steps: int = 20  # the weights' posterior is summed over multiples of 1 / this
    least_weight: float = 0.02  # below this a candidate is not worth storing

    # The forest as a candidate.
    forest_ridge: float = 0.1  # of a typical query's information; tames steps where there is little
    forest_flips: int = 6  # random signs on the scores, which show how much it varies by chance
    least_tree_share: float = 0.2  # of the trees that were asked for, in a long table
    least_trees: int = 50  # likewise

    # The stack of a nuisance: the prior of the weights of the sum of branches and of the additive
    # model.
    nuisance_weights: tuple[float, float] = (0.6, 0.4)
    nuisance_weight_sd: float = 0.25
    largest_nuisance_weight: float = 1.5

    # The sum of branches. A pair holds the prior means for prognostic branches and for the others.
    expected_branches: tuple[float, float] = (10.0, 3.0)
    expected_variance: tuple[float, float] = (0.5, 0.5)  # of a coefficient, on the internal scale
    variance_shape: float = 1.5  # of the gamma prior of that variance
    coefficient_df: float = 4.0  # of the coefficients' t distribution
    concentration: float = 0.7  # of the features' Dirichlet prior, for each covariate
    free_variance: float = 25.0  # of the intercept, and of one effect for all
    most_branches: int = 150
    # Between these numbers of the effect's branches, its mean variance comes to count twice.
    doubted_branches: tuple[float, float] = (4.0, 10.0)
    # The quadratic model of the likelihood is renewed after each stage of a chain.
    warm_up_stages: int = 5
    kept_stages: int = 4
    sweeps_per_stage: int = 8
    least_moves: int = 300  # in a sweep
    moves_per_branch: int = 15  # likewise
    longest_step: float = 2.0  # in eta, from one stage to the next
    most_effort: float = 8.0  # the largest factor on the number of chains
    # Of a table with more than `branches_all_rows`, a share is fitted. The other learners see the
    # rest too.
    branches_all_rows: int = 20_000
    branches_row_share: float = 1 / 3
    branches_most_rows: int = 100_000
    # The gain in log-likelihood for which a step's cut is moved. Chance seldom gives so much.
    least_cut_gain: float = 6.0

    # The features that branches are made of.
    most_feature_levels: int = 60  # of a factor, the commonest first
    least_feature_rows: int = 5  # of a level, or of missing values, to have a feature
    feature_reach: float = 6.0  # in standard deviations; further values are drawn in
    skewed: float = (
        1.5  # a covariate with this skewness, or with long tails, gets normal scores too
    )

    # The additive model. Its Dirichlet counts are the odds against a term, then `size_counts`.
    odds_against: OddsAgainst = OddsAgainst()  # noqa: RUF009
    # Prognostic covariates often modify an effect too. Their terms are kinds of their own, so that
    # the sampler learns whether they do here.
    odds_if_prognostic: OddsAgainst = OddsAgainst(trend=1.0, levels=1.0)  # noqa: RUF009
    size_counts: tuple[float, ...] = (0.25, 0.25, 0.2, 0.15, 0.1, 0.05)  # from small to large
    constant_sd: float = 10.0
    # Factors on the odds against each term, tried in turn when the mean leverage is above
    # `most_mean_leverage`, and the highest mean leverage for each. Terms that a sparser prior lets
    # through are more likely real, so they are allowed more.
    sparser: tuple[tuple[float, float], ...] = (8.0, 0.4), (64.0, 0.5), (512.0, float("inf"))
    leverage_in_folds: float = 0.5  # more is allowed where folds hold rows out, not the posterior
    most_passes: int = 8  # in each, the quadratic model of the loss is renewed
    sampler_noise: float = 4.0  # a change in log-likelihood that the sampler's own noise can cause
    additive_most_rows: int = 100_000  # a fit with so few columns gains little from more

    # The additive model's columns.
    most_columns: int = 400  # beyond, covariates are screened by their scores
    most_coefficients: int = 1200  # of all parts together, which matters with many arms
    knots: tuple[float, ...] = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)  # as quantiles
    curves: int = 4  # the smoothest shapes that a line with those knots can take
    most_term_levels: int = 100  # of a factor; rarer levels are left to the trees
    term_rows: int = 20_000  # from which knots and scales are taken
    paired_trends: int = 10  # covariates whose trends are multiplied
    paired_curves: int = 4  # covariates whose first curves are multiplied too

    # Holding rows out by the posterior.
    # Beyond this leverage of a row, the normal approximation adds more noise than it removes.
    most_leverage: float = 0.6
    nearly_exact_leverage: float = 0.95  # the same, where a whole arm was fitted row by row
    most_mean_leverage: float = 0.2  # a model with more has begun to fit its rows' noise

    # Boosting.
    rounds_per_look: int = 10  # between two looks at the held-out loss
    most_rounds: int = 600
    patience: int = 2  # looks without a gain
    least_boosting_gain: float = 4.0  # in log-likelihood, to be worth the noise of the folds

    # Undersmoothing the propensity.
    freedom: float = 2.0  # the prior variance of the move, as a multiple of the posterior's
    # The freedom rises from none to all of that between these gains in held-out log-likelihood.
    freedom_gains: tuple[float, float] = (5.0, 10.0)
    most_directions: int = 100  # of the move
    link_segments: int = 8
    link_slope_sd: float = 0.8  # the link's slope in each segment is 1 on average
    undersmoothing_most_rows: int = 100_000

    # The outcome's noise.
    longest_pull: float = 3.0  # no row's working response lies further than this from its fit
    noisy_arm: float = 1.5  # beyond this multiple of the assumed variance, an arm gets its own
    most_probes: int = 50  # features along which the cost of clusters is judged
    most_noise_features: int = 8  # that the noise may depend on
    longest_residual: float = 4.0  # in mean absolute residuals
    outlier_reach: float = 4.0  # in standard deviations; a row beyond counts as a noisier one
    wild_reach: float = 6.0  # the same for the outcome itself, before anything explains it
    # The power of its precision by which a row counts in the stack's weights and constant. Under 1,
    # since an effect that differs in the noisy rows must still move the constant.
    precision_power: float = 0.6
    most_noise_ratio: float = 8.0  # of a row's standard deviation and the typical one, either way

    # Recalibration on the outcome's own scale. A pair holds a standard deviation, on the link's
    # scale, and its chance.
    scale_chances: tuple[float, float] = (0.55, 0.45)  # of the link's, and of a plain difference
    level_sds: Mixture = (0.3, 0.6), (1.0, 0.3), (3.0, 0.1)
    trend_sds: Mixture = (0.0, 0.7), (0.25, 0.3)  # for each standard deviation of the prognosis
    drift_sds: Mixture = (0.0, 0.2), (0.5, 0.25), (1.3, 0.15)  # over the periods
    first_to_last: float = 0.5  # the correlation within such a drift
    jump_sd: tuple[float, float] = 0.8, 0.4  # from one period on, in place of a drift
    whole_change: float = 5.0  # the variance of a factor on the effect, over that of an addition
    most_periods: int = 12
    events_per_period: int = 10  # at least
    least_spread: float = 0.1  # of the prognosis; less is not blown up to a standard deviation
    prognosis_reach: float = 3.0  # in standard deviations; further values are drawn in
    least_noise: float = 0.1  # added to each row's variance, as a share of the mean variance
    least_mean_share: float = 0.05  # of a mean on the link's scale, that recalibration leaves

    # Long tables.
    least_event_share: float = 0.25  # of a subsample, for all arms' events, if there are so many
    # With so many rows, and so many clusters and events in each arm, half of them train a model
    # well.
    ample_rows: int = 100_000
    ample_events: int = 10_000


PRIORS = Priors()
