import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from tauforest.families.base_model import BaseModel
from tauforest.families.joint import fit_jointly
from tauforest.families.registry import read_outcome


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
def test_several_columns_get_statsmodels_coefficients(family, seed):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(400, 4)) @ (np.eye(4) + 0.5) * [1, 0.1, 1, 5]
    offset = random.normal(0, 0.5, 400)
    eta = offset + columns @ [0.4, 2, -0.3, 0]
    if family == "cox":
        time = random.exponential(np.exp(eta))
        y = pd.DataFrame({"time": time.clip(max=2), "event": time < 2})
        expected = -sm.PHReg(y.time, columns, y.event, offset=-offset).fit().params
    else:
        y = random.poisson(np.exp(eta)) if family == "poisson" else 1 * (random.logistic(eta) > 0)
        model = getattr(sm.families, family.title())()
        expected = sm.GLM(y, sm.add_constant(columns), model, offset=offset).fit().params[1:]
    found, _ = fit_jointly(BaseModel(read_outcome(y, family), np.ones(400)), offset, columns)
    assert found == pytest.approx(expected, abs=1e-3)
