"""The result folder of release 0.1.0, and its saved config."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from tauforest import analyze
from tauforest.analysis.results import Results
from tauforest.cli import main
from tauforest.report.analysis import analysis_page
from tauforest.report.analysis_figures import figures
from tauforest.report.summary import summarise
from tauforest.studies.applications import configured_analyses

STORED = Path(__file__).parents[1] / "format-1"
FOLDER, TABLE = STORED / "folder", STORED / "made-up.csv"
SUMMARY = json.loads((FOLDER / "summary.json").read_text())


def test_it_opens_with_the_estimates_that_it_was_stored_with():
    results = Results.load(FOLDER)
    again = summarise(results)
    assert results.summary == SUMMARY
    for key in ("average_effect", "named_effect", "importance", "heterogeneity_p_value"):
        assert again[key] == SUMMARY[key]
    for name, effects in SUMMARY["subgroups"]["effects"].items():
        ours = again["subgroups"]["effects"][name].values()
        assert [(e["estimate"], e["n"].value) for e in ours] == [
            (e["estimate"], e["n"]) for e in effects.values()
        ]
    np.testing.assert_allclose(results.effects, results.forest.oob_effect_)
    assert {name for name, _ in figures(results)} >= {
        "subgroups",
        "kaplan-meier",
        "compared-spread",
    }
    assert "A made-up cohort" in analysis_page(results, {})


def test_its_model_predicts(tmp_path):
    model, out = FOLDER / "model.tauforest", tmp_path / "new.csv"
    assert main(["predict", str(model), str(TABLE), "--out", str(out)]) == 0
    expected = Results.load(FOLDER).forest.predict(pd.read_csv(TABLE))
    np.testing.assert_allclose(pd.read_csv(out)["effect"], expected)


def test_its_model_is_validated_once_the_columns_are_named(tmp_path, without_figures, capsys):
    command = ["validate", str(FOLDER / "model.tauforest"), str(TABLE), "--out", str(tmp_path)]
    assert main(command) == 1 and "'treatment' is required" in capsys.readouterr().err
    assert main([*command, "--treatment=drug", "--time=days", "--event=died", "--horizon=365"]) == 0
    stored = SUMMARY["absolute_effects"]["survival at 365"]
    effect = json.loads((tmp_path / "summary.json").read_text())["effect"]
    assert effect["estimate"] == pytest.approx(stored["estimate"], abs=stored["se"])


def test_its_config_runs_again_into_the_same_folder(tmp_path, without_figures):
    out = shutil.copytree(FOLDER, tmp_path / "out")
    (settings,) = configured_analyses(yaml.safe_load((out / "config.yaml").read_text())).values()
    results = analyze(TABLE, out, cores=1, **settings.model_dump(exclude={"file"}))
    effect = SUMMARY["average_effect"]
    assert results.average.estimate == pytest.approx(effect["estimate"], abs=effect["se"])
    assert set(SUMMARY) <= set(results.summary)
    assert Results.load(out / "previous").summary == SUMMARY
