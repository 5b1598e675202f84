"""Models and folders of release 0.2.0 open, and answer as they did.

No Markov chain stands between a stored model and these answers, so they hold on any processor.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from golden_designs import CASES, answers
from golden_folders import ANALYSES, leaves

from tauforest import analyze, load
from tauforest.analysis.results import Results
from tauforest.cli import main
from tauforest.report.analysis import analysis_page
from tauforest.report.summary import summarise, summary_json
from tauforest.studies.applications import configured_analyses

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

STORED = Path(__file__).parents[1] / "format-2"
ANSWERS = json.loads((STORED / "answers.json").read_text())
#: Questions that the release answered wrongly or too cautiously: see the changelog.
MENDED = {"benefit_groups", "risk_groups", "ranking", "sensitivity", "dose_response"}
MENDED |= {"linearity_test", "heterogeneity_test"}
#: Their intervals now allow for few events and long tails.
MAY_BE_WIDER = {"absolute_effects", "absolute_by_group", "rule", "survival_curves"}
#: Today's code fits what a file lacks, so these answers are only near the release's.
LACK_A_PART = {"naive", "weibull", "dose-cox"}
FROM_THE_FILE_ALONE = {"importance", "overlap"}


@pytest.mark.parametrize("name", CASES)
def test_a_stored_model_gives_its_answers(name, tmp_path):
    load(STORED / "models" / f"{name}.tauforest").save(tmp_path / "again")
    given = answers(load(tmp_path / "again"), name)
    for question, columns in ANSWERS[name].items():
        answer = given[question]
        assert (answer is None) == (columns is None), question
        if columns is None or question in MENDED:
            continue
        is_near = name in LACK_A_PART and question not in FROM_THE_FILE_ALONE
        if is_near or question == "absolute_in_treated":  # which now keeps more of the controls
            if {"estimate", "lower", "upper"} <= set(columns):
                change = np.abs(np.subtract(answer["estimate"], columns["estimate"]))
                width = np.subtract(columns["upper"], columns["lower"])
                assert (change <= width / 4).all(), question
            continue
        for column, expected in columns.items():
            if question not in MAY_BE_WIDER or not re.search("lower|upper|p_value|fmi", column):
                np.testing.assert_allclose(answer[column], expected, 1e-4, 1e-6, err_msg=question)
        if question in MAY_BE_WIDER:
            limits = (
                ["lower", "upper"] if "lower" in columns else ["control_lower", "control_upper"]
            )
            now, then = (np.diff([own[c] for c in limits], axis=0) for own in (answer, columns))
            assert not ((now < 0.99 * then) | (now > 2 * then)).any(), question


@pytest.mark.parametrize("name", ANALYSES)
def test_a_stored_folder_opens_with_all_its_numbers(name, without_figures):
    results = Results.load(STORED / "folders" / name)
    exact = Results.load(results.folder, results.settings.model_copy(update={"exact_counts": True}))
    shown, whole = (leaves(json.loads(summary_json(summarise(own)))) for own in (results, exact))
    again = whole | {path: value for path, value in shown.items() if value is not None}
    again["/settings/exact_counts"] = False
    stored = {path: value for path, value in leaves(results.summary).items() if value is not None}
    assert set(stored) <= set(again)
    numbers = {path: value for path, value in stored.items() if not isinstance(value, str)}
    assert {path: again[path] for path in numbers} == pytest.approx(numbers)
    assert len(numbers) > 250 and "Methods" in analysis_page(results, {})


@pytest.mark.parametrize("name", ANALYSES)
def test_a_stored_folders_model_predicts(name, tmp_path):
    folder, table = STORED / "folders" / name, ANALYSES[name][0]().dropna().head(50)
    table.to_csv(tmp_path / "new.csv", index=False)
    files = folder / "model.tauforest", tmp_path / "new.csv", "--out", tmp_path / "out.csv"
    assert main(["predict", *map(str, files)]) == 0
    effects = pd.read_csv(tmp_path / "out.csv").filter(regex=r"^effect(\[|$)").squeeze(axis=1)
    np.testing.assert_allclose(effects, Results.load(folder).forest.predict(table))


@pytest.mark.parametrize("name", ["arms", "imputed"])
def test_a_stored_config_runs_again_into_its_folder(name, tmp_path, without_figures):
    out = shutil.copytree(STORED / "folders" / name, tmp_path / "out")
    before = Results.load(out)
    stored = before.summary
    (settings,) = configured_analyses(yaml.safe_load((out / "config.yaml").read_text())).values()
    options = settings.model_dump(exclude={"file"})
    after = analyze(ANALYSES[name][0](), out, cores=1, quiet=True, **options)
    for old, new in zip(before.comparisons, after.comparisons, strict=True):
        assert new.average.estimate == pytest.approx(old.average.estimate, abs=old.average.se)
    assert Results.load(out / "previous").summary == stored
