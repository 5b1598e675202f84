"""How the outcome's noise varies between patients.

A model that took the noise to be even would read the scatter of the noisiest patients as effects.
"""

import numpy as np
from numpy.typing import NDArray

from tauforest.checks import Floats
from tauforest.learners.priors import PRIORS


def relative_precision(residual: Floats, features: NDArray[np.floating]) -> Floats:
    """(n,): 1 over each row's variance, up to a factor. `features` is (k, n).

    The residuals' sizes are regressed on one feature after another, as in Glejser (1969), for as
    long as one has a clearer tie to them than chance would give the best of all.
    """
    size = np.abs(residual)
    size = np.minimum(size / (size.mean() + 1e-300), PRIORS.longest_residual)
    left = (size - size.mean()).astype(features.dtype)
    lengths = features.std(axis=1) * np.sqrt(size.size) + 1e-6
    log_sd, least_z = np.zeros(size.size), np.sqrt(2 * np.log(len(features))) + 1
    for _ in range(PRIORS.most_noise_features):
        ties = features @ left / lengths
        best = np.abs(ties).argmax()
        if abs(ties[best]) <= least_z * left.std():
            break
        part = (features[best] - features[best].mean()) * ties[best] / lengths[best]
        left, log_sd = left - part, log_sd + part / size.mean()
    return np.exp(-2 * log_sd).clip(PRIORS.most_noise_ratio**-2, PRIORS.most_noise_ratio**2)
