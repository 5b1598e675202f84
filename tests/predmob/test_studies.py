"""The scenarios, the studies, the verdicts and the report's section."""

import io
import re
from zlib import crc32

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from tauforest import PredMOB
from tauforest.report.papers.predmob_section import figures, gather, section
from tauforest.studies.markers import claims, gbsg2
from tauforest.studies.markers.results import largest_mean
from tauforest.studies.markers.scenarios import IDENTIFICATION, Scenario
from tauforest.studies.markers.simulate import accuracy, identification
from tauforest.studies.markers.verdicts import Check, judge, verdict


def test_a_large_draw_has_the_papers_coefficients():
    large = Scenario(**vars(IDENTIFICATION["G.2"]) | {"n": 100_000})
    X, y, treated = large.draw(np.random.default_rng(0))
    odds = np.exp(sm.Logit(treated, sm.add_constant(X)).fit(disp=0).params[1:])
    assert odds == pytest.approx([1.25, 1.5, 1.75, 1.25, 1.5, 1.75, 2, 1, 1, 1], rel=0.06)
    fit = sm.OLS(y, np.c_[treated, X, X[:, 9] * treated]).fit()
    expected = [0.5, 0, 0, 0, 0.2, 0.3, 0.4, 0.5, 0.4, 0.2, 0.3, -1]
    assert fit.params == pytest.approx(expected, abs=0.02)
    summary = fit.scale, treated.mean(), np.corrcoef(X[:, 6], X[:, 9])[0, 1]
    assert summary == pytest.approx((0.25, 0.5, -0.7), abs=0.01)


def test_a_run_does_not_depend_on_what_else_is_run():
    together = identification([0, 1], 5, 1, ["A", "C.1"], ["iptw", "full_matching"])
    alone = identification([1], 5, 1, ["C.1"], ["full_matching"])
    pd.testing.assert_frame_equal(together.tail(10).reset_index(drop=True), alone)


def test_adjustment_removes_the_bias_of_table_2():
    arms = ["none", "doubly_robust", "iptw", "exact_matching"]
    bias = accuracy(range(8), 20, 1, arms=arms).pivot_table("bias", "scenario", "arm")
    assert np.sign(bias["none"].drop("6")).tolist() == [1, 1, -1, -1, -1, 1, 1]
    assert bias.drop(columns="none").abs().max().max() < 0.045  # four standard errors


@pytest.mark.parametrize("adjustment", ["none", "iptw", "full_matching"])
def test_a_centred_arm_is_the_forest_of_the_centred_outcome(adjustment):
    rng = np.random.default_rng([1, crc32(b"D.2"), 0])
    X, y, treated = IDENTIFICATION["D.2"].draw(rng)
    settings = {"case_weights": True, "marker_test": False, "random_state": rng.integers(2**31)}
    forest = PredMOB("normal", adjustment, 10, **settings).fit(X, y - y.mean(), treated)
    table = identification([0], 10, 1, ["D.2"], [f"{adjustment}_centred"])
    assert list(table["permutation"]) == pytest.approx(list(forest.importance_["permutation"]))


def test_root_share_counts_first_splits():
    table = identification([0], 20, 1, ["C.1"], ["covariate"]).set_index("variable")
    assert table.loc["X10", "minimal_depth"] == 0
    assert list(table["root_share"]) == [0] * 9 + [1]


def test_largest_mean_allows_for_noise_but_not_for_bias():
    runs = np.random.default_rng(0).normal(size=(100, 16))
    assert largest_mean(runs) == 0
    assert largest_mean(runs - np.eye(16)[3]) == pytest.approx(0.7, abs=0.25)


@pytest.fixture(scope="module")
def tables(trial):
    """A tiny run, passed through CSV as in the workflow."""
    made = gbsg2.analyse(trial, runs=1, trees=60, seed=1)._asdict()
    made |= {study.__name__: study(range(2), 8, 1) for study in (identification, accuracy)}
    texts = {name: io.StringIO(table.to_csv(index=False)) for name, table in made.items()}
    return {name: pd.read_csv(text, dtype={"scenario": str}) for name, text in texts.items()}


def test_each_reading_is_judged_on_its_own_arm(tables):
    results = gather(tables)
    for arm, value in (("iptw_case", 10.0), ("iptw_centred", 100.0), ("iptw", 1.0)):
        results.values["A", arm, "permutation"] = np.full((2, 10), value)
    checks = lambda r: (Check("", r.mean("A", "iptw", "X1"), limit) for limit in (5, 50))  # noqa: E731
    row = judge([checks], results).iloc[0]
    assert (row.value, row.verdict) == (10, "Partly")
    assert (row.centred_value, row.centred_verdict) == (100, "Reproduced")
    assert (row.sampling_value, row.sampling_verdict) == (1, "Not reproduced")


def test_a_verdict_follows_the_results(tables):
    assert verdict(claims.unadjusted_negative, gather(tables)) == "Not reproduced"
    mirrored = tables["identification"].eval("permutation = -permutation")
    results = gather(tables | {"identification": mirrored})
    assert verdict(claims.unadjusted_negative, results) == "Reproduced"


def test_section_shows_every_claim_and_figure(tables, tmp_path):
    names = [name for name, _ in figures(tables)]
    for name in names:
        (tmp_path / f"{name}.png").write_text(name)
    judged = judge(claims.CLAIMS, gather(tables))
    html = section(tables, judged, tmp_path).html
    assert len(set(re.findall('base64,([^"]+)', html))) == len(names) == 14
    assert html.count('scope="rowgroup"') == judged["number"].nunique() == 32
    assert re.search(r"686 women, 458 were free of relapse at two years and 165", html)
