import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from made_up_tables import registry

from tauforest import load
from tauforest.analysis.effects import DIFFERENCES
from tauforest.cli import main
from tauforest.core.jit import cache_folder
from tauforest.steps import folder

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder in which the tutorial's commands have run, and what they printed."""
    home, printed = tmp_path_factory.mktemp("a folder {with} spaces"), StringIO()
    with chdir(home), redirect_stdout(printed):
        for language, code in re.findall(r"```(sh|csv|python)\n(.*?)```", TUTORIAL, re.DOTALL):
            if language == "csv":
                Path("new.csv").write_text(code)
            elif language == "python":
                exec(code, {})
            else:
                for line in code.replace("\\\n", " ").splitlines():
                    assert main(shlex.split(line)[1:]) == 0
    return home, printed.getvalue()


def test_the_tutorial_prints_what_it_says(tutorial):
    _, printed = tutorial
    reading = re.search(r"```text\n(.*?)```", TUTORIAL, re.DOTALL)[1]
    assert reading in printed
    assert f"Report: {Path('hormonal/report.html')}" in printed


def test_analyze_writes_its_files(tutorial):
    out = tutorial[0] / "hormonal"
    assert {path.name for path in out.glob("[!.]*")} == {
        folder.CONFIG,
        folder.LOGS,
        *folder.RESULTS,
    }
    summary = json.loads((out / "summary.json").read_text())
    effects, table = pd.read_csv(out / "effects.csv"), pd.read_csv(tutorial[0] / "rotterdam.csv")
    assert list(effects["effect"].notna()) == list(table["nodes"] > 0)
    assert summary["n_used"] == 1546 and 0 <= summary["heterogeneity_p_value"] <= 1
    # R's coxph with all nine covariates (and log nodes) gives -0.319 with a standard error of 0.1.
    assert summary["average_effect"]["estimate"] == pytest.approx(0.319, abs=0.1)
    np.testing.assert_allclose(effects["hazard_ratio_upper"], np.exp(-effects["lower"]))
    np.testing.assert_allclose(
        effects["effect"].dropna(), load(out / "model.tauforest").oob_effect_
    )
    config = yaml.safe_load((out / "config.yaml").read_text())
    assert config["analyses"]["analysis"]["where"] == ["nodes > 0"]


def test_the_tutorial_validates_on_gbsg(tutorial):
    summary = json.loads((tutorial[0] / "validation" / "summary.json").read_text())
    assert summary["n_used"] == 686 and summary["measure"] == "survival at 1826"
    # Kaplan-Meier in R gives 58.1% with the therapy and 43.7% without.
    assert summary["effect"]["estimate"] == pytest.approx(0.144, abs=0.05)
    assert summary["risk_slope"]["lower"] > 0
    assert (tutorial[0] / "validation" / "figures" / "risk-calibration.pdf").exists()


def test_the_saved_config_plans_this_analysis_alone(tutorial, tmp_path, capfd):
    pytest.importorskip("snakemake")
    with chdir(tmp_path):
        config = tutorial[0] / "hormonal" / "config.yaml"
        assert main(["reproduce", "--dry-run", "--configfile", str(config)]) == 0
    planned = set(re.findall(r"^(\w+) +\d+$", "".join(capfd.readouterr()), re.MULTILINE))
    steps = {f"analysis_{step}" for step in ("prepare", "forest", "findings", "markers", "report")}
    assert planned == {"all", "total", *steps}


@pytest.fixture
def predict(tutorial, tmp_path):
    def run(frame, out="out.csv", **options):
        frame.to_csv(tmp_path / "in.csv", index=False, **options)
        model = tutorial[0] / "hormonal" / "model.tauforest"
        return main(["predict", str(model), str(tmp_path / "in.csv"), f"--out={tmp_path / out}"])

    return run


def test_predict_matches_columns_by_name(tutorial, predict, tmp_path):
    new = pd.read_csv(tutorial[0] / "new.csv").assign(nodes=[0, 4])
    assert predict(new[new.columns[::-1]].assign(extra="x"), sep=";") == 0
    effects = pd.read_csv(tmp_path / "out.csv")
    forest = load(tutorial[0] / "hormonal" / "model.tauforest")
    np.testing.assert_allclose(effects["effect"], forest.predict(new))
    np.testing.assert_allclose(effects[["lower", "upper"]].T, forest.predict_interval(new))
    np.testing.assert_allclose(effects[DIFFERENCES], forest.predict_difference(new, 1826))
    assert list(effects["beyond_training_range"].fillna("")) == ["nodes", ""]


def test_predict_names_unseen_levels_and_absent_columns(tutorial, predict, capsys):
    new = pd.read_csv(tutorial[0] / "new.csv")
    assert predict(new.assign(size=["20-50", "huge"]).drop(columns="pgr")) == 1
    error = capsys.readouterr().err
    assert "'huge' in row 2" in error and "no column 'pgr'" in error


@pytest.mark.parametrize("command", ["predict", "validate"])
def test_a_folder_in_place_of_the_model_is_named(command, tmp_path, capsys):
    for advice in ("has no model.tauforest", f"Give {tmp_path / 'model.tauforest'}"):
        with pytest.raises(SystemExit):
            main([command, str(tmp_path), "new.csv", "--out=out"])
        assert advice in capsys.readouterr().err
        (tmp_path / "model.tauforest").touch()


def test_predict_replaces_only_predictions(tutorial, predict, tmp_path):
    new = pd.read_csv(tutorial[0] / "new.csv")
    assert predict(new) == predict(new) == 0
    assert predict(new, out="in.csv") == 1
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "in.csv"), new)


@pytest.fixture
def analyze(tmp_path):
    registry().to_csv(tmp_path / "t.csv", index=False)
    usual = ["--treatment=drug", "--family=normal", "--outcome=score", "--covariates=age,bmi"]
    return lambda *more: main(
        ["analyze", str(tmp_path / "t.csv"), *usual, "--out", str(tmp_path / "out"), *more]
    )


def test_a_stranger_s_folder_is_left_alone(analyze, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "report.html").write_text("mine")
    assert analyze() == 1
    assert "tauforest did not make it" in capsys.readouterr().err
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]


def test_a_mistake_is_named_without_a_traceback(analyze, tmp_path, capsys):
    assert analyze("--outcome=scor") == 1
    assert (
        capsys.readouterr().err == "tauforest: There is no column 'scor'. Did you mean 'score'?\n"
    )
    assert not (tmp_path / "out").exists()


def test_reproduce_names_the_extra_that_it_lacks(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "snakemake", None)
    assert main(["reproduce", "--dry-run"]) == 1
    assert 'pip install ".[workflow]"' in capsys.readouterr().err


def test_analyze_needs_neither_a_home_nor_snakemake_s_profile(tmp_path):
    registry().to_csv(tmp_path / "t.csv", index=False)
    cache = str(cache_folder().parent)
    home = str(tmp_path / "t.csv")  # not even root can write below a file
    env = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    env |= {"HOME": home, "NUMBA_CACHE_DIR": cache, "SNAKEMAKE_PROFILE": "cluster"}
    options = "--treatment drug --family normal --outcome score --covariates age --trees 50"
    command = [sys.executable, "-m", "tauforest.cli", "analyze", "t.csv", "--out=out"]
    subprocess.run([*command, *options.split()], cwd=tmp_path, env=env, check=True)
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["n_used"] == 120
