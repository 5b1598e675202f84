"""A patient's predicted outcome under each arm."""

import pandas as pd

from tauforest.checks import Floats
from tauforest.inputs.sample import Sample
from tauforest.learners.additive import AdditiveFitter
from tauforest.learners.stack import Stack
from tauforest.threads import one_blas_thread


def predicted_outcomes(
    sample: Sample, stack: Stack, x: Floats, tau: Floats, times: Floats | None, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`Distribution.table` without and with treatment, for encoded rows `x` with effects `tau`.

    The prognosis is an additive model, fitted with the training rows' effects as known.
    """
    share = sample.share_treated
    known = stack.held_out * sample.treatment.centred(share)
    with one_blas_thread():
        prognosis = AdditiveFitter.prepare(sample, known, 1.0).fit(sample.used, seed)
    eta = known + prognosis.predict(sample.x)[:, 0]
    model = sample.outcome.family.distribution(sample.outcome, sample.weight, eta)
    middle = prognosis.predict(x)[:, 0]
    control, treated = (model.table(middle + tau * (arm - share), times) for arm in (0, 1))
    return control, treated
