"""Earlier results stay as they are until a new run has succeeded."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from made_up_tables import analysed, registry

from tauforest import InputError
from tauforest.steps import folder

D = registry()
pytestmark = pytest.mark.usefixtures("without_figures")


def contents(out):
    files = (path for path in out.rglob("*") if path.is_file() and path.name != folder.LOCK)
    return {str(path.relative_to(out)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return analysed(D, tmp_path_factory.mktemp("finished")).folder


@pytest.fixture
def out(finished, tmp_path):
    """A finished folder, from which the user has taken the report, and with a file of their own."""
    out = shutil.copytree(finished, tmp_path / "out")
    (out / "report.html").rename(tmp_path / "report.html")
    (out / "notes.txt").write_text("mine")
    return out


def test_a_refused_run(out):
    before = contents(out)
    with pytest.raises(InputError, match="Did you mean 'score'"):
        analysed(D, out, outcome="scor")
    assert contents(out) == before


@pytest.mark.parametrize(
    ("mishap", "error"),
    [
        (lambda: 1 / 0, ZeroDivisionError),
        (lambda: signal.default_int_handler(signal.SIGINT, None), KeyboardInterrupt),
        (lambda: signal.raise_signal(signal.SIGTERM), SystemExit),
    ],
    ids=["a bug", "Ctrl-C", "SIGTERM"],
)
def test_a_run_that_stops_in_its_last_step_leaves_nothing_behind(mishap, error, out, monkeypatch):
    before = contents(out)
    monkeypatch.setattr("tauforest.report.document.Document.html", lambda *_: mishap())
    with pytest.raises(error):
        analysed(D, out, seed=1)
    assert contents(out) == before


def test_a_second_run_into_the_same_folder_is_refused(out):
    with folder.new_results(out) as first:
        (first / "report.html").write_text("first")
        before = contents(out)
        with pytest.raises(InputError, match="Another run is writing"):
            analysed(D, out)
        assert contents(out) == before
    assert (out / "report.html").read_text() == "first"


def test_a_failure_while_files_are_moved_is_undone(out, monkeypatch):
    def rename(source, target):
        if source.name == "report.html":
            raise OSError("the disk is full")
        os.rename(source, target)

    before = contents(out)
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(OSError, match="full"), folder.new_results(out) as new:
        for name in ("effects.csv", "report.html"):
            (new / name).write_text("new")
    assert contents(out) == before


def test_a_good_run_keeps_the_earlier_results_and_the_user_s_files(out):
    before = contents(out)
    analysed(D, out, seed=1)
    assert contents(out)["effects.csv"] != before["effects.csv"]
    assert (out / "notes.txt").read_text() == "mine"
    del before["notes.txt"], before[folder.MARKER]
    assert contents(out / folder.PREVIOUS) == before


def test_a_run_does_not_replace_its_own_input(out):
    with pytest.raises(InputError, match="its own input"):
        analysed(out / "effects.csv", out)
