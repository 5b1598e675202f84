"""A user's own setups and methods: what they get, and how each mistake is named."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from tauforest.dag.user_code import digest
from tauforest.errors import InputError
from tauforest.report.papers.latex import latex_table
from tauforest.studies.contrasts import contrasts_among
from tauforest.studies.own import judge_own, own_method, own_setup
from tauforest.studies.plan import Plan
from tauforest.studies.simulate import simulate

ROOT = Path(__file__).parents[2]
HEAD = "import numpy as np\nfrom tauforest.studies.setups import Setup\n"


def entry(folder, source):
    (folder / "mine.py").write_text(HEAD + source)
    return {"file": str(folder / "mine.py"), "name": "it"}


def drawn(folder, source, n=100):
    return simulate("S", n, 5, 1, 1, 20, own_setup("S", entry(folder, source), 5))


def judged(folder, source, family="normal"):
    data = simulate("C", 100, 5, 1, 1, 20)  # tau is 1
    return judge_own("M", own_method("M", entry(folder, source)), data, family, True), data


def test_data_follow_the_user_s_setup(tmp_path):
    data = drawn(
        tmp_path,
        "it = Setup(lambda n, p, rng: rng.exponential(size=(n, p)), 0.3, lambda x: 2 * x[2], -1.5)",
        n=20_000,
    )
    terms = np.column_stack([data["x"][:, 1], data["treatment"]])
    assert np.linalg.lstsq(terms, data["normal_plain"])[0] == pytest.approx([2, -1.5], abs=0.06)
    assert data["x"].min() > 0 and data["treatment"].mean() == pytest.approx(0.3, abs=0.02)


def test_a_method_is_judged_against_the_truth_and_cannot_spoil_the_data(tmp_path):
    source = """def it(task):
    assert list(task.y) == ["time", "event"] and task.propensity is None
    task.x[:], task.treatment[:] = 0, 0
    return [3] * len(task.test_x)"""
    found, data = judged(tmp_path, source, "cox")
    assert found == {"mse": 4} and data["x"].any() and data["treatment"].any()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("it = lambda task: np.ones((20, 1))", r"M, in the normal .* shape \(20,\), not \(20, 1\)"),
        ("it = lambda task: 0.5", r"shape \(20,\), not \(\)"),
        ("it = lambda task: None", "must give numbers, not None"),
        ("it = lambda task: [[1], []]", "must give numbers"),
        ("it = lambda task: [np.nan] + 19 * [0]", "NaN or infinity in 1 of 20"),
        ("it = lambda task: np.ones(20)", "an MSE of 0"),
        ("it = lambda task: 1 / 0", "M, in the normal family, raised ZeroDivisionError"),
        ("def it(task): raise SystemExit(0)", "raised SystemExit"),
        ("import not_installed", "M cannot be loaded: .*mine.py raised ModuleNotFoundError"),
        ("it = 3", "must be a function, not int"),
    ],
)
def test_a_method_s_mistake_is_named(tmp_path, source, message):
    with pytest.raises(InputError, match=message):
        judged(tmp_path, source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("dict()", "must be a Setup, not dict"),
        ("Setup('gamma', 0.5, 0, 1)", "covariates must be 'uniform', 'normal' or a function"),
        ("Setup(lambda n, p, rng: np.ones(n), 0.5, 0, 1)", r"covariates .* \(100, 5\), not"),
        ("Setup('normal', lambda x: x[1], 0, 1)", "propensity must lie between 0 and 1"),
        ("Setup('normal', 50, 0, 1)", "propensity must lie between 0 and 1"),
        ("Setup('normal', 0.5, lambda x: x[0], 1)", r"mu, given x\[1\] to x\[5\], raised KeyError"),
        ("Setup('normal', 0.5, 0, lambda x: x[1] * np.nan)", "In the setup S, tau gave NaN"),
        ("Setup('normal', 0.5, 0, 1, hidden=(0,))", r"can hide some of x\[1\] to x\[5\]"),
    ],
)
def test_a_setup_s_mistake_is_named(tmp_path, source, message):
    with pytest.raises(InputError, match=message):
        drawn(tmp_path, f"it = {source}")


def example():
    default, own = (
        yaml.safe_load((ROOT / name).read_text())["simulation"]
        for name in ("config/config.yaml", "examples/econml.yaml")
    )
    return default | own


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("EconML", {"file": "absent.py"}, "own_methods.EconML: There is no file absent.py"),
        ("EconML", {"file": "README.md"}, "README.md is not valid Python"),
        ("EconML", {"name": "forest"}, "does not define 'forest'. It has: .*causal_forest"),
        ("EconML", {"families": ["cox"]}, "'EconML' serves cox, but the study also has normal"),
        ("Robinson-W", {}, "clashes with 'robinson_w'"),
        ("econml", {}, "clashes with 'EconML'"),
        ("mine_honest", {}, "has '_honest'"),
        *[(name, {}, "must start with a letter") for name in ("=A1", "a/b", "a b", "<b>", "a\n")],
    ],
)
def test_a_mistake_in_the_config_is_named_before_any_job(monkeypatch, name, change, message):
    monkeypatch.chdir(ROOT)
    config = example()
    Plan(config)
    config["own_methods"][name] = config["own_methods"]["EconML"] | change
    with pytest.raises(InputError, match=message):
        Plan(config)


def test_a_user_s_method_is_set_against_every_other():
    pairs = contrasts_among(["B", "naive", "A", "robinson"])
    assert sorted(map("/".join, pairs)) == [
        *["A/B", "A/naive", "A/robinson", "B/naive", "B/robinson", "robinson/naive"]
    ]


SOURCE = """import helper
SCALE, OTHER = 2, 3
SHIFT = 4
TREES = 500
OPTIONS = {}
OPTIONS["depth"] = 5
def part(x): return SHIFT + x * SCALE + OPTIONS["depth"] + helper.value
it = Setup("normal", 0.5, part, 1)
second = Setup("uniform", 0.25, 0, 1)
def method(task): return TREES  # a remark
"""


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        *[(old, "7", True) for old in ("2, 3", "4", "0.5", "helper.value")],
        ("= 5\n", "= 6\n", True),
        ("value = 1", "value = 2", True),
        *[(old, "7", False) for old in ("500", "0.25", "return TREES", "a remark")],
    ],
)
def test_only_an_edit_that_can_reach_a_name_changes_its_digest(tmp_path, old, new, counts):
    digests = set()
    for name, edit in (("before", ("", "")), ("after", (old, new))):
        (folder := tmp_path / name).mkdir()
        (folder / "helper.py").write_text("value = 1".replace(*edit))
        source = SOURCE.replace(*edit)
        digests.add(digest(Path(entry(folder, source)["file"]), "it"))
    assert (len(digests) == 2) == counts


def test_latex_has_names_as_text_and_tau_as_a_symbol():
    text = latex_table(pd.DataFrame({"Method": ["my_net", "Robinson-τ"]}), "my_net at 95%")
    assert r"my\_net \\" in text and r"{my\_net at 95\%}" in text and r"Robinson-$\tau$" in text
