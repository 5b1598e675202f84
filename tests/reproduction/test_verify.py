"""Each of verify's three checks catches a change that the ones before it were made to miss."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tauforest.reproduction import repeated, verify
from tauforest.reproduction.evidence import Evidence
from tauforest.reproduction.publish import write_record
from tauforest.reproduction.record import RECORD, Record
from tauforest.reproduction.verdict import verdict
from tauforest.studies.repeated import STUDIES, Repeated

DOCS = Path(__file__).parents[2] / "docs" / "reproduction"
SETTINGS = {"seed": 1, "trees": 10}


def made_up_row(analysis, run, seed, trees):
    """In place of a fit. Its error and width have a standard deviation of 1."""
    error, width = np.random.default_rng([seed, run]).normal(size=2)
    return {"analysis": analysis, "run": run, "error": error, "width": width, "covered": run % 2}


def summarise(runs):
    return runs.groupby("analysis").agg(bias=("error", "mean"), coverage=("covered", "mean"))


@pytest.fixture
def runs(monkeypatch):
    rerun = ["analysis", "run"], [], lambda **fit: [made_up_row(**fit)]
    monkeypatch.setitem(repeated.ROWS, "audit", rerun)
    monkeypatch.setitem(STUDIES, "audit", Repeated(None, summarise))
    return pd.DataFrame([made_up_row("pooled", run, **SETTINGS) for run in range(50)])


def commit(folder, runs, summarised=None, platform=None):
    summary = summarise(runs if summarised is None else summarised)
    runs.to_csv(folder / "runs.csv", index=False, float_format="%.4g")
    summary.to_csv(folder / "summary.csv", float_format="%.4g")
    write_record("audit", SETTINGS, folder)
    if platform:
        replace(Record.load(folder), platform=platform).save(folder)


def judged(folder):
    return verdict(verify.verify(folder, Path(), seed=1), 1)


def test_untouched_results_pass(tmp_path, runs):
    commit(tmp_path, runs)
    assert judged(tmp_path) == (
        "PASSED (verify_seed=1): 2 files unchanged; tables recomputed from their runs: 1; "
        "4 of 4 reruns identical."
    )


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda file: file.write_text(file.read_text()[:-2] + "0\n"), "runs.csv has changed"),
        (Path.unlink, "runs.csv is missing"),
        (lambda file: file.with_name("more.csv").touch(), "more.csv is not in record.yaml"),
        (lambda file: file.with_name(RECORD).unlink(), "record.yaml is missing"),
    ],
)
def test_a_changed_file_fails(tmp_path, runs, change, fault):
    commit(tmp_path, runs)
    change(tmp_path / "runs.csv")
    assert judged(tmp_path).startswith("FAILED") and fault in judged(tmp_path)


def test_a_summary_that_does_not_follow_from_the_runs_fails(tmp_path, runs):
    commit(tmp_path, runs, summarised=runs.assign(covered=[1, *runs["covered"][1:]]))
    assert "summary.csv has coverage 0.52 in line 2, but the runs give 0.5" in judged(tmp_path)


@pytest.mark.parametrize(
    ("platform", "shift", "expected"),
    [
        (None, 0.01, "the rerun of analysis pooled, run"),
        ("another", 0.2, "0 of 4 reruns identical, the others at most 0.2"),
        ("another", 0.8, "the reruns differ by 0."),
    ],
)
def test_runs_that_the_code_does_not_give_fail(tmp_path, runs, platform, shift, expected):
    shifted = runs.assign(error=runs["error"] + shift, width=runs["width"] - shift)
    commit(tmp_path, shifted, platform=platform)
    assert expected in judged(tmp_path)


def test_no_results_are_no_pass(tmp_path):
    assert judged(tmp_path).startswith("FAILED")


def test_the_published_files_are_as_recorded():
    for folder in verify.result_folders(DOCS):
        evidence = Evidence(folder.name)
        verify.check_files(folder, Record.load(folder), evidence)
        assert evidence.files and not evidence.faults
