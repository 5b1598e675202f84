"""What an analysis compiles ahead is what it calls."""

import sys

import pytest
from made_up_tables import registry

from tauforest import analyze
from tauforest.core.jit import Entry
from tauforest.steps import analyze as steps
from tauforest.steps.compiling import needed_entries
from tauforest.tables.settings import Settings


@pytest.mark.parametrize(
    "outcome",
    [
        {"family": "normal", "outcome": "score"},
        {"family": "cox", "time": "days", "event": "died", "compare": ["robinson"]},
    ],
)
def test_an_analysis_calls_exactly_the_entry_points_that_it_names(outcome, tmp_path, monkeypatch):
    called, compile_entry = set(), Entry.compile
    monkeypatch.setattr(Entry, "compile", lambda entry: called.add(entry) or compile_entry(entry))
    monkeypatch.setattr(steps, "write_report", lambda *_: sys.exit())  # it compiles nothing
    settings = {"treatment": "drug", "covariates": ["age"], "trees": 50, **outcome}
    with pytest.raises(SystemExit):
        analyze(registry(), tmp_path / "out", quiet=True, **settings)
    needed = needed_entries(Settings(file="", **settings))
    assert {entry.name for entry in called} == {entry.name for entry in needed}
