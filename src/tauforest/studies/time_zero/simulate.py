"""Drawing a cohort's table, and what would have become of its patients under each strategy."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tauforest.checks import Floats
from tauforest.inputs.target_trial import TargetTrial
from tauforest.studies.time_zero.designs import Design, State

Random = np.random.Generator
_NOISE = 3  # covariates that play no part


class Policy(NamedTuple):
    """Treatment changes as usual, but not before one time, and starts by another."""

    free_from: float = 0.0
    deadline: float = np.inf

    def prospects(self, design: Design, state: State) -> tuple[Floats, Floats]:
        """The hazard of starting by the deadline, between visits and at later ones.

        The state is taken to stay as it is. Without a deadline, the first is infinite.
        """
        left = (self.deadline - state.time).clip(0) + 1e-9
        visits = np.where(np.isfinite(left), left, 0) / design.gap(state)
        visits = np.floor(visits) if design.is_regular else visits
        rate = design.start_rate(state) + 1e-12
        return rate * left, -visits * np.log1p(-design.start_chance(state))


class Spell(NamedTuple):
    """A stretch of each patient's time in which nothing changes. It may have no length."""

    state: State
    stop: Floats

    def hazards(self, design: Design) -> Floats:
        """(2, m): of the event and of a competing one, summed over the spell."""
        state, competing = self.state, design.competing_hazard
        own = design.hazard(state) * (self.stop**design.shape - state.time**design.shape)
        return np.array([own, (competing(state) if competing else 0) * (self.stop - state.time)])


def _next_visit(design: Design, state: State, random: Random) -> Floats:
    spread = 1.0 if design.is_regular else random.gamma(2, 0.5, state.time.size)
    return state.time + design.gap(state) * spread


def _decided(
    design: Design, state: State, at_visit: Floats, policy: Policy, random: Random
) -> State:
    lot, chance = random.random(state.time.size), design.start_chance(state)
    in_time = 1 - (1 - chance) * np.exp(-sum(policy.prospects(design, state)))
    starts = at_visit * (1 - state.started) * (lot * in_time < chance)
    stops = at_visit * state.treated * (lot < design.stop_chance(state))
    return replace(state, treated=state.treated + starts - stops, started=state.started + starts)


def _time_of_start(design: Design, state: State, policy: Policy, random: Random) -> Floats:
    """Unless a visit comes first. Whoever has not started by a deadline starts then."""
    in_time = -np.expm1(-sum(policy.prospects(design, state)))
    wait = -np.log1p(-in_time * random.random(state.time.size)) / (design.start_rate(state) + 1e-12)
    time = np.minimum(np.maximum(state.time, policy.free_from) + wait, policy.deadline)
    return np.where(state.started, np.inf, time)


def _spells(
    design: Design, state: State, until: Floats | float, policy: Policy, random: Random
) -> Iterator[Spell]:
    """As if nobody died or was lost. Every policy draws the same random numbers."""
    while (state.time < until).any():
        starts_at = _time_of_start(design, state, policy, random)
        stop = np.minimum(np.minimum(state.next_visit, starts_at), until)
        yield Spell(state, stop)
        at_visit, state = stop == state.next_visit, replace(state, time=stop)
        marker = design.marker(state) + design.marker_sd * random.normal(size=stop.size)
        state = replace(state, marker=np.where(at_visit, marker, state.marker))
        next_visit = np.where(at_visit, _next_visit(design, state, random), state.next_visit)
        state = _decided(design, state, at_visit * (stop > policy.free_from), policy, random)
        starts = (stop == starts_at) * (1 - state.started)
        state = replace(state, next_visit=next_visit, treated=state.treated + starts)
        state = replace(state, started=state.started + starts)


class Cohort(NamedTuple):
    """The arguments of `ModelForest.fit`, and each row's state at its start."""

    X: pd.DataFrame
    y: pd.DataFrame
    treatment: Floats | None
    states: State


def draw(design: Design, random: Random) -> Cohort:
    """Start-stop rows; or if there are no visits, a row for each patient."""
    n, zeros = design.n, np.zeros(design.n)
    age, frailty, marker = random.normal(size=(3, n))
    marker += design.frailty_in_marker * frailty
    state = State(
        zeros, age, random.integers(2, size=n).astype(float), marker, frailty, zeros, zeros, zeros
    )
    state = replace(state, next_visit=_next_visit(design, state, random))
    state = _decided(design, state, 1 + zeros, Policy(), random)
    parts, is_followed = [], np.ones(n, bool)
    for spell in _spells(design, state, design.end, Policy(), random):
        state, start, length = spell.state, spell.state.time, spell.stop - spell.state.time
        waits = random.exponential(size=(3, n))
        rates = [design.loss_rate(state), (design.competing_hazard or (lambda _: 0))(state)]
        lost, other = (
            start + wait / (rate + 1e-300) for wait, rate in zip(waits, rates, strict=False)
        )
        own = (start**design.shape + waits[2] / (design.hazard(state) + 1e-9)) ** (1 / design.shape)
        time = np.min([lost, other, own, spell.stop], axis=0)
        row = {"id": np.arange(n), "until": time, "event": (time == own) + 2 * (time == other)}
        parts.append(pd.DataFrame(vars(state) | row)[is_followed & (length > 0)])
        is_followed &= time == spell.stop
    rows = pd.concat(parts).sort_values(["id", "time"], ignore_index=True)
    y = rows[["id", "time", "until", "event"]].rename(columns={"time": "entry", "until": "time"})
    treatment: Floats | None = rows["treated"].to_numpy()
    if np.isinf(rows["next_visit"]).all():
        began = y["entry"].where(rows["treated"] == 1).groupby(y["id"]).min()
        y = y.groupby("id")[["time", "event"]].last().assign(treatment_time=began)
        rows, treatment = rows.groupby("id", as_index=False).first(), None
    noise = random.normal(size=(n, _NOISE))[rows["id"]]
    X = rows[["age", "sex", "marker"]].join(pd.DataFrame(noise).add_prefix("noise"))
    states = State(**{name: rows[name].to_numpy() for name in vars(state)})
    return Cohort(X, y.reset_index(drop=True), treatment, states)


def true_risks(design: Design, trial: TargetTrial, at: State, n_paths: int, seed: int) -> Floats:
    """(2, m): the event's risk by the horizon under each strategy, for patients `at` these."""
    m, kept, risks = at.time.size, Policy(free_from=np.inf), []
    at = at.take(np.repeat(np.arange(m), n_paths))
    opened = np.maximum(at.time, trial.landmark or 0)
    deadline = trial.landmark or trial.grace or 0.0  # these trials enrol at time 0
    policies = {
        "sustained": (kept, kept),
        "start": (Policy(), Policy()),
        "grace": (kept, Policy(deadline=deadline)),
        "landmark": (Policy(free_from=deadline), Policy(deadline=deadline)),
    }
    for arm, policy in enumerate(policies[trial.kind]):
        random, zeros = np.random.default_rng(seed), np.zeros(at.time.size)
        given, decides = zeros + arm * trial.is_sequential, zeros + arm * (not trial.is_sequential)
        state = _decided(design, replace(at, treated=given, started=given), decides, policy, random)
        alive, at_opening, risk = zeros + 1, zeros + 1, zeros
        for spell in _spells(design, state, opened + trial.horizon, policy, random):
            state, middle = spell.state, opened.clip(spell.state.time, spell.stop)
            spared = np.exp(-Spell(state, middle).hazards(design).sum(axis=0))
            own, other = Spell(replace(state, time=middle), spell.stop).hazards(design)
            alive, at_opening = alive * spared, at_opening * spared
            risk = risk + alive * -np.expm1(-own - other) * own / (own + other + 1e-300)
            alive = alive * np.exp(-own - other)
        risks.append(risk.reshape(m, -1).sum(axis=1) / at_opening.reshape(m, -1).sum(axis=1))
    return np.array(risks)
