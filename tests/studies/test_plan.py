from copy import deepcopy
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from tauforest.dag.config import check_config
from tauforest.studies.plan import Job, Plan

ROOT = Path(__file__).parents[2]
DEFAULT, PAPER = (
    yaml.safe_load((ROOT / "config" / name).read_text()) for name in ("config.yaml", "paper.yaml")
)
JOB = " ".join(f"{{{name}}}" for name in Job._fields)


def config(changes):
    merged = deepcopy(DEFAULT)
    update_config(merged, changes)
    return merged


def work(**changes):
    plan = Plan(config({"simulation": changes})["simulation"])
    jobs = plan.files(JOB, *plan.studies)
    return {job: plan.fits(dict(zip(Job._fields, job.split(), strict=True))) for job in jobs}


@pytest.mark.parametrize("changes", [{}, PAPER, {"simulation": False}])
def test_shipped_configs_are_valid(changes):
    assert check_config(config(changes), ROOT / "workflow/schemas") == []


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"replicats": 5}, "'replicats' was unexpected"),
        ({"replicates": 5.0}, "simulation.replicates"),
        ({"trees": -1}, "simulation.trees"),
        ({"studies": {"main": {"families": ["coxx"]}}}, "main.families.0: 'coxx'"),
        ({"studies": {"main": {"n": [800, 800]}}}, "main.n"),
        ({"studies": {"gao": {"families": ["ordinal"]}}}, "gao.families.0: 'ordinal'"),
    ],
)
def test_bad_config_is_named(changes, named):
    (problem,) = check_config(config({"simulation": changes}), ROOT / "workflow/schemas")
    assert named in problem


def test_unknown_study_and_setup_are_named():
    with pytest.raises(ValueError, match="'mian' is not one of the studies"):
        work(run=["mian"])
    with pytest.raises(ValueError, match=r"main\.setups: 'E'"):
        work(studies={"main": {"setups": ["E"]}})
    with pytest.raises(ValueError, match=r"main\.methods: 'robinsn' is not one of naive"):
        work(studies={"main": {"methods": ["robinsn"]}})


def test_full_main_study_has_the_papers_24000_forests():
    jobs = work(**PAPER["simulation"] | {"run": ["main"]})
    assert sum(map(len, jobs.values())) == 24_000


def test_more_replicates_or_supplements_leave_finished_jobs_alone():
    before = work(run=["main"])
    assert before.items() < work(run=["main"], replicates=5).items()
    assert before.items() < work(run=["main", "gao", "blended", "calibrated"]).items()
