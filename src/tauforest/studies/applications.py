"""The applications: settings for the tables that the first paper analyses, and for Rotterdam."""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from tauforest.errors import InputError
from tauforest.tables.settings import Settings

_AS_IN_THE_PAPER = {"compare": ["naive", "robinson"], "max_missing": 0.5}

APPLICATIONS: dict[str, dict[str, Any]] = {
    "rotterdam": {
        "file": str(files("tauforest") / "data" / "rotterdam.csv"),
        "title": "Hormonal therapy and survival in node-positive breast cancer",
        "source": "The data are from the Rotterdam tumour bank, by way of R's survival package.",
        "treatment": "hormon",
        "arm_names": ["Hormonal therapy", "No hormonal therapy"],
        "event_name": "death",
        "family": "cox",
        "time": "dtime",
        "event": "death",
        "where": ["nodes > 0"],
        "covariates": ["year", "age", "meno", "size", "grade", "nodes", "pgr", "er", "chemo"],
        "horizon": 1826,
        "better": "higher",
        "time_unit": "days",
        **_AS_IN_THE_PAPER,
    },
    "als_survival": {
        "title": "Riluzole and survival in ALS",
        "source": "The data are from PRO-ACT, as shipped in R's TH.data package: a close relative "
        "of the paper's table, which has 2,199 treated patients.",
        "treatment": "Riluzole",
        "arm_names": ["Riluzole", "No riluzole"],
        "family": "cox",
        "time": "survival.time",
        "event": "cens",
        "event_value": 1,  # despite the column's name, 1 is a death
        "event_name": "death",
        "censor_at": 750,
        "horizon": 365,
        "better": "higher",
        "time_unit": "days",
        **_AS_IN_THE_PAPER,
    },
    "als_handwriting": {
        "title": "Riluzole and handwriting after six months in ALS",
        "treatment": "Riluzole",
        "arm_names": ["Riluzole", "No riluzole"],
        "family": "ordinal",
        "outcome": "handwriting_6",
        "baseline": "handwriting_0",
        "levels": [0, 1, 2, 3, 4],
        "better": "higher",
        **_AS_IN_THE_PAPER,
    },
}


def configured_analyses(config: Mapping[str, Any]) -> dict[str, Settings]:
    """The settings of each analysis: the applications that are switched on, then the user's own."""
    applications = {
        name: APPLICATIONS[name] | changes
        for name, changes in config.get("applications", {}).items()
        if changes not in (None, False)
    }
    checked = {}
    for name, entry in (applications | config.get("analyses", {})).items():
        try:
            checked[name] = Settings(**entry)
        except InputError as error:
            raise InputError(f"In the analysis {name}: {error}") from None
    return checked
