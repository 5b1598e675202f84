"""The lines that a run prints."""

import sys
from contextlib import redirect_stdout

import pytest
from made_up_tables import dosed, registry

from tauforest import analyze
from tauforest.steps import analyze as steps
from tauforest.steps.log import Log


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


def test_a_name_that_the_output_cannot_encode_stops_no_run(tmp_path):
    log = Log(quiet=False)
    with open(tmp_path / "printed", "w", encoding="cp1252") as file, redirect_stdout(file):
        log.line("Größe, β-blocker")
    log.save(tmp_path / "logs" / "log")
    assert (tmp_path / "printed").read_text("cp1252") == "Größe, \\u03b2-blocker\n"
    assert (tmp_path / "logs" / "log").read_text("utf-8") == "Größe, β-blocker\n"
