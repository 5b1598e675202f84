"""Earlier results stay as they are until a new run has succeeded."""

import os
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from made_up_tables import analysed, registry

from tauforest import InputError
from tauforest.analysis.own_files import _BEFORE_LISTINGS, LISTING, own_files
from tauforest.report.blocks import Table
from tauforest.report.document import Document
from tauforest.steps import folder

D = registry()
pytestmark = pytest.mark.usefixtures("without_figures")


def contents(out):
    files = (path for path in out.rglob("*") if path.is_file() and path.name != folder.LOCK)
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in files}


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
    monkeypatch.setattr(shutil, "move", rename)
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


USERS_FILES = ["figures/mine.png", "figures/old/a.pdf", "tables/table1.csv", "logs/mine.log"]
USERS_FILES += ["steps/notes.txt", "previous/notes.txt", "previous/figures/kept.png"]


def put(out, names, text=None):
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text or name)


def rerun(out, text, names=("report.html", "figures/balance.png")):
    with folder.new_results(out) as new:
        put(new, names, text)


@pytest.mark.parametrize("origin", ["this release", "release 0.1", "no listing"])
def test_a_user_s_files_stay_where_they_are_and_ours_all_go(origin, out, tmp_path):
    if origin == "release 0.1":
        out = shutil.copytree(Path(__file__).parents[1] / "format-1/folder", tmp_path / "old")
        (out / "notes.txt").write_text("mine")
    elif origin == "no listing":
        for name in [
            LISTING,
            *(name for name in own_files(out) if not _BEFORE_LISTINGS.fullmatch(name)),
        ]:
            (out / name).unlink(missing_ok=True)  # such a release wrote none of these
    put(out, USERS_FILES)
    for run in "123":
        rerun(out, run)
    expected = {name: name.encode() for name in USERS_FILES} | {"notes.txt": b"mine"}
    expected |= {"report.html": b"3", "figures/balance.png": b"3"}
    expected |= {"previous/report.html": b"2", "previous/figures/balance.png": b"2"}
    visible = {name: text for name, text in contents(out).items() if Path(name).name[0] != "."}
    assert visible == expected


def test_a_move_that_fails_after_it_has_made_a_copy_is_undone(out, monkeypatch):
    def move(source, target):
        shutil.copyfile(source, target)
        if source == out / "report.html":
            raise PermissionError
        source.unlink()

    rerun(out, "1")
    rerun(out, "2")
    before = contents(out)
    monkeypatch.setattr(shutil, "move", move)
    with pytest.raises(PermissionError):
        rerun(out, "3")
    assert contents(out) == before


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to move an open file")
@pytest.mark.parametrize("name", ["report.html", "previous/effects.csv"])
def test_a_result_that_is_open_is_named_before_the_work_or_after_it(name, out):
    rerun(out, "1")
    before, refusal = contents(out), f"{Path(name).name} is open in another program"
    with (
        open(out / name, "rb"),
        pytest.raises(PermissionError, match=refusal),
        folder.new_results(out),
    ):
        pytest.fail("the work has begun")
    with (
        ExitStack() as viewer,
        pytest.raises(PermissionError, match=refusal),
        folder.new_results(out),
    ):
        viewer.enter_context(open(out / name, "rb"))
    assert contents(out) == before


def test_new_results_are_made_in_no_private_folder(out):
    """On Windows a file takes its permissions from the folder that it was made in."""
    (out / "plain").mkdir()
    with folder.new_results(out) as new:
        assert new.parent == out
        assert new.stat().st_mode == (out / "plain").stat().st_mode
    assert not list(out.glob(f"{folder.WORK}*"))


def test_a_user_s_file_is_renamed_if_a_later_run_needs_its_name(out):
    put(out, ["figures/forest.png"], "mine")
    for run in "123":
        rerun(out, run, ["report.html", "figures/forest.png"])
    assert (out / "figures/forest.yours-1.png").read_text() == "mine"
    assert (out / "figures/forest.png").read_text() == "3"


def test_a_report_that_is_written_in_place_replaces_only_its_own_files(tmp_path):
    def save(*names):
        Document("", [Table(name, "", ["a"], [["1"]]) for name in names], {}).save(tmp_path)

    save("first", "second")
    put(tmp_path, ["tables/third.csv", "figures/mine.png"], "mine")
    save("second", "third")
    assert sorted(os.listdir(tmp_path / "tables")) == [
        "second.csv",
        "third.csv",
        "third.yours-1.csv",
    ]
    for name in ("tables/third.yours-1.csv", "figures/mine.png"):
        assert (tmp_path / name).read_text() == "mine"


def test_a_run_does_not_replace_its_own_input(out):
    with pytest.raises(InputError, match="its own input"):
        analysed(out / "effects.csv", out)
