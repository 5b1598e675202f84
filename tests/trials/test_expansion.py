"""The patient-trials against a slow, plain reading of each protocol, on random histories."""

import numpy as np
import pandas as pd
import pytest

from tauforest import TargetTrial
from tauforest.inputs.history_arrays import read_histories
from tauforest.inputs.ticks import NEVER
from tauforest.trials.expansion import expand, thinned, untreated_time

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")


def random_rows(seed, per_unit=1):
    """Intervals with late entry, ties, stops, restarts and lapses of eligibility, shuffled."""
    random, rows = np.random.default_rng(seed), []
    for patient in range(40):
        time, x, treated = random.choice([0, 0, 0, 2]) * per_unit, random.integers(3), 0
        for _ in range(count := random.integers(1, 6)):
            length = random.integers(1, 3 * per_unit + 1)
            x = random.integers(3) if random.random() < 0.5 else x
            treated = 1 - treated if random.random() < 0.3 else treated
            rows.append([patient, time, time + length, 0, 1 * (random.random() < 0.8), x, treated])
            time += length
        rows[-1][3] = random.integers(2) * (count > 0)
    columns = ["id", "entry", "time", "event", "eligible", "x", "treated"]
    return pd.DataFrame(rows, columns=columns).sample(frac=1, random_state=seed)


def expanded(rows, trial):
    X = rows[["x"]]
    X.attrs["as_is"] = True
    histories, _ = read_histories(X, rows.drop(columns=["x", "treated"]), rows["treated"])
    untreated = untreated_time(histories, trial)
    entrants = expand(histories, untreated, trial, np.random.default_rng(0))
    visit, times = histories.visit_at(entrants.patient, entrants.enrolled), histories.clock.times
    return sorted(
        zip(
            rows["id"].to_numpy()[histories.source[visit]],
            times(entrants.opened),
            entrants.arm,
            np.where(entrants.departs < NEVER, times(entrants.departs), np.inf),
            histories.x[visit, 0],
            strict=True,
        )
    )


class Patient:
    """One patient's rows, asked moment by moment."""

    def __init__(self, rows):
        self.rows = list(rows.sort_values("entry").itertuples())
        self.id, self.enters, self.ends = self.rows[0].id, self.rows[0].entry, self.rows[-1].time
        self.began = min((row.entry for row in self.rows if row.treated), default=np.inf)
        later = (row.entry for row in self.rows if row.entry > self.began and not row.treated)
        self.stopped = min(later, default=np.inf)

    def at(self, time):
        return next(row for row in self.rows if row.entry <= time < row.time)

    def can_start(self, time):
        return self.enters <= time < self.ends and time <= self.began and self.at(time).eligible

    def has_visit(self, time):
        if time == self.enters:
            return True
        before, now = self.at(time - 0.5), self.at(time)
        return (before.x, before.eligible) != (now.x, now.eligible)


def patients_of(rows):
    return [Patient(own) for _, own in rows.groupby("id")]


def plainly(rows, trial):
    patients, trials, times = patients_of(rows), [], range(rows["time"].max())
    for time in times if trial.is_sequential else ():
        for at_a_visit in (True, False):
            free = [p for p in patients if p.can_start(time) and p.has_visit(time) == at_a_visit]
            for p in free if any(p.began == time for p in free) else ():
                arm = int(p.began == time)
                departs = np.inf if trial.kind == "start" else p.stopped if arm else p.began
                trials.append((p.id, time, arm, departs, p.at(time).x))
    for p in () if trial.is_sequential else patients:
        if (first := next(filter(p.can_start, times), None)) is None:
            continue
        x = p.at(first).x
        if trial.grace:
            deadline = first + trial.grace
            trials.append((p.id, first, 0, p.began, x))
            trials.append((p.id, first, 1, np.inf if p.began <= deadline else deadline, x))
        elif first <= trial.landmark < p.ends:
            trials.append((p.id, trial.landmark, int(p.began <= trial.landmark), np.inf, x))
    return sorted(trials)


@pytest.mark.parametrize(
    "trial",
    [
        TargetTrial("sustained", period=1),
        TargetTrial("start", period=1),
        TargetTrial("grace", grace=2),
        TargetTrial(landmark=3),
    ],
    ids=lambda trial: trial.kind,
)
def test_the_expansion_equals_a_plain_one(trial):
    for seed in range(25):
        rows = random_rows(seed)
        expected = plainly(rows, trial)
        assert len(expected) > 10 and expanded(rows, trial) == expected


def test_between_periods_each_starter_enters_at_the_start_and_nobody_is_immortal():
    for seed in range(15):
        rows = random_rows(seed, per_unit=30)
        patients = {p.id: p for p in patients_of(rows)}
        trials = expanded(rows, TargetTrial(period=20))
        starters = {(p.id, p.began) for p in patients.values() if p.can_start(p.began)}
        assert {(who, time) for who, time, arm, *_ in trials if arm} == starters
        assert any(time % 20 for _, time, arm, *_ in trials if not arm)
        for who, time, arm, _, x in trials:
            patient = patients[who]
            assert patient.can_start(time) and x == patient.at(time).x
            assert arm == (time == patient.began)


def test_thinning_keeps_every_start_and_spreads_the_rest():
    from histories import cohort

    X, y, treatment, _ = cohort("feedback", 800, gap=lambda _: 0.1, start_chance=lambda _: 0.02)[1]
    histories, trial = read_histories(X, y, treatment)[0], TargetTrial()
    random = np.random.default_rng(0)
    everyone = expand(histories, untreated_time(histories, trial), trial, random)
    kept, share = thinned(everyone, random)
    assert kept.arm.sum() == everyone.arm.sum() and share < 0.3
    before, after = (np.bincount(e.patient[e.arm == 0], minlength=800) for e in (everyone, kept))
    assert after.sum() == round(share * before.sum()) and np.abs(after - share * before).max() < 2.5
