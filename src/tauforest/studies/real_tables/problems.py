"""Drawing one problem: some rows of a real table, a made-up treatment, and perhaps an outcome."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial import KDTree
from scipy.special import ndtr, softmax

from tauforest.checks import Floats, Integers
from tauforest.studies.real_tables.outcomes import INTERCEPTS, Law
from tauforest.studies.real_tables.protocols import add_protocol
from tauforest.studies.real_tables.tables import RealTable
from tauforest.studies.real_tables.world import USUAL_DOSE, Assignment, Response, World

Random = np.random.Generator

#: The chance of each value of each field of a `Design`.
CHANCES: dict[str, dict[Any, float]] = {
    "most_rows": {200: 0.2, 400: 0.25, 1000: 0.25, 2500: 0.2, 10_000: 0.1},
    "treatment": {"two arms": 0.6, "three arms": 0.2, "dose": 0.2},
    "assigned": {"coin": 0.4, "indication": 0.6},
    "effect": {"none": 0.45, "constant": 0.22, "varies": 0.33},
    "imputations": {0: 0.88, 3: 0.12},
    "protocol": {"none": 0.4, "target": 0.2, "modifiers": 0.2, "further": 0.2},
}
_SHARES = {"two arms": [[1, 1], [7, 3], [9, 1]], "three arms": [[1, 1, 1], [5, 3, 2]]}
_WITHIN_CLUSTERS = 0.1  # the correlation of a made-up outcome's noise
_DONORS = 5


@dataclass(frozen=True)
class Design:
    """The kind of problem. With the effect "none", the table's real outcome is kept."""

    most_rows: int
    treatment: str
    assigned: str
    effect: str
    imputations: int
    protocol: str = "none"  # what else is asked: see `protocols.py`

    @classmethod
    def draw(cls, random: Random) -> Self:
        def one_of(name: str) -> Any:
            # A protocol has a stream of its own, so that it changes nothing else in a problem.
            own, chances = random.spawn(1)[0] if name == "protocol" else random, CHANCES[name]
            return list(chances)[own.choice(len(chances), p=list(chances.values()))]

        return cls(**{name: one_of(name) for name in CHANCES})


@dataclass(frozen=True)
class Problem:
    """What `analyze` gets, and the truth about the frame's patients, in their order."""

    frame: pd.DataFrame
    settings: dict[str, Any]
    world: World
    target: Integers | None = None  # the rows that make up a target table, which may repeat


def draw_problem(table: RealTable, whole: pd.DataFrame, design: Design, random: Random) -> Problem:
    """From `whole`, which holds all of the table's rows."""
    settings: dict[str, Any] = table.settings | {"covariates": table.covariates, "better": "higher"}
    frame, cluster = _some_rows(whole, settings.get("cluster"), design.most_rows, random)
    real = frame[settings.get("event") or settings["outcome"]]
    traits = _by_prognosis(frame[table.covariates], real)
    first, second, third = traits.to_numpy().T[:3]
    severity = _standard(first + 0.6 * second + 0.4 * third + (first > 0) * (second > 0))

    assignment = _assign(design, severity, cluster, random)
    frame["made_up_treatment"] = assignment.given
    settings["dose" if assignment.chances is None else "treatment"] = "made_up_treatment"
    if design.treatment == "three arms":
        settings["control"] = 0

    response = None
    if design.effect != "none":
        n_causes = 2 if "competing" in settings else 1
        response = _respond(design, settings["family"], n_causes, traits, severity, random)
    world = World(assignment, response, design.assigned == "coin")
    if response is not None:
        for key in ("event_value", "levels", "exposure"):
            settings.pop(key, None)
        settings |= {"event_value": 1, "competing": [2]} if "competing" in settings else {}
        eta = world.eta(assignment.given)
        share = np.array([_uniform(cluster, _WITHIN_CLUSTERS, random) for _ in eta])
        for role, values in response.law.outcome(eta, share).items():
            frame[settings[role]] = pd.Series(values).where(frame[settings[role]].notna())

    target = add_protocol(
        design.protocol, frame, settings, list(traits), severity, random.spawn(1)[0]
    )
    if design.imputations:
        frame = _imputed(frame, settings, list(traits), design.imputations, random)
        settings["imputation"] = "imputation"
    return Problem(frame, settings, world, target)


def _some_rows(
    whole: pd.DataFrame, cluster: str | None, most: int, random: Random
) -> tuple[pd.DataFrame, Integers]:
    """At most so many, with their clusters' codes."""
    frame = whole.dropna(subset=[cluster] if cluster else [])
    frame = frame.sample(min(most, len(frame)), random_state=random).reset_index(drop=True)
    return frame, pd.factorize(frame[cluster] if cluster else frame.index)[0]


def _standard(values: Any) -> Any:
    return (values - values.mean()) / (values.std() + 1e-12)


def _scores(columns: pd.DataFrame) -> pd.DataFrame:
    """Standardised ranks. Labels rank in the order of the alphabet, and a gap in the middle."""
    return _standard(columns.astype(object).rank()).fillna(0).clip(-2.5, 2.5)


def _by_prognosis(covariates: pd.DataFrame, outcome: pd.Series) -> pd.DataFrame:
    """Scores that rise with the real outcome, from the most to the least prognostic."""
    scores = _scores(covariates)
    strength = scores.T @ _scores(outcome.to_frame()).iloc[:, 0]
    return (scores * np.sign(strength))[strength.abs().nlargest(strength.size).index]


def _uniform(cluster: Integers, correlation: float, random: Random) -> Floats:
    """(n,): numbers that are alike within clusters, and yet each uniform on (0, 1)."""
    shared, own = random.normal(size=(2, cluster.size))
    return ndtr(np.sqrt(correlation) * shared[cluster] + np.sqrt(1 - correlation) * own)


def _assign(design: Design, severity: Floats, cluster: Integers, random: Random) -> Assignment:
    """Half of the coins are tossed for whole clusters."""
    is_coin = design.assigned == "coin"
    pull = severity * (0 if is_coin else random.uniform(0.5, 1.2))
    luck = _uniform(cluster, float(random.integers(2)) * is_coin, random)
    if design.treatment == "dose":
        usual, step = USUAL_DOSE * np.exp(0.2 * pull), random.choice([0.1, 5])
        dose = usual * stats.gamma.ppf(luck, 10) / 10
        return Assignment(np.round(dose / step) * step, dose_variance=usual**2 / 10)
    shares = random.choice(_SHARES[design.treatment])
    chances = softmax(np.log(shares) + np.outer(pull, [0, 1, -0.5][: shares.size]), axis=1)
    return Assignment(np.sum(luck[:, None] > chances.cumsum(axis=1)[:, :-1], axis=1), chances)


def _respond(
    design: Design,
    family: str,
    n_causes: int,
    traits: pd.DataFrame,
    severity: Floats,
    random: Random,
) -> Response:
    """An effect that varies has a trend or a step along one covariate."""
    unit = 0.5 if family == "poisson" else 1.0  # rates spread far on the log scale

    def any_trait() -> Floats:
        return traits.iloc[:, random.integers(traits.shape[1])].to_numpy()

    def effect() -> Floats:
        trait, size = any_trait(), random.choice([-1, 1]) * random.uniform(0.2, 0.6)
        shape = trait if random.random() < 0.5 else np.sign(trait)
        return size + (design.effect == "varies") * random.uniform(0.2, 0.6) * shape

    def prognosis() -> Floats:
        intercept = random.choice(INTERCEPTS.get(family, [0.0]))
        return intercept + unit * (random.uniform(0.4, 1) * severity + 0.3 * any_trait())

    n_arms = 3 if design.treatment == "three arms" else 2
    tau = [[0 * severity, *(effect() for _ in range(1, n_arms))] for _ in range(n_causes)]
    return Response(
        Law.draw(family, traits.iloc[:, 0].to_numpy(), random),
        np.array([prognosis() for _ in range(n_causes)]),
        unit * np.array(tau),
        bend=unit * (design.treatment == "dose" and random.random() < 0.3),
    )


def _imputed(
    frame: pd.DataFrame, settings: dict[str, Any], names: list[str], count: int, random: Random
) -> pd.DataFrame:
    """A stack of copies in which a quarter of the first covariate is imputed, as mice would.

    That is predictive mean matching, from a regression on a bootstrap sample. The gaps are at
    random given the second covariate.
    """
    outcome = [settings[role] for role in ("outcome", "time", "event") if role in settings]
    target, *others = _scores(frame[[*names, *outcome]]).to_numpy().T
    given = frame["made_up_treatment"]
    arms = _scores(given.to_frame()) if "dose" in settings else pd.get_dummies(given)
    by_arm = [arm * column for arm in arms.to_numpy().T for column in (1, *others[-len(outcome) :])]
    terms = np.column_stack([np.ones(len(frame)), *others, *by_arm])
    is_gap = random.random(len(frame)) < np.where(others[0] > 0, 0.35, 0.15)
    known, copies = np.flatnonzero(~is_gap), []
    for number in range(1, count + 1):
        rows = random.choice(known, known.size)
        predicted = terms @ np.linalg.lstsq(terms[rows], target[rows])[0]
        predicted += random.normal(0, 1e-6, predicted.size)  # so that no donor is favoured in a tie
        nearest = KDTree(predicted[rows, None]).query(predicted[is_gap, None], _DONORS)[1]
        source = np.arange(len(frame))
        source[is_gap] = rows[random.permuted(nearest, axis=1)[:, 0]]
        filled = frame[names[0]].iloc[source].set_axis(frame.index)
        copies.append(frame.assign(**{names[0]: filled, "imputation": number}))
    return pd.concat(copies, ignore_index=True)
