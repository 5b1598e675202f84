"""The nuisances of simulated data sets."""

from collections.abc import Sequence

from tauforest.nuisance import fit_arms, fit_propensity
from tauforest.studies.batch import Arrays, outcome


def fit_nuisances(data: Arrays, families: Sequence[str], overlay: bool) -> Arrays:
    """One replicate's propensity, and under each family's name its eta0 and eta1."""
    x, treatment = data["x"], data["treatment"]
    groups, seed = data.get("groups"), int(data["seed"])
    nuisances = {
        family: fit_arms(
            x,
            outcome(data, family, overlay),
            treatment,
            family=family,
            groups=groups,
            random_state=seed,
        )
        for family in families
    }
    if "propensity" in data:
        return nuisances | {"propensity": data["propensity"]}
    return nuisances | {
        "propensity": fit_propensity(x, treatment, groups=groups, random_state=seed)
    }
