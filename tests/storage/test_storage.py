import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_tables import COVARIATES, registry

from tauforest import ModelForest, PredMOB, __version__, load
from tauforest.core.branches import shapes
from tauforest.storage.archive import ModelFileError

D = registry()
X = D[COVARIATES].assign(bmi=D["bmi"].mask(D.index % 9 == 0))
SURVIVAL = pd.DataFrame({"time": D["days"], "event": D["died"]})
GRADE = pd.Categorical(D["grade"], ["low", "medium", "high"], ordered=True)
FORMAT_1 = Path(__file__).parents[1] / "format-1"


def fitted(family="cox", y=SURVIVAL, method="robinson"):
    forest = ModelForest(family=family, method=method, n_estimators=50)
    return forest.fit(X, y, treatment=D["drug"], propensity=0.5, offset=np.zeros((len(X), 2)))


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("storage") / "model.tauforest"
    fitted().save(path)
    return path


@pytest.mark.parametrize("method", ["robinson", "calibrated"])
@pytest.mark.parametrize(
    ("family", "y"),
    [
        ("normal", D["score"]),
        ("poisson", D["visits"]),
        ("ordinal", GRADE),
        ("cox", SURVIVAL.assign(entry=0.5)),
        ("weibull", SURVIVAL),
        ("transformation", SURVIVAL.assign(entry=0.5)),
    ],
)
def test_a_loaded_forest_gives_the_same_answers(family, y, method, tmp_path):
    forest = fitted(family, y, method)
    forest.save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert loaded.get_params() == forest.get_params()
    np.testing.assert_array_equal(loaded.predict(X), forest.predict(X))
    np.testing.assert_array_equal(loaded.oob_effect_, forest.oob_effect_)
    if method == "calibrated":
        np.testing.assert_array_equal(loaded.predict_interval(X), forest.predict_interval(X))
        assert loaded.average_effect() == forest.average_effect()


def test_a_loaded_predmob_gives_the_same_answers(tmp_path):
    screen = PredMOB(n_estimators=10, alpha=0.9).fit(X, D["score"], treatment=D["drug"])
    screen.save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict(X), screen.predict(X))
    pd.testing.assert_frame_equal(loaded.importance_, screen.importance_)


def test_a_file_of_format_1_still_gives_its_predictions():
    expected = pd.read_csv(FORMAT_1 / "predictions.csv")
    forest = load(FORMAT_1 / "forest.tauforest")
    np.testing.assert_allclose(forest.predict(expected), expected["effect"], rtol=1e-6)
    limits = np.transpose(forest.predict_interval(expected))
    np.testing.assert_allclose(limits, expected[["lower", "upper"]], rtol=1e-6)
    screen = load(FORMAT_1 / "predmob.tauforest")
    np.testing.assert_allclose(screen.predict(expected), expected["predmob"], rtol=1e-6)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), cut=st.booleans())
def test_damage_is_refused_or_harmless(model_file, place, bit, cut):
    content = bytearray(model_file.read_bytes())
    content[at := int(place * len(content))] ^= 1 << bit
    damaged = model_file.with_name("copy")
    damaged.write_bytes(content[:at] if cut else content)
    try:
        loaded = load(damaged)
    except ModelFileError as error:
        assert "is damaged, or is no tauforest model" in str(error)
    else:  # the bit was in the archive's own bookkeeping
        np.testing.assert_array_equal(loaded.predict(X), load(model_file).predict(X))


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "model.json":
                content = json.dumps(json.loads(content) | change)
            new.writestr(name, content)
    return target


def test_newer_and_edited_files_are_refused(model_file, tmp_path):
    with pytest.raises(ModelFileError, match=f"format 4, from tauforest {__version__}"):
        load(rewritten(model_file, tmp_path / "m", {"format": 4}))
    with pytest.raises(ModelFileError, match="checksum"):
        load(rewritten(model_file, tmp_path / "m", {"note": "edited"}))


def test_only_listed_candidates_are_built(tmp_path, monkeypatch):
    fitted(method="calibrated").save(tmp_path / "m")
    monkeypatch.setattr("tauforest.storage.codec.CANDIDATES", {})
    with pytest.raises(ModelFileError, match="unknown candidate 'branches'"):
        load(tmp_path / "m")


def test_a_file_names_the_version_and_no_private_attribute(model_file):
    with zipfile.ZipFile(model_file) as archive:
        text = archive.read("model.json").decode()
    assert (json.loads(text)["format"], json.loads(text)["tauforest"]) == (3, __version__)
    assert '"_' not in text and '_":' not in text


@pytest.mark.parametrize(
    "seed", [np.random.RandomState(0), np.random.default_rng(0), np.int64(3), None]
)
@pytest.mark.filterwarnings("ignore::tauforest.FitWarning")
def test_whatever_fits_can_be_saved(seed, tmp_path):
    forest = ModelForest("ordinal", method="naive", n_estimators=np.int32(20), random_state=seed)
    forest.fit(X.assign(band=pd.cut(D["age"], 3)), pd.qcut(D["score"], 3), D["drug"])
    screen = PredMOB(n_estimators=5, random_state=seed).fit(X, D["score"], D["drug"])
    for model in (forest, screen):
        model.save(tmp_path / "m")
        np.testing.assert_array_equal(load(tmp_path / "m").oob_effect_, model.oob_effect_)


def _set(array, index, value):
    array[index] = value


def _replace(part, **fields):
    for name, value in fields.items():
        object.__setattr__(part, name, value)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda f: _set(f.ensemble.trees.nodes, (0, 0), 3),
        lambda f: _set(f.ensemble.trees.nodes, (0, 1), 0),
        lambda f: _set(f.ensemble.trees.nodes, (0, 1), 10_000),
        lambda f: _set(f.ensemble.trees.nodes, (-1, 2), 10_000),
        lambda f: _set(f.ensemble.trees.members, 0, len(X)),
        lambda f: _set(f.ensemble.trees.starts, (1, 0), -5),
        lambda f: _set(f.ensemble.n_levels, 0, 900),
        lambda f: _set(f.ensemble.rows, 0, len(X)),
        lambda f: _replace(f, table=f.table[:-1]),
        lambda f: _replace(f, table=f.table[:, :-1].copy()),
        lambda f: _replace(f, model=f.model._replace(start=np.zeros(0))),
        lambda f: _replace(f, outcome=dataclasses.replace(f.outcome, kernel="ordinal")),
        lambda f: _set(f.model.constants, 1, 1.0),
    ],
)
def test_arrays_that_would_mislead_compiled_code_are_refused(model_file, spoil, tmp_path):
    forest = load(model_file)
    spoil(forest.record_.forests[0])
    forest.save(tmp_path / "m")
    with pytest.raises(ModelFileError, match=r"\(its [a-z ]+ are inconsistent\)"):
        load(tmp_path / "m")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda m: _set(m.branches, (-1, shapes.N_GATES), 5),
        lambda m: _set(m.branches, (-1, [shapes.N_GATES, shapes.GATES]), [1, 99]),
        lambda m: _set(m.branches, (-1, [shapes.N_TERMS, shapes.TERMS]), [1, -1]),
        lambda m: _set(m.branches, (-1, shapes.GATES + 2), 256),
        lambda m: _replace(m, cuts=m.cuts[:-1]),
        lambda m: _set(m.draw, 0, m.n_draws),
    ],
)
def test_branches_that_would_mislead_compiled_code_are_refused(spoil, tmp_path):
    forest = fitted(method="calibrated")
    spoil(forest.record_.prognosis.shape.model)
    forest.save(tmp_path / "m")
    with pytest.raises(ModelFileError, match=r"\(its [a-z ]+ are inconsistent\)"):
        load(tmp_path / "m")


def test_a_failed_save_leaves_the_old_file(model_file, tmp_path, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    (tmp_path / "m").write_bytes(b"old")
    forest = load(model_file)
    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        forest.save(tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
