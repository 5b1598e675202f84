"""results/report.html: each study's section, then how the run was made."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from tauforest.report.page import Section, page, render, versions


def reproduction_page(sections: Sequence[Section], config: Mapping[str, Any]) -> str:
    unshared = json.loads(json.dumps(config))  # or YAML writes repeated lists as references
    settings = yaml.safe_dump(unshared, sort_keys=False, default_flow_style=None)
    run = render("run.html", versions=versions(), settings=settings)
    return page(
        "tauforest: the papers, reproduced",
        [*sections, Section("Settings and versions", run)],
        lead="Model-based forests for observational data, and predMOB. One run of the workflow "
        "computed every result on this page, except those marked as published.",
    )
