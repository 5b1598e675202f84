"""The library and the command make the same study of a table, or both stop. All are made up."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tauforest import ModelForest
from tauforest.errors import InputError
from tauforest.inputs.covariates import GROUPS
from tauforest.inputs.study import Study
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
ROLES = ["drug", "mg", "y", "time", "event", "entry", "w", "unit"]
SEEDS = range(150)
STAND_IN = 1000  # for an outcome that is not observed


def patients(rng):
    """A row for each. Their hospitals may differ in whom they treat, or treat all alike."""
    n, n_units = rng.integers(150, 400), rng.choice([6, 15, 60])
    unit, age = rng.integers(n_units, size=n), rng.integers(30, 91, n)
    habit = rng.choice([0, 1.5, 99]) * rng.permutation(np.linspace(-1, 1, n_units))[unit]
    table = pd.DataFrame({"age": age, "bmi": rng.normal(26, 4, n).round(1)})
    table["sex"] = rng.choice(["female", "male"], n)
    table["patient_id"] = rng.permutation(n) + 1000
    table[rng.choice(["unit", "unit", "hospital", "v7", "ward_id"])] = unit + 1
    if rng.random() < 0.2:
        table["mg"] = np.abs(age + 15 * rng.normal(size=n)).round(1)
        table.loc[: rng.integers(3), "mg"] *= rng.choice([1, 10.3])
    else:
        table["drug"] = rng.binomial(rng.choice([1, 1, 2]), expit(habit + (age - 60) / 30))
    if rng.random() < 0.5:
        return table.assign(y=(age / 20 + rng.normal(size=n)).round(2))
    time, end = rng.exponential(500, n), rng.uniform(200, 900, n)
    cause = rng.integers(1, rng.choice([2, 3]), n)
    return table.assign(time=np.ceil(np.minimum(time, end)), event=cause * (time < end))


def repeated(table, rng):
    """Intervals of follow-up, visits, or the copies that matching with replacement makes."""
    kind = rng.choice(["once", "several", "several", "matched"])
    if kind == "once":
        return table
    if kind == "matched":
        return pd.concat([table, table.sample(80, random_state=rng)])
    if "y" in table:
        rows = pd.concat([table] * 3)
        return rows.assign(y=(rows["y"] + rng.normal(0, 0.3, len(rows))).round(3))
    rows = table.loc[table.index.repeat(np.ceil(table["time"] / 200).astype(int))]
    entry = 200 * rows.groupby(level=0).cumcount()
    is_last = entry + 200 >= rows["time"]
    event = rows["event"].where(is_last, rng.binomial(1, rng.choice([0, 0.2]), len(rows)))
    time, bmi = np.minimum(entry + 200, rows["time"]), rows["bmi"] + entry / 200
    return rows.assign(entry=entry, time=time, event=event, bmi=bmi)


def made_up(seed):
    rng = np.random.default_rng([seed, 7])
    table = patients(rng)
    if rng.random() < 0.3:
        table["w"] = rng.choice([0, 1, 2.5], len(table), p=[0.1, 0.6, 0.3])
    table = repeated(table, rng).sample(frac=1, random_state=rng, ignore_index=True)
    n, outcome = len(table), "y" if "y" in table else "time"
    extras = {
        "seen": (0.3, pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=n), "D")),
        "obs": (0.3, np.arange(n)),
        "nurse": (0.2, "N" + (table["patient_id"] % 9).astype(str)),
        "logged": (0.05, np.log(table[outcome] + 9)),
        "height": (0.05, np.where(rng.random(n) < 0.05, 999, rng.integers(150, 200, n))),
    }
    table = table.assign(**{k: x for k, (chance, x) in extras.items() if rng.random() < chance})
    if rng.random() < 0.3:
        table[outcome] = table[outcome].mask(table["patient_id"] % 11 == 0)
    return table.drop(columns="patient_id") if rng.random() < 0.3 else table


def described(X, cluster, **columns):
    """All that is fitted. Labels and clusters are numbered in the order in which they appear."""
    X = {k: pd.factorize(x)[0] if is_factor else x for k, (x, is_factor) in X.items()}
    return pd.DataFrame(X | columns).assign(cluster=pd.factorize(cluster)[0]).sort_index(axis=1)


def by_command(table):
    names = {"treatment": "drug", "dose": "mg", "outcome": "y", "weights": "w", "cluster": "unit"}
    names |= {role: role for role in ("time", "event", "entry")}
    roles = {role: name for role, name in names.items() if name in table}
    roles |= {"control": 0} if "drug" in table else {}
    roles |= {"competing": [2]} if 2 in set(table.get("event", [])) else {}
    family = "normal" if "y" in table else "cox"
    cohort = prepare(Settings(file="", family=family, **roles), table)
    used = cohort.population.used
    X = cohort.population.X.rename(columns={cohort.about.roles.get("cluster"): GROUPS})
    return described(
        {name: (x.to_numpy(), x.dtype == "category") for name, x in X.items()},
        used.get("cluster", used.index),
        row=used.index - 1,
        time=used["time"].fillna(STAND_IN).to_numpy() if "time" in used else 0,
        is_later=used["is_later"].to_numpy() if "is_later" in used else False,
    )


def by_library(table):
    y = table["y"] if "y" in table else table.filter(["time", "event", "entry"])
    observed = table["y" if "y" in table else "time"].notna().to_numpy()
    study = Study.read(
        table.drop(columns=ROLES, errors="ignore"),
        y.fillna(STAND_IN),
        table.get("drug"),
        observed,
        family="normal" if "y" in table else "cox",
        dose=table.get("mg"),
        control=0 if "drug" in table else None,
        cause=1 if 2 in set(table.get("event", [])) else None,
        sample_weight=table.get("w"),
        groups=table.get("unit"),
    )
    study.check_size()
    used = study.used
    return described(
        {v.name: (v.values[used], bool(v.levels)) for v in study.encoding.variables(study.x)},
        study.cluster[used],
        row=np.flatnonzero(used),
        time=study.outcome.values[used] if "time" in table else 0,
        is_later=False if study.is_later is None else study.is_later[used],
    )


def study_or_none(door, table):
    try:
        return door(table)
    except InputError:
        return None


@pytest.mark.parametrize("seed", SEEDS)
def test_both_doors_reach_the_same_rows_clusters_and_covariates(seed):
    command, library = (study_or_none(door, made_up(seed)) for door in (by_command, by_library))
    assert (command is None) == (library is None)
    if command is not None:
        pd.testing.assert_frame_equal(command, library, check_dtype=False)


def test_the_tables_reach_each_kind_of_decision():
    tables = [made_up(seed) for seed in SEEDS[:60]]
    pairs = [(table, study_or_none(by_library, table)) for table in tables]
    ran = [(table, study) for table, study in pairs if study is not None]
    assert 30 <= len(ran) < len(pairs)
    clustered = [(t, study) for t, study in ran if study["cluster"].duplicated().any()]
    assert {GROUPS in study for table, study in clustered if "unit" in table} == {False, True}
    assert {"patient_id" in t for t, _ in clustered if "unit" not in t} == {False, True}
    assert {study["is_later"].any() for table, study in ran if "entry" in table} == {False, True}


def test_intervals_without_an_outcome_are_left_out_of_a_fit():
    table = next(t for t in map(made_up, SEEDS) if {"entry", "patient_id", "drug"} <= set(t))
    y, observed = table[["time", "event", "entry"]].fillna(STAND_IN), table["patient_id"] % 11 > 0
    forest = ModelForest("cox", n_estimators=50).fit(
        table[["age", "patient_id"]],
        y.assign(event=y["event"] > 0),
        table["drug"] > 0,
        observed=observed,
    )
    assert np.isfinite(forest.average_effect().se)
