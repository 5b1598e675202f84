"""The files in envs/ keep in step with the dependencies in pyproject.toml."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
WITH_WORKFLOW = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["workflow"]
NEEDED = {r.name: r.specifier for r in map(Requirement, WITH_WORKFLOW)}


def test_the_conda_environment_has_each_dependency_with_its_bounds():
    *listed, others = yaml.safe_load((ROOT / "envs" / "conda.yaml").read_text())["dependencies"]
    listed += others["pip"]
    conda = {r.name.removesuffix("-base"): r.specifier for r in map(Requirement, listed)}
    del conda["python"], conda["pip"]
    assert conda | {"snakemake": NEEDED["snakemake"]} == NEEDED  # conda-forge has no Snakemake


def test_the_lock_is_within_the_bounds():
    lock = (ROOT / "envs" / "requirements.lock").read_text()
    locked = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", lock))
    assert [name for name, bounds in NEEDED.items() if locked[name] not in bounds] == []


def test_the_library_and_the_command_import_nothing_of_the_workflow_s_extra():
    code = """
import sys
sys.modules.update(snakemake=None, jsonschema=None, referencing=None)
from tauforest import *
from tauforest.cli import analyze, example, options, pipeline, predict, validate
from tauforest.steps import analyze, findings, forest, markers, pool, report
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
