"""What Python answers without R. The R tests must get the same from their formulas.

It writes a made-up cohort, and a table for each answer, into the current folder.
"""

import warnings

import numpy as np
import pandas as pd

import tauforest
from tauforest import ModelForest, TargetTrial

warnings.simplefilter("ignore", tauforest.DataWarning)


def write(name, table):
    pd.DataFrame(table).to_csv(f"python-{name}.csv", index=False)


def rotterdam():
    table = pd.read_csv("rotterdam.csv").query("nodes > 0")
    X = table[["year", "age", "meno", "size", "grade", "nodes", "pgr", "er", "chemo"]]
    y = pd.DataFrame({"time": table.dtime, "event": table.death})
    forest = ModelForest("cox").fit(X, y, table.hormon)
    write("rotterdam", forest.estimates(1826))
    lower, upper = forest.predict_interval(X)
    taus = {"estimate": forest.predict(X), "lower": upper, "upper": lower}
    write("ratios", np.exp(-pd.DataFrame(taus)))
    write("left-out", {"estimate": np.exp(-forest.oob_effect_)})
    write("differences", forest.predict_difference(X, 1826))
    write("summary", forest.summary(1826))
    write("balance", forest.balance())
    write("by-size", forest.absolute_effects(1826, by="size"))
    options = dict(time="dtime", event="death", where=["nodes > 0"], exclude=["rtime", "recur"])
    options |= dict(treatment="hormon", family="cox", horizon=1826, cores=1, quiet=True)
    write("analysis", tauforest.analyze("rotterdam.csv", "python", **options).estimates)


def cohort(n=500):
    random = np.random.default_rng(0)
    d = pd.DataFrame({"age": random.normal(60, 10, n).round(1)})
    d["sex"] = random.choice(["männlich", "weiblich", None], n, p=[0.45, 0.45, 0.1])
    d["stage"] = random.choice(["low", "medium", "high"], n)
    d["smoker"] = random.choice([1, 0, np.nan], n, p=[0.3, 0.6, 0.1])
    d["drug"] = (random.random(n) < np.where(d.age > 60, 0.6, 0.4)).astype(int)
    d["arm"] = np.where(d.drug, random.choice(["High", "Low"], n), "Placebo")
    d["mg"] = random.uniform(0, 10, n).round(1)
    eta = (d.age - 60) / 20 + (d.stage == "high") + d.drug
    d["score"] = (eta + random.normal(size=n)).round(2)
    d["cured"] = (eta + random.logistic(size=n) > 1).astype(int)
    d["grade"] = pd.cut(d.score, [-np.inf, 0, 1.5, np.inf], labels=["poor", "fair", "good"])
    d["years"] = random.uniform(1, 3, n).round(2)
    d["visits"] = random.poisson(d.years * np.exp(eta / 3))
    time, end = random.exponential(100 * np.exp(eta / 2)), random.uniform(50, 400, n)
    d["days"], d["died"] = np.ceil(np.minimum(time, end)) + 2, (time < end).astype(int)
    d["status"] = np.where(d.died, random.choice(["relapse", "death"], n), "censored")
    d["entry"] = (d.days * random.uniform(0, 0.3, n)).round(1)
    d["lower"] = np.where(d.days < 30, np.nan, d.days // 30 * 30)
    d["upper"] = np.where(d.died | d.lower.isna(), d.lower.fillna(0) + 30, np.nan)
    d["wait"] = random.exponential(150, n).round().clip(1)
    d["wait"] = d.wait.where(d.wait < d.days)
    d["weight"], d["clinic"] = random.uniform(1, 3, n).round(2), random.integers(1, 21, n)
    d.to_csv("cohort.csv", index=False)
    return d


def designs(d):
    stage = pd.Categorical(d.stage, ["low", "medium", "high"], ordered=True)
    X = d[["age", "sex", "stage", "smoker"]].assign(stage=stage)
    times = pd.DataFrame({"time": d.days, "event": d.died})
    fits = {
        "normal": ("normal", d.score, {}),
        "binomial": ("binomial", d.cured, {}),
        "ordinal": ("ordinal", d.grade, {}),
        "poisson": ("poisson", d.visits, dict(exposure=d.years)),
        "cox": ("cox", times, {}),
        "entry": ("cox", times.assign(entry=d.entry), {}),
        "causes": ("cox", times.assign(event=d.status), dict(cause="relapse")),
        "interval": ("weibull", d[["lower", "upper"]], {}),
        "left": (
            "weibull",
            pd.DataFrame({"lower": d.days.where(d.died == 1), "upper": d.days}),
            {},
        ),
        "arms": ("normal", d.score, dict(treatment=d.arm, control="Placebo")),
        "dose": ("normal", d.score, dict(treatment=None, dose=d.mg)),
        "survey": ("normal", d.score, dict(sample_weight=d.weight, groups=d.clinic)),
        "protocol": ("normal", d.score, dict(strata=d.clinic, modifiers=["age"])),
        "gaps": ("normal", d.score, dict(observed=d.index >= 40)),
        "trial": (
            "cox",
            times.assign(treatment_time=d.wait),
            dict(treatment=None, trial=TargetTrial(horizon=90)),
        ),
    }
    for name, (family, y, more) in fits.items():
        forest = ModelForest(family, n_estimators=50).fit(X, y, **{"treatment": d.drug} | more)
        write(name, forest.estimates())


rotterdam()
designs(cohort())
