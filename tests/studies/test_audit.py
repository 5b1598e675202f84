"""The audit's cohorts have the stated truth, and its summary counts rightly."""

import numpy as np
import pandas as pd
import pytest
from constant import fit_constant

from tauforest.report.papers.repeated import audit_section
from tauforest.studies.audit.cohorts import COHORTS
from tauforest.studies.audit.runs import EFFECT, OUTCOMES, audit, summarise


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_each_outcome_has_the_effect_that_it_is_judged_against(outcome):
    random, kind = np.random.default_rng(0), OUTCOMES[outcome]
    w = np.arange(40_000) % 2
    y = kind.draw(EFFECT * (w - 0.5), COHORTS["guideline"].draw(random), random)
    effect = fit_constant(y, w, family=kind.family, link=kind.link).effect
    assert effect.estimate == pytest.approx(EFFECT, abs=3 * effect.se)


def test_a_run_reaches_the_report():
    row = audit("hospitals_6", "normal", run=0, seed=1, trees=20)
    assert row == audit("hospitals_6", "normal", run=0, seed=1, trees=20)
    assert row["covered"] == (abs(row["error"]) <= row["width"] / 2)
    changes = [
        {"error": 0.1, "covered": 1.0, "heterogeneity_p": 0.01},
        {"error": 0.3, "covered": 0.0, "heterogeneity_p": 0.95},
        {"error": np.nan, "covered": np.nan, "heterogeneity_p": np.nan},
        {"error": -0.1, "covered": 1.0, "heterogeneity_p": 0.02},
    ]
    summary = summarise(pd.DataFrame([row | change for change in changes])).reset_index()
    found = summary.iloc[0][["bias", "coverage", "no_interval", "rejects", "above_0.9", "no_test"]]
    assert found.tolist() == pytest.approx([0.1, 2 / 3, 0.25, 0.5, 0.25, 0.25])
    assert ">67%<" in audit_section(summary).html
