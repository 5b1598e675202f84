"""predMOB: a forest that screens for predictive biomarkers, with adjustment for confounding."""

from tauforest.predmob.estimator import PredMOB

__all__ = ["PredMOB"]
