"""A whole family in one file: positive outcomes under the gamma deviance, with a log link."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np

from tauforest import checks
from tauforest.core.jit import entry
from tauforest.core.layout import CURVATURE, DESIGN, LIKELIHOOD, OFFSET, OUTCOME, SCORE, WEIGHT
from tauforest.families.glm import GeneralisedLinear


@entry(LIKELIHOOD, allocates=False)
def gamma(block, m, constants, theta, gradient, hessian):
    loss = 0.0
    gradient[:] = 0.0
    hessian[:] = 0.0
    for i in range(m):
        weight, contrast = block[WEIGHT, i], block[DESIGN, i]
        eta = block[OFFSET, i] + theta[0] + theta[1] * contrast
        ratio = block[OUTCOME, i] * math.exp(-eta)
        block[SCORE, i], block[CURVATURE, i] = weight * (ratio - 1), weight * ratio
        loss += weight * (ratio + eta)
        gradient[0] -= block[SCORE, i]
        gradient[1] -= block[SCORE, i] * contrast
        hessian[0, 0] += block[CURVATURE, i]
        hessian[1, 0] += block[CURVATURE, i] * contrast
        hessian[1, 1] += block[CURVATURE, i] * contrast**2
    return loss


class Gamma(GeneralisedLinear):
    name = "gamma"
    suits = "positive measurements"
    links = ("log",)
    kernels: ClassVar = {"gamma": gamma}
    has_free_variance = True
    has_exact_variance = False
    has_arm_information = False

    def read(self, y, n, exposure, ties):
        values = checks.numbers(y, "y", n)
        checks.refuse(values <= 0, "y is not positive")
        return replace(self.laid_out(0, values, np.zeros(values.size)), kernel="gamma")
