"""Made-up, confounded cohorts with a known effect, for every family and kind of censoring."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tauforest.families.links import LINKS
from tauforest.families.registry import FAMILIES

KINDS = [
    *[
        (family, link, "")
        for family in ("normal", "binomial", "poisson", "ordinal")
        for link in FAMILIES[family].links
    ],
    *[("transformation", link, "") for link in FAMILIES["transformation"].links],
    ("transformation", "logit", "count"),
    *[("cox", "cloglog", form) for form in ("right", "entry")],
    *[
        (family, link, form)
        for family, link in (("weibull", "cloglog"), ("transformation", "probit"))
        for form in ("right", "left", "interval", "entry", "cutoff")
    ],
]


def cohort(family, link=None, form="right", n=2000, tau=lambda x: 0.5, seed=0, confounding=1.0):
    """X, y, the treatment and the true tau. Those with a worse prognosis are treated more often."""
    random, link = np.random.default_rng(seed), link or FAMILIES[family].links[0]
    x = random.normal(size=(n, 5))
    risk = x[:, :4].sum(axis=1) / 2
    w = 1 * (random.random(n) < expit(confounding * risk))
    truth = tau(x) * np.ones(n)
    eta, quantile, inverse = -0.7 * risk + truth * w, LINKS[link].forward, LINKS[link].inverse
    kept = np.ones(n, bool)
    if family == "normal":
        y = inverse(eta) + random.normal(size=n)
    elif family == "binomial":
        y = 1 * (random.random(n) < inverse(eta))
    elif family == "poisson":  # overdispersed
        y = random.poisson(np.exp(eta) * random.gamma(3, 1 / 3, n))
    else:
        latent = eta + quantile(random.random(n))
        time, other = np.exp(latent / 2), np.exp(random.normal(size=n) / 2)
        if family == "ordinal":
            y = np.searchsorted([-1, -0.3, 0.3, 1], latent)
        elif form == "":
            y = latent + latent**3 / 20
        elif form == "count":
            y = np.floor(3 * time)
        elif form == "left":
            y = pd.DataFrame(
                {"lower": np.where(time < other / 2, 0, time), "upper": np.maximum(time, other / 2)}
            )
        elif form == "interval":
            y = pd.DataFrame({"lower": time // 0.4 * 0.4, "upper": (time // 0.4 + 1) * 0.4})
        elif form == "cutoff":
            y, kept = (
                pd.DataFrame({"time": time, "event": 1, "cutoff": 3 * other}),
                time < 3 * other,
            )
        else:
            y = pd.DataFrame({"time": np.minimum(time, 1.5 * other), "event": time < 1.5 * other})
            if form == "entry":
                y["entry"] = 0.6 * random.random(n) * (random.random(n) < 0.7)
                kept = (y.entry < y.time).to_numpy()
    return x[kept], y[kept], w[kept], truth[kept]
