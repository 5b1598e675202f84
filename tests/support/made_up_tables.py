"""Made-up tables with known effects, for the tests of tables, analyses and the command line."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tauforest import analyze
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings

SURVIVAL = {"family": "cox", "outcome": None, "time": "days", "event": "died"}
COMPETING = SURVIVAL | {"event": "status", "event_value": "relapse", "competing": ["death"]}
COVARIATES = ["age", "bmi", "sex"]
USUAL = {"treatment": "drug", "family": "normal", "outcome": "score", "covariates": COVARIATES}


def registry(n=120, seed=0):
    """Older patients are treated more often and fare worse. In every outcome tau is 1."""
    rng = np.random.default_rng(seed)
    age = rng.integers(30, 91, n)
    drug = rng.binomial(1, expit((age - 60) / 20))
    eta = drug - (age - 60) / 20
    time, end = 300 * rng.exponential(np.exp(eta)), rng.uniform(200, 2000, n)
    years = rng.uniform(0.5, 4, n).round(2)
    grade = np.digitize(eta + rng.logistic(size=n), [-0.5, 1.5])
    return pd.DataFrame(
        {
            "age": age,
            "bmi": rng.normal(26, 4, n).round(1),
            "sex": rng.choice(["female", "male"], n),
            "drug": drug,
            "score": (eta + rng.normal(size=n)).round(2),
            "cured": rng.binomial(1, expit(eta)),
            "grade": np.array(["low", "medium", "high"])[grade],
            "visits": rng.poisson(years * np.exp(eta)),
            "years": years,
            "days": np.ceil(np.minimum(time, end)),
            "died": (time <= end).astype(int),
        }
    )


def three_arms(n=600, seed=0):
    """Older patients get "surgery" more often and fare worse. In every outcome, tau against "usual
    care" is 0.5 for "tablets"; for "surgery" it is 2 in women, and -1 in men."""
    rng = np.random.default_rng([seed, 1])  # not the covariates' own numbers
    table = registry(n, seed)[COVARIATES]
    age = (table["age"].to_numpy() - 60) / 20
    arm = np.argmax(np.outer(age, [0, -0.4, 0.6]) + rng.gumbel(size=(n, 3)), axis=1)
    tau = np.choose(arm, [0, 0.5, np.where(table["sex"] == "female", 2, -1)])
    drug = np.array(["usual care", "tablets", "surgery"])[arm]
    return table.assign(drug=drug, **_outcomes(tau - age, rng))


def dosed(n=600, seed=0, response=lambda mg: mg / 50):
    """Older patients get more and fare worse. By default, tau is 0.02 per mg in every outcome."""
    rng = np.random.default_rng([seed, 1])  # not the covariates' own numbers
    table = registry(n, seed)[COVARIATES]
    age = (table["age"].to_numpy() - 60) / 20
    mg = np.abs(50 + 12 * age + 18 * rng.normal(size=n)).round(1)
    return table.assign(mg=mg, **_outcomes(response(mg) - 1 - age, rng))


def _outcomes(eta, rng):
    time, end = 300 * rng.exponential(np.exp(eta)), rng.uniform(200, 2000, eta.size)
    return {
        "score": (eta + rng.normal(size=eta.size)).round(2),
        "cured": rng.binomial(1, expit(eta)),
        "grade": np.digitize(eta + rng.logistic(size=eta.size), [-1, 0, 1.5]),
        "days": np.ceil(np.minimum(time, end)),
        "died": (time <= end).astype(int),
    }


def handwriting(n=400, seed=0):
    """Laid out like the PRO-ACT table that docs/applications.md describes."""
    rng = np.random.default_rng(seed)
    start, age = rng.choice(5, n, p=[0.05, 0.07, 0.13, 0.45, 0.3]), rng.normal(56, 11, n).round()
    treated = rng.random(n) < expit(0.7 - (age - 56) / 15)
    latent = 1.8 * start - (age - 56) / 20 + 0.3 * treated + rng.logistic(size=n)
    return pd.DataFrame(
        {
            "subject_id": rng.choice(10**6, n, replace=False),
            "Riluzole": np.where(treated, "Yes", "No"),
            "handwriting_0": start,
            "handwriting_6": np.digitize(latent, [1.5, 2.8, 4.2, 7.2]),
            "age": age,
            "sex": rng.choice(["Female", "Male"], n),
            "height": np.where(rng.random(n) < 0.2, np.nan, rng.normal(170, 10, n).round()),
            "uric_acid": np.where(rng.random(n) < 0.7, np.nan, rng.normal(300, 60, n).round()),
        }
    )


def imputed(table, columns=("age",), m=3, original=True):
    """As mice's long format. Every third patient lacks `columns`, and gets another's values."""
    columns, gaps = list(columns), table.index % 3 == 0
    parts = [table.assign(**{name: table[name].mask(gaps) for name in columns})]
    for k in range(m):
        filled = table.copy()
        filled.loc[gaps, columns] = table[~gaps].sample(gaps.sum(), random_state=k)[columns].values
        parts.append(filled)
    stack = [part.assign(**{".imp": k, ".id": table.index + 1}) for k, part in enumerate(parts)]
    return pd.concat(stack[0 if original else 1 :], ignore_index=True)


def settings_for(file, **changes):
    return Settings(file=str(file), **USUAL | changes)


def analysed(table, out, **changes):
    """`tauforest.analyze` with few trees."""
    return analyze(table, out, cores=1, quiet=True, **USUAL | {"trees": 50} | changes)


def cohort_of(frame, folder, **changes):
    """`frame` as a CSV file, read and checked."""
    frame.to_csv(folder / "table.csv", index=False)
    return prepare(settings_for(folder / "table.csv", **changes))


def hospitals(n=1200, n_hospitals=40, seed=0):
    """Hospitals that treat more often have better outcomes. The treatment does nothing."""
    rng = np.random.default_rng(seed)
    unit, habit = rng.integers(n_hospitals, size=n), rng.normal(size=n_hospitals)
    return registry(n, seed)[COVARIATES].assign(
        unit=unit + 1,
        drug=rng.binomial(1, expit(habit[unit])),
        score=(habit[unit] + rng.normal(size=n)).round(2),
    )


def visits(n=150, seed=0):
    """Four rows for each patient, in any order, with the same covariates and a like outcome."""
    rng = np.random.default_rng(seed)
    patients = registry(n, seed)[[*COVARIATES, "drug", "score"]].rename_axis("patient_id")
    rows = pd.concat([patients.assign(visit=k) for k in range(4)]).reset_index()
    rows["score"] += rng.normal(0, 0.2, len(rows)).round(3)
    return rows.sample(frac=1, random_state=seed, ignore_index=True)


def two_causes(n=600, seed=0, on_relapse=0.0, on_death=0.0):
    """Relapse, or death before it, with each patient's true incidences of relapse at 365 days.

    `on_relapse` and `on_death` are the drug's log hazard ratios: numbers, or functions of age.
    """
    frame, rng = registry(n, seed)[[*COVARIATES, "drug"]], np.random.default_rng(seed + 100)

    def rates(drug):
        logs = [on(frame["age"]) if callable(on) else on for on in (on_relapse, on_death)]
        baselines = (frame["bmi"] - 26) / 10, (frame["age"] - 60) / 40
        return [np.exp(base + drug * log) / 700 for base, log in zip(baselines, logs, strict=True)]

    def incidence(relapse, death):
        return relapse / (relapse + death) * (1 - np.exp(-365 * (relapse + death)))

    times = [rng.uniform(200, 2000, n), *(rng.exponential(1 / r) for r in rates(frame["drug"]))]
    status = np.array(["well", "relapse", "death"])[np.argmin(times, axis=0)]
    frame = frame.assign(days=np.ceil(np.min(times, axis=0)), status=status)
    return frame, pd.DataFrame({"control": incidence(*rates(0)), "treated": incidence(*rates(1))})
