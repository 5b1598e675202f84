"""How the models of the nuisances, and the sum of branches, are to be fitted."""

from typing import NamedTuple

#: The least `effort`, which runs one Markov chain.
ONE_CHAIN = 0.0


class FitOptions(NamedTuple):
    """One value that is handed down from an estimator to its models."""

    seed: int
    n_threads: int = 1
    effort: float = 1.0  # a factor on the number of Markov chains, which is at least 1
    stacked: bool = True  # or are nuisances boosted in one split, as for the paper's methods?
