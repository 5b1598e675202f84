"""Files of the first release open, answer as they did, and survive being saved again."""

import json
from pathlib import Path

import numpy as np
import pytest
from golden import CASES, answers

from tauforest import ModelForest, load
from tauforest.storage.format_1 import _overlap

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.FitWarning")

FOLDER = Path(__file__).parents[1] / "format-1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
#: Answers that are tables of estimates: the number of columns, and the estimate's position.
TABLES = {
    "average_effect": (5, 0),
    "absolute_effects": (7, 2),
    "best_linear_projection": (5, 0),
    "subgroup_effects": (5, 0),
    "benefit_groups": (5, 0),
}
NEED_THE_STACK = ["predict_interval", "oob_interval", "predict_outcomes"]


@pytest.mark.parametrize("name", CASES)
def test_a_stored_model_gives_its_answers(name, tmp_path):
    model = load(FOLDER / "models" / f"{name}.tauforest")
    # A paper's method that was never asked for an interval holds no calibrated model.
    has_stack = not isinstance(model, ModelForest) or model.record_.stacks
    model.save(tmp_path / "again")
    found = answers(load(tmp_path / "again"))
    for question, expected in ANSWERS[name].items():
        answer = found[question]
        if expected is None:
            assert answer is None
        elif question in TABLES:  # the errors now allow for small samples
            width, position = TABLES[question]
            new, old = (np.reshape(table, (-1, width)) for table in (answer, expected))
            is_stored = has_stack and question not in ("absolute_effects", "benefit_groups")
            estimates, errors = np.abs(new - old)[:, position], old[:, position + 1]
            assert (estimates < (1e-5 if is_stored else 2) * errors).all(), question
            widened = errors * (1.5**0.5 if question == "benefit_groups" else 1)  # for the folds
            assert new[:, position + 1] == pytest.approx(widened, rel=0.3), question
        elif question == "heterogeneity_test":
            assert abs(np.log(answer[0] / expected[0])) < 2 or max(*answer, *expected) < 0.05
        elif question == "importance" and getattr(model, "method", "calibrated") != "calibrated":
            assert np.argmax(answer) == 2  # the method's own; the effect varies by sex
        elif question == "e_value":
            assert answer == pytest.approx(expected, rel=0.15)
        elif has_stack or question not in NEED_THE_STACK:
            np.testing.assert_allclose(answer, expected, 1e-5, 1e-8, err_msg=question)
        else:
            assert np.corrcoef(answer, expected)[0, 1] > 0.8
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
