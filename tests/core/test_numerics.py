"""The core's own exp, log and chi-squared tail, against numpy and scipy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from probes import exp_and_log, log_tail
from scipy import stats


def test_exp_and_log():
    random = np.random.default_rng(0)
    x = np.concatenate([random.uniform(-300, 300, 4000), random.normal(size=4000)])
    result = exp_and_log(np.array([x, np.exp(2 * x)]))
    assert result[0] == pytest.approx(np.exp(x), rel=1e-13, abs=0)
    assert result[1] == pytest.approx(2 * x, rel=1e-14, abs=1e-15)


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 1200), st.integers(1, 3000))
def test_chi_squared_tail(statistic, df):
    assert log_tail(statistic, df) == pytest.approx(stats.chi2.logsf(statistic, df), abs=1e-7)


@pytest.mark.parametrize("df", [1, 2, 7, 400])
def test_tails_stay_ordered_where_p_underflows(df):
    values = [log_tail(statistic, df) for statistic in np.geomspace(900, 1e7, 200)]
    assert np.isfinite(values).all() and (np.diff(values) < 0).all()
