"""The scenarios, the studies, the verdicts and the report's section."""

import io
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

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


def test_double_weighting_hides_a_marker_that_correct_weighting_finds():
    table = identification(range(5), 50, 1, ["D.2"], ["iptw", "iptw_double"])
    leader = table.pivot_table("minimal_depth", "variable", "arm").idxmin()
    assert leader["iptw"] == "X3" != leader["iptw_double"]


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


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ([0, 0], "Reproduced"),
        ([0, 50], "Only with double weighting"),
        ([0, 500], "Partly"),
        ([50, 500], "Not reproduced; partly with double weighting"),
        ([500, 500], "Not reproduced"),
    ],
)
def test_verdicts(tables, limits, expected):
    results = gather(tables)
    results.values["A", "iptw", "permutation"] = np.full((2, 10), 10.0)
    results.values["A", "iptw_double", "permutation"] = np.full((2, 10), 100.0)
    checks = lambda r: (Check("", r.mean("A", "iptw", "X1"), limit) for limit in limits)  # noqa: E731
    assert verdict(checks, results) == expected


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
