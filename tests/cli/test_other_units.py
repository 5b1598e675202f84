"""`predict` and `validate` stop at a table in other units, until it is converted or vouched for."""

import json

import pytest
from made_up_tables import SURVIVAL, analysed, registry

from tauforest.cli import main

FIRST, SECOND = (registry(250, seed).eval("sex = 1 * (sex == 'male')") for seed in (0, 1))
pytestmark = pytest.mark.usefixtures("without_figures")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Neither censoring at a fixed time nor the analysis's own --as-is may hide another unit."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tauforest.report.document.save_plots", lambda plots, folder: {})
        options = SURVIVAL | {"censor_at": 600, "horizon": 300, "as_is": ["bmi", "days"]}
        return (
            analysed(FIRST, tmp_path_factory.mktemp("model"), **options).folder / "model.tauforest"
        )


@pytest.fixture
def run(model, tmp_path, capsys):
    def run(command, table, *options):
        table.to_csv(file := tmp_path / "new.csv", index=False)
        out = tmp_path / {"predict": "effects.csv", "validate": "validation"}[command]
        code = main([command, str(model), str(file), "--out", str(out), "--cores=1", *options])
        assert out.exists() == (code == 0)
        return " ".join(capsys.readouterr().err.split()) if code else None

    return run


@pytest.mark.parametrize("command", ["predict", "validate"])
def test_covariates(command, run):
    table = SECOND.assign(sex=SECOND["sex"] + 1, bmi=SECOND["bmi"] / 10)
    message = run(command, table)
    assert (
        "'sex' has the codes 1, 2" in message and "'bmi' has values that are about 1/10" in message
    )
    assert "'sex'" not in run(command, table, "--as-is=sex")
    assert run(command, table, "--as-is=sex,bmi") is None


@pytest.mark.parametrize(("factor", "words"), [(24, "far lower rate"), (1 / 30, "far higher rate")])
def test_times(factor, words, run):
    message = run("validate", SECOND.assign(days=SECOND["days"] * factor))
    assert "Column 'days' has times" in message and words in message and "--as-is" in message


def test_a_cohort_that_really_lives_longer_is_judged_once_it_is_vouched_for(run, tmp_path):
    assert run("validate", SECOND.assign(days=SECOND["days"] * 7), "--as-is=days") is None
    summary = json.loads((tmp_path / "validation/summary.json").read_text())
    assert summary["risk_error"]["lower"] > 0
