"""Tiny runs of the real DAG, from a copy of the project in a folder with a space in its name."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from made_up_tables import SURVIVAL, USUAL, analysed, dosed, imputed, registry, three_arms

from tauforest.dag.quoting import quoted
from tauforest.reproduction.publish import publish
from tauforest.reproduction.verify import verify

ROOT = Path(__file__).parents[2]
STUDY = {"setups": ["C"], "families": ["normal", "cox"], "n": [200], "p": [5]}
METHODS = ["naive", "robinson_w", "robinson"]
TINY = {"trees": 40, "test_rows": 50, "run": ["main"]}
TINY["studies"] = {"main": STUDY | {"methods": METHODS}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project")
    for name in ("workflow", "config", "profiles", "envs"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    (folder / "python env").symlink_to(sys.prefix)
    snakemake(folder, "--cores", "2")
    return folder


def snakemake(project, *options, fails=False, library=ROOT / "src", sections=None, **settings):
    default = yaml.safe_load((ROOT / "config" / "config.yaml").read_text())
    config = dict.fromkeys(default, False) | (sections or {"simulation": TINY | settings})
    (project / "tiny.yaml").write_text(yaml.safe_dump(config))
    python = project / "python env" / Path(sys.executable).relative_to(sys.prefix)
    run = subprocess.run(
        [python, "-m", "snakemake", *options, "--configfile", "tiny.yaml"],
        cwd=project,
        env=os.environ | {"PYTHONPATH": str(library)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert bool(run.returncode) == fails, run.stdout
    return run.stdout


def due(project, **settings):
    """The rules that a run would execute."""
    output = snakemake(project, "--dry-run", **settings)
    return set(re.findall(r"^(?:simulation_)?(\w+) +\d+$", output, re.MULTILINE)) - {"total"}


def test_writes_the_documented_files(project):
    results = project / "results" / "simulation"
    mse, ratios = (pd.read_csv(results / name) for name in ("mse.csv", "ratios.csv"))
    assert ", ".join(mse) == "setup, overlay, family, n, p, method, replicate, mse"
    assert ", ".join(ratios) == (
        "family, setup, n, p, numerator, denominator, ratio, se_log, lower, upper"
    )
    assert len(mse) == 2 * 2 * len(METHODS)
    means = mse.groupby("method")["mse"].mean()
    assert means["robinson"] < means["naive"] / 2  # setup C is strongly confounded
    html = (project / "results" / "report.html").read_text(encoding="utf-8")
    assert "2 replicates per cell, seed 1" in html
    assert f"{ratios['ratio'][0]:.3f}" in html
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', html))


def test_second_run_has_nothing_to_do(project):
    assert "Nothing to be done" in snakemake(project, "--cores", "2")


def test_results_do_not_depend_on_cores_or_batch_size(project, tmp_path):
    tables = ["results/simulation/mse.csv", "results/simulation/ratios.csv"]
    snakemake(project, *tables, "--cores", "1", "--directory", tmp_path, batch_size=1)
    for table in tables:
        assert (tmp_path / table).read_bytes() == (project / table).read_bytes()


def test_config_change_reruns_only_what_it_affects(project):
    after_forests = {"analysis", "figures_main", "results", "report", "all"}
    assert due(project, trees=41) == {"forests", *after_forests}


@pytest.mark.parametrize(
    ("file", "expected", "spared"),
    [
        ("report/papers/study_figures.py", "figures_main", "analysis"),
        ("core/trees/grow.py", "forests", "nuisances"),
    ],
)
def test_code_change_reruns_only_what_it_affects(project, tmp_path, file, expected, spared):
    library = shutil.copytree(ROOT / "src", tmp_path / "src")
    with open(library / "tauforest" / file, "a") as module:
        module.write("\nEDITED = 1\n")
    rules = due(project, library=library)
    assert expected in rules
    assert spared not in rules


def test_mistyped_key_stops_the_run(project):
    assert "'replicats'" in snakemake(project, "--cores", "1", fails=True, replicats=3)


def test_a_section_is_switched_off_on_the_command_line(project):
    for options, is_due in (([], True), (["--config", "predmob=false"], False)):
        output = snakemake(project, "--dry-run", *options, sections={"predmob": {"runs": 2}})
        assert ("predmob_simulate" in output) == is_due


def test_publish_copies_summaries_and_keeps_the_page(project):
    docs = project / "docs" / "reproduction"
    docs.mkdir(parents=True)
    (docs / "README.md").write_text("kept")
    (docs / "simulation" / "main").mkdir(parents=True)
    (docs / "simulation" / "main" / "outdated.png").touch()
    snakemake(project, "publish", "--cores", "1")
    names = {path.name for path in docs.rglob("*")}
    assert {"README.md", "figure1.png", "table4.tex", "agreement.csv"} <= names
    assert not {"fits.csv", "outdated.png"} & names
    published = ROOT / "src/tauforest/studies/published_values/published_means.csv"
    assert list(pd.read_csv(docs / "means.csv")) == list(pd.read_csv(published))
    verdict = snakemake(project, "verify", "--cores", "1").splitlines()[-1]
    assert verdict.startswith("PASSED") and verdict.endswith("runs: 8; 6 of 6 reruns identical.")
    (docs / "means.csv").write_text((docs / "means.csv").read_text().replace(",0.", ",1.", 1))
    verdict = snakemake(project, "verify", "--cores", "1", fails=True).splitlines()[-1]
    assert verdict.startswith("FAILED") and "means.csv has changed" in verdict


def test_publishing_one_study_keeps_the_others_in_the_tables_that_span_them(project, tmp_path):
    for name in ("main", "later"):
        results = tmp_path / name
        shutil.copytree(project / "results/simulation/main", results / "simulation" / name)
        # So small a study has no published values, and would have no row without made-up ones.
        means = pd.read_csv(results / "simulation" / name / "means.csv")
        means.assign(over_published=2).to_csv(results / "simulation" / name / "means.csv")
        settings = {"run": [name], "studies": {name: STUDY}}
        publish(results, tmp_path / "docs", {"simulation": settings}, [])
    assert set(pd.read_csv(tmp_path / "docs" / "agreement.csv")["study"]) == {"main", "later"}


MINE = """
import numpy as np
from tauforest.studies.setups import Setup

FLAT = Setup("uniform", lambda x: 0.2 + 0.6 * x[1], mu=0, tau=2)

def guess(task):
    return np.full(len(task.test_x), 1.5)
"""


def test_a_user_s_setup_and_method_stand_beside_ours(project, tmp_path):
    file = tmp_path / "my {code} <b> $x.py"
    file.write_text(MINE)
    study = STUDY | {"setups": ["C", "None"], "families": ["normal"], "methods": ["naive", "NA"]}
    own = {
        "own_setups": {"None": {"file": str(file), "name": "FLAT"}},
        "own_methods": {"NA": {"file": str(file), "name": "guess", "families": ["normal"]}},
        "studies": {"main": study},
    }
    snakemake(project, "--cores", "2", "--directory", tmp_path, **own)
    results = tmp_path / "results"
    mse = pd.read_csv(results / "simulation" / "mse.csv", keep_default_na=False)
    assert mse.query("method == 'NA'")["mse"].tolist() == [0.25] * 4  # tau is 1 in C
    table = pd.read_csv(results / "simulation/main/NA_over_naive.csv", keep_default_na=False)
    assert table["Setup"].tolist() == ["C", "None"]
    html = (results / "report.html").read_text(encoding="utf-8")
    assert "MSE of NA over that of Naive" in html and "&lt;b&gt;" in html

    def jobs_after(old, new):
        file.write_text(MINE.replace(old, new))
        output = snakemake(project, "--dry-run", "--directory", tmp_path, **own)
        return dict(re.findall(r"(?m)^simulation_(data|forests|own) +(\d+)$", output))

    assert jobs_after("1.5", "1.4") == {"own": "2"}
    assert jobs_after("tau=2", "tau=3") == {"data": "1", "forests": "1", "own": "1"}


@pytest.fixture(scope="module")
def entry(project):
    """The settings of an analysis that the workflow has run."""
    registry(200).to_csv(project / "made up.csv", index=False)
    entry = USUAL | SURVIVAL | {"file": "made up.csv", "trees": 50, "compare": ["robinson"]}
    entry |= {"better": "higher", "cuts": ["age=50"]}
    snakemake(project, "--cores", "2", sections={"analyses": {"own": entry}})
    return entry


def test_a_config_entry_gives_the_files_of_analyze(project, entry, tmp_path):
    analysed(project / entry["file"], tmp_path, **{k: v for k, v in entry.items() if k != "file"})
    for name in ("effects.csv", "summary.json", "report.html", "tables/subgroups.csv"):
        assert (tmp_path / name).read_bytes() == (
            project / "results/analyses/own" / name
        ).read_bytes()


@pytest.mark.parametrize(
    ("change", "steps"), [({"title": "New"}, {"report"}), ({"horizon": 90}, {"findings", "report"})]
)
def test_a_changed_title_or_horizon_grows_no_forest(project, entry, change, steps):
    rules = due(project, sections={"analyses": {"own": entry | change}})
    assert rules == {"all", *(f"analysis_{step}" for step in steps)}


def test_a_user_s_figure_outlasts_a_new_report(project, entry):
    folder = project / "results/analyses/own"
    (folder / "figures/mine.png").write_text("mine")
    (folder / "report.html").unlink()
    snakemake(project, "--cores", "1", sections={"analyses": {"own": entry}})
    assert (folder / "report.html").exists() and (folder / "figures/mine.png").read_text() == "mine"


def test_a_mistake_in_an_entry_stops_the_run_and_keeps_the_results(project, entry):
    sections = {"analyses": {"own": entry | {"link": "logit"}}}
    assert "--link is one of" in snakemake(project, "--cores", "1", fails=True, sections=sections)
    assert (project / "results/analyses/own/report.html").exists()


def test_each_imputation_is_a_job_and_a_config_entry_pools_as_analyze_does(project, tmp_path):
    imputed(registry(150), m=2).to_csv(project / "long.csv", index=False)
    options = USUAL | {"imputation": ".imp", "trees": 50}
    entry = options | {"file": "long.csv"}
    output = snakemake(project, "--cores", "2", sections={"analyses": {"long": entry}})
    assert len(set(re.findall(r"growing the forest \((.*)\)", output))) == 2
    analysed(project / "long.csv", tmp_path, **options)
    for name in ("effects.csv", "summary.json", "report.html"):
        expected = (tmp_path / name).read_bytes()
        assert (project / "results/analyses/long" / name).read_bytes() == expected
    rules = due(project, sections={"analyses": {"long": entry | {"better": "higher"}}})
    assert {"analysis_findings", "imputations_pool"} <= rules and "analysis_forest" not in rules


def test_entries_with_several_arms_and_with_a_dose_give_the_files_of_analyze(project, tmp_path):
    options = {"arms": {"control": "usual care"}, "dose": {"treatment": None, "dose": "mg"}}
    entries = {
        name: USUAL | own | {"file": f"{name}.csv", "trees": 50} for name, own in options.items()
    }
    for name, table in {"arms": three_arms(150), "dose": dosed(150)}.items():
        table.to_csv(project / f"{name}.csv", index=False)
    snakemake(project, "--cores", "1", sections={"analyses": entries})
    for name, own in options.items():
        analysed(project / f"{name}.csv", tmp_path / name, **own)
        for file in ("effects.csv", "summary.json", "report.html"):
            expected = (tmp_path / name / file).read_bytes()
            assert (project / "results/analyses" / name / file).read_bytes() == expected


def test_the_predmob_rules_judge_the_paper_s_claims(project, tmp_path):
    tiny = {"runs": 2, "runs_per_job": 2, "trees": 5, "gbsg2": {"runs": 1, "trees": 30}}
    snakemake(project, "--cores", "2", "--directory", tmp_path, sections={"predmob": tiny})
    results = tmp_path / "results"
    assert set(pd.read_csv(results / "predmob" / "accuracy.csv")["run"]) == {0, 1}
    published = pd.read_csv(ROOT / "docs" / "reproduction" / "predmob" / "claims.csv")
    assert list(pd.read_csv(results / "predmob" / "claims.csv")["claim"]) == list(
        published["claim"]
    )
    assert "GBSG2" in (results / "report.html").read_text(encoding="utf-8")
    publish(results, tmp_path / "docs", {"predmob": tiny | {"seed": 1}}, [])
    (evidence,) = verify(tmp_path / "docs", ROOT / "workflow/resources/gbsg2/gbsg2.csv", seed=1)
    assert (evidence.faults, evidence.tables, len(evidence.reruns)) == ([], 1, 3)


def test_a_repeated_study_joins_its_batches_also_under_its_earlier_name(project, tmp_path):
    tiny = {"seed": 1, "runs": 2, "runs_per_job": 1, "trees": 20}
    earlier = {"decisions": tiny, "designs": False, "imputation": tiny | {"runs": 9}}
    snakemake(project, "--cores", "2", "--directory", tmp_path, sections=earlier)
    summary = pd.read_csv(tmp_path / "results" / "real_tables" / "summary.csv")
    assert summary["runs"].max() == 2
    assert "by covariate" in (tmp_path / "results" / "report.html").read_text(encoding="utf-8")
    publish(tmp_path / "results", tmp_path / "docs", {"real_tables": tiny}, [])
    (evidence,) = verify(tmp_path / "docs", Path(), seed=1)
    assert (evidence.faults, evidence.tables, len(evidence.reruns)) == ([], 1, 2)


def test_the_interpreter_is_quoted_for_the_system_s_shell():
    assert quoted(r"C:\Program Files\python.exe", "nt") == r'"C:\Program Files\python.exe"'
    assert quoted(r"C:\env\python.exe", "nt") == r"C:\env\python.exe"
    assert quoted("/my env/python", "posix") == "'/my env/python'"
