"""Running the Snakemake workflow, from an installed package or a checkout."""

import os
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from tauforest.errors import InputError

PACKAGE = Path(__file__).parents[1]


def snakemake_command(*options: str) -> list[str]:
    """The command that runs the workflow with these options."""
    snakefile = PACKAGE / "pipeline" / "Snakefile"
    if not snakefile.exists():
        snakefile = PACKAGE.parents[1] / "Snakefile"
    # -P: a user's numpy.py or random.py in the current folder must not shadow the library.
    return [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(snakefile), *options]


def reproduce(options: Sequence[str]) -> int:
    """`tauforest reproduce`. It uses all cores, unless an option or a profile decides."""
    if find_spec("snakemake") is None:
        raise InputError(
            "reproduce needs Snakemake, which comes with tauforest's extra `workflow`. In the "
            'checkout, run: pip install ".[workflow]"'
        )
    chosen = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")
    is_chosen = any(option.startswith(chosen) for option in options)
    cores = [] if is_chosen or os.environ.get("SNAKEMAKE_PROFILE") else ["--cores=all"]
    return subprocess.call(snakemake_command(*cores, *options))
