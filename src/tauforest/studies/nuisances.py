"""The nuisances of simulated data sets, which the paper's methods share."""

from collections.abc import Sequence

from tauforest.inputs.study import Study
from tauforest.learners.nuisances import cross_fit_outcome, cross_fit_propensity
from tauforest.learners.options import FitOptions
from tauforest.studies.batch import Arrays, outcome


def fit_nuisances(data: Arrays, families: Sequence[str], overlay: bool) -> Arrays:
    """One replicate's propensity, and under each family's name its eta0 and eta1."""
    options, nuisances = FitOptions(int(data["seed"]), stacked=False), {}
    for family in families:
        y, groups = outcome(data, family, overlay), data.get("groups")
        study = Study.build(data["x"], y, data["treatment"], family, groups=groups)
        eta_by_arm = cross_fit_outcome(study, options)
        nuisances[family] = eta_by_arm * study.outcome.y_scale
    if "propensity" in data:
        return nuisances | {"propensity": data["propensity"]}
    return nuisances | {"propensity": cross_fit_propensity(study, options)}
