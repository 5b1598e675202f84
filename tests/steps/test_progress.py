"""The lines that a run prints."""

import sys

import pytest
from made_up_tables import dosed, registry

from tauforest import analyze
from tauforest.steps import analyze as steps


@pytest.mark.parametrize(
    ("table", "design", "is_screened"),
    [
        (registry(200), {"treatment": "drug", "family": "normal"}, True),
        (registry(200), {"treatment": "drug", "family": "transformation"}, False),
        (dosed(200), {"dose": "mg", "family": "normal"}, False),
    ],
)
def test_predmob_is_named_only_if_it_runs(
    table, design, is_screened, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(steps, "write_findings", lambda *_: sys.exit())  # the rest takes longer
    with pytest.raises(SystemExit):
        analyze(table, tmp_path, cores=1, outcome="score", covariates=["age"], trees=50, **design)
    printed = capsys.readouterr().out
    assert "Estimating effects" in printed and ("predMOB" in printed) == is_screened
