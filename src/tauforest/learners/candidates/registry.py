"""The stack's candidates. Model files know them by these names."""

from tauforest.learners.candidates.additive import AdditiveEffect
from tauforest.learners.candidates.branches import BranchesEffect
from tauforest.learners.candidates.candidate import Candidate
from tauforest.learners.candidates.forests import StepForest

CANDIDATES: dict[str, type[Candidate]] = {
    "branches": BranchesEffect,
    "additive": AdditiveEffect,
    "forest": StepForest,
}
