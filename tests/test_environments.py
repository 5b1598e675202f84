"""The files in envs/ keep in step with the dependencies in pyproject.toml."""

import re
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NEEDED = {r.name: r.specifier for r in map(Requirement, PROJECT["dependencies"])}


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
