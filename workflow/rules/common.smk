"""Shared by all rules: the checked config, code digests, resources and the lists of results."""

import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

from tauforest.dag.config import REPEATED, check_config, is_switched_off, migrate_config
from tauforest.dag.digest import code_digest
from tauforest.dag.process import take_over_process
from tauforest.dag.quoting import quoted
from tauforest.dag.slurm import PLUGIN, end_cancelled_jobs

take_over_process()
if PLUGIN in sys.modules:  # Snakemake imports each plugin that is installed
    end_cancelled_jobs(sys.modules[PLUGIN])

ROOT = Path(workflow.basedir)
ENV = str(ROOT / "envs" / "conda.yaml")
GBSG2 = ROOT / "workflow" / "resources" / "gbsg2" / "gbsg2.csv"

# Snakemake pastes sys.executable into shell commands unquoted, so a space in it breaks every job.
sys.executable = quoted(sys.executable)

migrate_config(config)
if problems := check_config(config, ROOT / "workflow" / "schemas"):
    raise WorkflowError("\n  ".join(["The config is not valid:", *problems]))
for section in [name for name, value in config.items() if not value or is_switched_off(value)]:
    del config[section]

# Rule files append the files that `rule all` asks for, and their parts of results/report.html.
TARGETS = []
SECTIONS = []


def code(script, only=None):
    """A digest of a script and the library code that it uses. In `params`, an edit reruns the rule."""
    return code_digest(ROOT / "workflow" / "scripts" / script, only=only)


def per_attempt(amount):
    """A resource that grows with each retry."""
    return lambda wildcards, attempt: amount * attempt


def batches(section):
    """The runs of each job as "first-last", for a section with `runs` and `runs_per_job`."""
    runs, size = section["runs"], section["runs_per_job"]
    return [f"{first}-{min(first + size, runs) - 1}" for first in range(0, runs, size)]
