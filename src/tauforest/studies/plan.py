"""From the config's studies to the workflow's jobs. A fit that studies share is made once.

A job takes one design (setup, overlay, N, P) and one batch of replicates through all families.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from tauforest.errors import InputError
from tauforest.studies.methods import WITH_NUISANCES, group_of
from tauforest.studies.names import check_names, check_study

Study = Mapping[str, Any]


class Job(NamedTuple):
    """The wildcards of a job that fits forests."""

    setup: str
    overlay: str
    n: str
    p: str
    first: str
    last: str
    group: str


class Fit(NamedTuple):
    replicate: int
    family: str
    method: str


class Plan:
    """The work that the config's `simulation` section asks for."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.batch_size, self.trees = config["batch_size"], config["trees"]
        check_names(config)
        self.studies = {name: _study(config, name) for name in config["run"]}
        self._fits: dict[Job, set[Fit]] = defaultdict(set)
        for study in self.studies.values():
            for job, fit in self._work(study):
                self._fits[job].add(fit)

    def _work(self, study: Study) -> Iterator[tuple[Job, Fit]]:
        overlay = "overlay" if study["overlay"] else "plain"
        grid = [study[key] for key in ("setups", "n", "p", "families", "methods")]
        grid.append(range(study["replicates"]))
        for setup, n, p, family, method, r in product(*grid):
            before = r - r % self.batch_size
            numbers = map(str, (n, p, before + 1, before + self.batch_size))
            job = Job._make((setup, overlay, *numbers, group_of(method)))
            yield job, Fit(r + 1, family, method)

    def files(self, pattern: str, *studies: str) -> list[str]:
        """`pattern`, filled in for each job that these studies need."""
        jobs = {job for name in studies for job, _ in self._work(self.studies[name])}
        return [pattern.format(**job._asdict()) for job in sorted(jobs)]

    def fits(self, wildcards: Mapping[str, str]) -> list[list[Any]]:
        """The replicate, family and method of each forest of a job."""
        return [list(fit) for fit in sorted(self._fits[Job(**wildcards)])]

    def families(self, wildcards: Mapping[str, str]) -> dict[int, list[str]]:
        """For each replicate of a batch, the families that need nuisances."""
        needed = defaultdict(set)
        for group in WITH_NUISANCES:
            for fit in self._fits[Job(**wildcards, group=group)]:
                needed[fit.replicate].add(fit.family)
        return {replicate: sorted(needed[replicate]) for replicate in sorted(needed)}

    def minutes(self, wildcards: Mapping[str, str]) -> int:
        """A time limit for a job's forests, or without a group for its nuisances.

        It allows several times what was measured at N = 1600 and P = 20 (docs/slurm.md).
        """
        size = max(1, int(wildcards["n"]) / 1600) * max(1, int(wildcards["p"]) / 20)
        if "group" in wildcards:
            each = (2 if wildcards["group"] in WITH_NUISANCES else 15) * max(1, self.trees / 500)
            seconds = each * len(self.fits(wildcards))
        else:
            seconds = 2 * sum(map(len, self.families(wildcards).values()))
        return 5 + math.ceil(size * seconds / 60)


def own_job(wildcards: Mapping[str, str]) -> dict[str, str]:
    """The wildcards of a job of a user's `method`, with that method's `group` in its place."""
    job = dict(wildcards.items())
    job["group"] = group_of(job.pop("method"))
    return job


def _study(config: Mapping[str, Any], name: str) -> Study:
    if name not in config["studies"]:
        raise InputError(
            f"simulation.run: {name!r} is not one of the studies {', '.join(config['studies'])}"
        )
    study = {"replicates": config["replicates"], "published": "paper", **config["studies"][name]}
    check_study(config, name)
    return study
