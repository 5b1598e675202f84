"""A fitted model against a second cohort, whose confounding is adjusted for afresh."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tauforest.checks import Floats, Label
from tauforest.decisions.ranking import Ranking, calibration, judge_ranking, named
from tauforest.errors import InputError
from tauforest.estimates import absolute
from tauforest.estimates.absolute import members_of, quantile_groups
from tauforest.estimates.estimand import By, Group
from tauforest.estimates.table import Answer, Estimates
from tauforest.fit.fitting import fit_nuisances, overlap_of
from tauforest.fit.overview import tau_of
from tauforest.inference.arm_scores import Adjustment, ArmScores
from tauforest.inference.estimate import Estimate
from tauforest.inference.measures import Measure, choose_measure, default_horizon
from tauforest.inference.missing import MissingOutcomes
from tauforest.inference.residuals import OutcomeModel, check_plainly_observed
from tauforest.inference.survival_errors import censoring_risk
from tauforest.inputs.balance import balance
from tauforest.inputs.overlap import Overlap
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair, chances_by_arm
from tauforest.learners.methods import METHODS, Nuisances
from tauforest.learners.nuisances import cross_fit_outcome
from tauforest.learners.options import FitOptions


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Ranking):
    """A `Ranking` of a second cohort's patients with overlap, and the following.

    Attributes
    ----------
    effect : Estimate
        That cohort's own doubly robust difference.
    risk_slope, risk_error : Estimate
        `calibration_slope` and `calibration_error` for the outcome without treatment.
    risk_groups : DataFrame
        By rising predicted outcome without treatment: `n`, the mean `predicted`, and the observed
        as `estimate`, `se`, `lower` and `upper`. Then `n_control` and any `events_control`.
    case_mix : DataFrame
        A row per covariate or level: the mean or share in `development` and in `validation`, and
        their `standardised_difference`.
    rule_value : DataFrame or None
        `TreatmentRule.value` in this cohort, if a rule was given.
    overlap : Overlap
        Which of this cohort's rows have counterparts in the other arm.
    """

    effect: Estimate
    risk_slope: Estimate
    risk_error: Estimate
    risk_groups: pd.DataFrame
    case_mix: pd.DataFrame
    rule_value: pd.DataFrame | None
    overlap: Overlap

    def __repr__(self) -> str:
        more = map(repr, (self.effect, self.risk_slope, self.risk_error))
        return "\n  ".join([f"Validation in a second cohort. {super().__repr__()}", *more])


def shared_measure(
    first: Study, second: Study, horizon: float | None, at_least: Label | None
) -> tuple[Measure, Measure]:
    """One measure as each cohort's outcome needs it. A default horizon suits both."""
    if first.outcome.is_time != second.outcome.is_time:
        raise InputError("y must have the form that it had in fit: times in both, or in neither")
    if first.outcome.is_time and horizon is None:
        horizon = min(default_horizon(first), default_horizon(second))
    measure = choose_measure(first, horizon, at_least)
    theirs = choose_measure(second, measure.horizon, measure.at_least)
    return measure, replace(measure, threshold=theirs.threshold)


def own_adjustment(
    study: Study,
    missing: MissingOutcomes | None,
    propensity: Floats | None,
    seed: int,
    n_threads: int,
) -> tuple[Adjustment, Overlap]:
    """Cross-fit a cohort's nuisances, with no model of how its effect varies beside them."""
    check_plainly_observed(study)
    given = Nuisances(propensity, None)
    chance, eta = fit_nuisances(METHODS["calibrated"], study, missing, given, seed, n_threads)
    assert chance is not None and eta is not None  # the calibrated method needs both
    risk = censoring_risk(study, seed, n_threads)
    others = map(study.of_cause, range(len(study.competing)))
    etas = [eta, *(cross_fit_outcome(other, FitOptions(seed, n_threads)) for other in others)]
    model = OutcomeModel(study, etas, study.treatment.arm, risk)
    overlap = overlap_of(study, missing, chance)
    return Adjustment(model, missing, chances_by_arm(chance), overlap.supported), overlap


def judge_model(
    scores: ArmScores,
    pair: Pair,
    predicted: Floats,
    rule_value: pd.DataFrame | None,
    case_mix: pd.DataFrame,
    overlap: Overlap,
    better: str | None,
    n_groups: int,
    level: float,
) -> Validation:
    """Judge the `predicted` outcomes of a pair of arms, (n, 2)."""
    ranking = judge_ranking(
        scores, pair, predicted[:, 1] - predicted[:, 0], better, n_groups, level
    )
    estimand, control = tau_of(pair).but(measure=scores.measure), scores.of_arms([0])
    (_, untreated), expected = estimand.sides, predicted[:, 0]
    risk = calibration(scores, scores.values[:, 0], expected, level)
    codes, names = quantile_groups(expected, scores.weight, n_groups), range(1, n_groups + 1)
    members = members_of(Group(By.BASELINE_RISK), codes, names)
    means = absolute.predicted(control, untreated, members, expected)
    observed = {
        untreated.but(group=group): absolute.outcome(control.within(rows), level, rows)
        for group, rows in members.items()
    }
    groups = pd.DataFrame(
        {"n": scores.seen[rows].sum(), "predicted": mean.estimate}
        | own.row("estimate", "se", "lower", "upper", "df")
        | {"n_control": own.n}
        | ({} if own.events is None else {"events_control": own.events})
        for rows, mean, own in zip(members.values(), means.values(), observed.values(), strict=True)
    )
    name = f"{scores.measure.name} without treatment"
    of_risk = {untreated.but(statistic=kind): Answer.of(each) for kind, each in risk.items()}
    parts = [ranking.table, of_risk, observed, means]
    risk_slope, risk_error = (named(each, kind, name) for kind, each in risk.items())
    return Validation(
        **vars(replace(ranking, table=Estimates.joined(parts))),
        effect=scores.effect(level),
        risk_slope=risk_slope,
        risk_error=risk_error,
        risk_groups=groups.set_axis(pd.Index(names, name="group")).rename_axis(columns=name),
        case_mix=case_mix,
        rule_value=rule_value,
        overlap=overlap,
    )


def case_mix(first: Study, x: Floats, weight: Floats) -> pd.DataFrame:
    """Compare the rows `x` (m, p), encoded as `first` is and weighted by `weight`, with `first`."""
    variables = first.encoding.variables(np.vstack([first.x, x]))
    weights, is_second = np.append(first.weight, weight), np.repeat([0.0, 1.0], [first.n, len(x)])
    terms: dict[str, Floats] = {}
    for variable in variables:
        if variable.is_factor:
            codes, levels = variable.codes(), enumerate(variable.level_names())
            terms |= {
                f"{variable.name}: {name}": _mean(codes == k, weights, is_second)
                for k, name in levels
            }
        else:
            terms[variable.name] = _mean(variable.values, weights, is_second)
        terms[f"{variable.name}: missing"] = _mean(np.isnan(variable.values), weights, is_second)
    differences = balance(variables, is_second, weights, weights)["before"]
    table = pd.DataFrame.from_dict(terms, "index", columns=["development", "validation"])
    return table.reindex(differences.index).assign(standardised_difference=differences.to_numpy())


def _mean(values: np.ndarray, weight: Floats, is_second: Floats) -> Floats:
    """In each of the two cohorts, over the values that are not missing."""
    cohort, weight = is_second.astype(int), weight * ~np.isnan(values)
    with np.errstate(invalid="ignore"):  # a covariate may be missing in a whole cohort
        return np.bincount(cohort, weight * np.nan_to_num(values)) / np.bincount(cohort, weight)
