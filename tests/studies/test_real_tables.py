"""The audit of every number: its truths, that it sees a fault, and a seeded slice of it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tauforest.estimates.table import Estimates
from tauforest.inference.measures import Measure
from tauforest.report.papers.repeated import real_tables_section
from tauforest.studies.real_tables import runs
from tauforest.studies.real_tables.analysing import analyse
from tauforest.studies.real_tables.judging import judge
from tauforest.studies.real_tables.outcomes import Law
from tauforest.studies.real_tables.problems import CHANCES, Design, draw_problem
from tauforest.studies.real_tables.tables import catalogue
from tauforest.studies.real_tables.truth import Truth
from tauforest.studies.seeds import stream
from tauforest.tables.imputations import prepare_imputations
from tauforest.tables.settings import Settings

TABLES = {table.name: table for table in catalogue()}
SURVIVAL = Measure("survival", True, horizon=0.8)
INCIDENCE = replace(SURVIVAL, is_incidence=True)


def test_each_table_has_its_columns():
    assert len(TABLES) >= 40
    for table in TABLES.values():
        roles = ("outcome", "time", "event", "cluster", "exposure")
        named = [table.settings[role] for role in roles if role in table.settings]
        assert {*table.covariates, *named} <= set(table.read()), table.name


@pytest.mark.parametrize("shape", [0.7, 1.5])
@pytest.mark.parametrize(
    ("family", "measure", "causes", "observed"),
    [
        ("normal", Measure("mean", False), (0,), lambda y: y.outcome),
        ("binomial", Measure("risk", True), (0,), lambda y: y.outcome),
        ("poisson", Measure("rate", False), (0,), lambda y: y.outcome),
        ("transformation", Measure("mean", False), (0,), lambda y: y.outcome),
        ("ordinal", Measure("share", True, at_least=2), (0,), lambda y: y.outcome >= 2),
        ("cox", SURVIVAL, (0, 1), lambda y: y.time > 0.8),
        ("cox", SURVIVAL.area, (0, 1), lambda y: np.minimum(y.time, 0.8)),
        ("cox", INCIDENCE, (1,), lambda y: (y.time <= 0.8) & (y.event == 2)),
    ],
)
def test_a_truth_is_the_mean_of_many_draws(family, measure, causes, observed, shape):
    n, random = 100_000, np.random.default_rng(0)
    law, eta = Law(family, shape, np.full(n, 3.0)), np.tile([[0.4], [-0.2]], n)
    drawn = observed(pd.DataFrame(law.outcome(eta, random.random(eta.shape))))
    assert law.expected(eta[:, :1], measure, causes)[0] == pytest.approx(drawn.mean(), abs=0.02)


def test_the_transformation_family_gets_the_noise_of_its_default_link():
    share = np.random.default_rng(0).random((1, 10_000))
    drawn = Law("transformation", 1.0, share[0]).outcome(0 * share, share)["outcome"]
    assert drawn.std() == pytest.approx(1, abs=0.03)


def test_the_audit_sees_a_wrong_number_and_a_wrong_claim():
    table, design = TABLES["ISLR/Wage"], Design(1000, "two arms", "coin", "none", 0)
    problem = draw_problem(table, table.read(), design, np.random.default_rng(0))
    analysis = analyse(problem.frame, Settings(file="", trees=50, **problem.settings))

    def wrong(analysis):
        tallies = pd.DataFrame(judge(Truth(problem.world, analysis)))
        return tallies.groupby("kind")["wrong"].sum()[["tau", "difference", "direction"]].tolist()

    assert wrong(analysis) == [0, 0, 0]
    results, spoilt = analysis.results, Estimates(analysis.results.table)
    for estimand in (results.comparisons[0].tau, results.comparisons[0].difference):
        spoilt[estimand] = replace(spoilt[estimand], estimate=2, lower=1, upper=3, p_value=0.0)
    results = replace(results, findings=replace(results.findings, estimates=spoilt))
    assert wrong(replace(analysis, results=results)) == [1, 1, 1]


def test_a_seeded_slice_keeps_its_levels(monkeypatch):
    monkeypatch.setitem(CHANCES, "most_rows", {400: 1.0})
    rows = pd.DataFrame([row for run in range(0, 43, 2) for row in runs.run_all(run, 0, 50)])
    assert rows["family"].nunique() >= 6 and "refusal" not in set(rows["type"])
    summary = runs.summarise(rows).reset_index()
    overall = summary[(summary["among"] == "all") & (summary["runs"] >= 8)]
    intervals, others = (overall[(overall["type"] == "interval") == kind] for kind in (True, False))
    # So few runs show only gross faults. The whole study is in docs/audit.md.
    assert len(intervals) >= 15 and len(others) >= 6
    assert 0.01 < intervals["wrong"].mean() < 0.1 and others["wrong"].mean() < 0.1
    assert intervals["rms_error"].between(0.2, 0.8).all()
    assert "difference, by baseline risk" in real_tables_section(summary).html


def test_imputations_share_the_first_one_s_guess_of_who_is_a_copy():
    table, random = TABLES["AER/DoctorVisits"], stream(2027, "real tables", 711)
    problem = draw_problem(table, table.read(), Design.draw(random), random)
    _, each = prepare_imputations(Settings(file="", **problem.settings), problem.frame)
    assert len(each) == 3 and all(np.array_equal(one.groups, each[0].groups) for one in each)
    assert each[0].groups is not None
