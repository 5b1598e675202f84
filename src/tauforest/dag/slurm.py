"""Letting Snakemake's SLURM plugin see that a cancelled or preempted job has ended.

The plugin takes any state that it does not know for a running job, and waits for ever. It knows
neither sacct's "CANCELLED by 1000" nor a final "PREEMPTED", and has no setting for them. Its status
query is not public, so pyproject.toml bounds its version from above.
"""

from typing import Any

PLUGIN = "snakemake_executor_plugin_slurm"


def end_cancelled_jobs(plugin: Any) -> None:
    """Make the plugin's module report such jobs as cancelled, so that Snakemake retries them.

    profiles/slurm forbids requeueing, so SLURM itself never resumes a preempted job.
    """
    query = plugin.query_job_status

    async def query_job_status(*arguments: Any) -> tuple[Any, Any]:
        states, seconds = await query(*arguments)
        for job, state in (states or {}).items():
            if state.startswith(("CANCELLED", "PREEMPTED")):
                states[job] = "CANCELLED"
        return states, seconds

    plugin.query_job_status = query_job_status
