"""The stack's candidates, in the order of fitting. Model files know them by these names."""

from tauforest.learners.candidates.additive import AdditiveEffect
from tauforest.learners.candidates.candidate import Candidate
from tauforest.learners.candidates.forests import ResidualForest, StepForest

CANDIDATES: dict[str, type[Candidate]] = {
    "additive": AdditiveEffect,
    "forest": StepForest,
    "residual_forest": ResidualForest,
}
