"""Files of the first release open, answer as they did, and survive being saved again."""

import json
from pathlib import Path

import numpy as np
import pytest
from golden import CASES, answers

from tauforest import load
from tauforest.storage.format_1 import _overlap

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.FitWarning")

FOLDER = Path(__file__).parents[1] / "format-1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.parametrize("name", CASES)
def test_a_stored_model_gives_its_answers(name, tmp_path):
    model = load(FOLDER / "models" / f"{name}.tauforest")
    model.save(tmp_path / "again")
    found = answers(load(tmp_path / "again"))
    for question, expected in ANSWERS[name].items():
        if expected is None:
            assert found[question] is None
        elif question == "absolute_effects":  # censoring now has a cross-fitted model
            new, old = (np.reshape(table, (-1, 7)) for table in (found[question], expected))
            assert (np.abs(new - old)[:, :4] < 0.3 * old[:, [3]]).all()
        elif question == "importance" and getattr(model, "method", "calibrated") != "calibrated":
            assert np.argmax(found[question]) == 2  # the method's own; the effect varies by sex
        else:
            np.testing.assert_allclose(found[question], expected, 1e-5, 1e-8, err_msg=question)
    assert model.overlap_.findings == ["None of the 34 patients with age below 38 were treated."]
    assert model.n_estimators == 20


def test_the_stored_folders_model_knows_its_table():
    origin = load(FOLDER / "folder" / "model.tauforest").record_.origin
    assert origin.comparison == "drug = 1 versus drug = 0" and origin.ranges["age"] == [30, 90]


def test_every_kind_of_overlap_finding_is_read_back():
    sentences = [
        "All of the 1,200 patients with site = a = b were treated.",
        "None of the 12 patients with days below ward above 1e+06 were treated.",
        "None of the 11 patients with bmi missing were treated.",
        "For 1,003 more patients the estimated chance of treatment is outside 1.4% to 84.9%.",
    ]
    found = _overlap({"supported": None, "findings": sentences})
    assert [(g["covariate"], g["relation"], g["cut"], g["level"]) for g in found["gaps"]] == [
        ("site", "equal", None, "a = b"),
        ("days below ward", "above", "1e+06", None),
        ("bmi", "missing", None, None),
    ]
    assert found["n_extreme"] == "1003"
    assert found["propensity_range"] == pytest.approx([0.014, 0.849])
