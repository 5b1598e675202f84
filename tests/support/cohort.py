"""The made-up cohort with R's answers, and one case per family, link and kind of censoring."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from tauforest.families.registry import FAMILIES, read_outcome

FOLDER = Path(__file__).parents[1] / "reference"
COHORT = pd.read_csv(FOLDER / "cohort.csv")
FITS = json.loads((FOLDER / "fits.json").read_text())
TREES = json.loads((FOLDER / "trees.json").read_text())
X = COHORT[["x1", "x2", "x3", "x4", "x5", "site"]]

_survival = COHORT[["time", "event"]]
_tied = _survival.assign(time=COHORT.time_tied)
_entry = _survival.assign(entry=COHORT.entry)
_interval = COHORT[["lower", "upper"]]
_truncated = _entry.assign(cutoff=np.where(COHORT.x2 > 0, COHORT.time + 1, np.inf))

#: name -> arguments of `read_outcome`. The names in `FITS` are among them.
CASES = {
    "normal": dict(y=COHORT.y_normal, family="normal"),
    "normal_log": dict(y=COHORT.y_positive, family="normal", link="log"),
    "binomial_logit": dict(y=COHORT.y_binary, family="binomial"),
    "binomial_probit": dict(y=COHORT.y_binary, family="binomial", link="probit"),
    "poisson": dict(y=COHORT.y_count, family="poisson"),
    "cox": dict(y=_survival, family="cox"),
    "cox_efron": dict(y=_tied, family="cox"),
    "cox_breslow": dict(y=_tied, family="cox", ties="breslow"),
    "cox_entry": dict(y=_entry, family="cox"),
    "cox_entry_tied": dict(y=_tied.assign(entry=(COHORT.entry * 10 // 1) / 10), family="cox"),
    "weibull": dict(y=_survival, family="weibull"),
    "weibull_entry": dict(y=_entry, family="weibull"),
    "weibull_interval": dict(y=_interval, family="weibull"),
    "weibull_truncated": dict(y=_truncated, family="weibull"),
}
for link in FAMILIES["ordinal"].links:
    CASES[f"ordinal_{link.replace('logit', 'logistic')}"] = dict(
        y=COHORT.y_ordinal, family="ordinal", link=link
    )
    for name, y in {
        "bernstein": COHORT.y_normal,
        "count": COHORT.y_count,
        "interval": _interval,
        "truncated": _truncated,
    }.items():
        CASES[f"{name}_{link}"] = dict(y=y, family="transformation", link=link)


def outcome_of(name):
    return read_outcome(**CASES[name])
