import os
from pathlib import Path

import pytest
import yaml
from constant import fit_constant

from tauforest import InputError
from tauforest.dag.config import check_config
from tauforest.studies.applications import APPLICATIONS, configured_analyses
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings

ROOT = Path(__file__).parents[2]
SCHEMAS = ROOT / "workflow" / "schemas"


def test_rotterdam_s_crude_fit_is_that_of_r():
    cohort = prepare(Settings(**APPLICATIONS["rotterdam"]))
    assert (len(cohort.used), cohort.treatment.sum(), cohort.events.sum()) == (1546, 339, 877)
    assert fit_constant(cohort.y, cohort.treatment, "cox").effect.estimate == pytest.approx(
        0.08012815, abs=1e-6
    )


@pytest.mark.skipif("ALS_SURVIVAL" not in os.environ, reason="needs ALS_SURVIVAL=ALSsurvdata.rda")
def test_the_als_crude_fit_is_that_of_r():
    cohort = prepare(Settings(file=os.environ["ALS_SURVIVAL"], **APPLICATIONS["als_survival"]))
    assert (*cohort.X.shape, cohort.events.sum()) == (3306, 18, 913)
    fit = fit_constant(cohort.y, cohort.treatment, "cox")
    assert fit.effect.estimate == pytest.approx(0.2180617, abs=1e-6)
    assert fit.loglik == pytest.approx(-6829.423, abs=1e-3)


def test_the_example_config_is_valid_and_mistakes_are_named(monkeypatch):
    config = yaml.safe_load((ROOT / "config" / "own-data.yaml").read_text())
    assert check_config(config, SCHEMAS) == []
    monkeypatch.chdir(ROOT)
    entry = config["analyses"]["chemotherapy"]
    assert prepare(Settings(**entry)).X["age"].max() == 70
    assert (
        "'file' is a required" in check_config({"applications": {"als_survival": {}}}, SCHEMAS)[0]
    )
    with pytest.raises(InputError, match=r"analysis a: .*Did you mean 'treatment'"):
        configured_analyses({"analyses": {"a": entry | {"treatmnet": "x"}}})
    with pytest.raises(InputError, match="--horizon must be positive"):
        configured_analyses({"applications": {"rotterdam": {"horizon": -1}}})
