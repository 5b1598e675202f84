"""Made-up tables in which treatment starts during follow-up."""

from dataclasses import replace

import numpy as np

from tauforest.studies.time_zero.designs import DESIGNS
from tauforest.studies.time_zero.simulate import draw

INTERVALS = {"id": "id", "entry": "entry", "time": "time", "event": "event", "family": "cox"}
INTERVALS |= {"treatment": "drug", "trees": 50}
STARTS = {"time": "time", "event": "event", "treatment_time": "began", "family": "cox", "trees": 50}


def cohort(name, n, seed=0, **changes):
    """The design, and a cohort of it."""
    design = replace(DESIGNS[name], n=n, **changes)
    return design, draw(design, np.random.default_rng(seed))


def table(name, n, seed=0, **changes):
    """As a registry would hold it. Times are in years."""
    X, y, treatment, _ = cohort(name, n, seed, **changes)[1]
    frame = X[["age", "sex", "marker"]].join(y).rename(columns={"treatment_time": "began"})
    return frame if treatment is None else frame.assign(drug=treatment.astype(int))
