import asyncio
import logging

import snakemake_executor_plugin_slurm as plugin

from tauforest.dag.slurm import PLUGIN, end_cancelled_jobs


def test_the_plugin_takes_cancelled_and_preempted_jobs_for_ended(monkeypatch):
    monkeypatch.setattr(plugin, "query_job_status", plugin.query_job_status)  # to restore it
    end_cancelled_jobs(plugin)
    sacct = r"printf '1|CANCELLED by 1000\n2|PREEMPTED\n3|RUNNING\n4|COMPLETED\n'"
    states, _ = asyncio.run(plugin.query_job_status(sacct, logging.getLogger()))
    assert list(states.values()) == ["CANCELLED", "CANCELLED", "RUNNING", "COMPLETED"]
    assert asyncio.run(plugin.query_job_status("false", logging.getLogger())) == (None, None)
    assert plugin.__name__ == PLUGIN
