"""A step as a job of the workflow."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tauforest.analysis import paths
from tauforest.dag.job import log_to
from tauforest.dag.process import take_over_process
from tauforest.errors import InputError, NotEstimable
from tauforest.tables.settings import Settings


def run_step(step: Callable[[Path, Settings, int], None], job: Any) -> None:
    """Run `step` for `job`, the object that a workflow script knows as `snakemake`."""
    take_over_process()
    log_to(job.log[0])
    folder = Path(paths.IN_WORKFLOW.format(analysis=job.wildcards.analysis))
    try:
        step(folder, Settings(**job.params.settings), job.threads)
    except (InputError, NotEstimable) as error:
        sys.exit(f"Error: {error}")
