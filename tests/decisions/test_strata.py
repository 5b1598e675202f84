"""Strata, against the standard errors of R's survey (strata.R) and in a made-up trial."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_tables import analysed, registry

import tauforest
from tauforest import InputError, ModelForest
from tauforest.cli import main
from tauforest.inference.crude import crude_effect
from tauforest.inference.scores import Scores
from tauforest.inputs.study import Study
from tauforest.inputs.treatment import Pair

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
SURVEY = json.loads(Path(__file__).with_name("strata.json").read_text())
ROWS = pd.DataFrame(SURVEY["rows"])


@pytest.mark.parametrize("drawn", ["units", "people"])
def test_standard_errors_agree_with_survey(drawn):
    """Units are numbered within strata, of which one has a single unit."""
    groups = ROWS["unit"] if drawn == "units" else None
    design = {"sample_weight": ROWS["weight"], "groups": groups, "strata": ROWS["stratum"]}
    study = Study.read(np.sin(ROWS.index.to_numpy())[:, None], ROWS["y"], ROWS["w"], **design)

    def error(rows):
        scores = Scores.of_values(ROWS["y"].to_numpy(), study.weight * rows, study.cluster)
        return scores.mean(strata=study.strata).se

    found = {"mean": error(1), "part": error(ROWS["part"].to_numpy())}
    found["crude"] = crude_effect(study, None, Pair(), 0.95).se
    assert found == pytest.approx(SURVEY[drawn], rel=1e-6)


def trial(n=800):
    """Worse sites treat more. The effect is 1 on average, and differs much between the sites."""
    rng, site = np.random.default_rng(1), np.arange(n) % 4
    drug = rng.binomial(1, 0.2 + 0.2 * site)
    score = drug * (1 + 4 * (site % 2 - 0.5)) - 2 * site + rng.normal(size=n)
    return registry(n)[["age", "bmi", "sex"]].assign(drug=drug, score=score, site=site + 11)


def test_strata_are_adjusted_for_and_narrow_the_error_in_both_doors(tmp_path, without_figures):
    table, X = trial(), trial()[["age", "bmi", "sex"]]
    forest = ModelForest(n_estimators=50).fit(X, table.score, table.drug, strata=table.site)
    forest.save(tmp_path / "model")
    found = tauforest.load(tmp_path / "model").absolute_effects().iloc[0]
    scores = forest.doubly_robust_scores().diff(axis=1)["treated"]
    within = np.sqrt(scores.groupby(table.site).var().mean() / len(table))
    assert found["se"] == pytest.approx(within) and within < 0.85 * scores.sem()
    assert abs(found["estimate"] - 1) < 3 * found["se"]
    results = analysed(table, tmp_path / "out", strata="site")
    assert results.absolute.se == pytest.approx(found["se"], rel=0.05)
    X.to_csv(tmp_path / "new.csv", index=False)
    model, new, out = (str(tmp_path / name) for name in ("out/model.tauforest", "new.csv", "p.csv"))
    main(["predict", model, new, "--out", out])
    assert pd.read_csv(out)["effect"].notna().all()


def test_the_command_tells_units_apart_that_are_numbered_within_strata(tmp_path, without_figures):
    table = registry(600).assign(stratum=np.arange(600) % 15, unit=np.arange(600) % 2 + 1)
    results = analysed(table, tmp_path, strata="stratum", cluster="unit")
    assert len(set(results.cohort.groups)) == 30
    assert 10 < results.average.df <= 15


def test_clusters_that_span_strata_are_refused(tmp_path):
    table = trial().assign(ward=np.arange(800) % 25)
    with pytest.raises(InputError, match="25 clusters have rows in several strata"):
        analysed(table, tmp_path, strata="site", cluster="ward")
