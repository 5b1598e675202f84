"""Every feature on a small, a long and a wide table, as a multiple of grf's default forest.

To add a feature, add a line to FITS, QUESTIONS or COMMANDS.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from benchmarks.commands import COX, REPOSITORY, options, tauforest
from benchmarks.peers import yardstick
from benchmarks.registry import Registry
from benchmarks.task import RSCRIPT, timed
from benchmarks.usage import usage_of
from tauforest import ModelForest, PredMOB, load
from tauforest.families.registry import FAMILIES

SHAPES = {"small": (2000, 15), "long": (30_000, 25), "wide": (500, 200)}  # rows, covariates
SEED = 2  # the tables that the code was profiled on have other seeds and shapes


def _fit(cohort: Registry, family: str = "cox", method: str = "calibrated", **given: Any) -> Any:
    return ModelForest(family, method=method).fit(
        cohort.X, cohort.y(family), cohort.treated, **given
    )


def _arms(cohort: Registry) -> ModelForest:
    arm = cohort.treated * (1 + _rows(cohort) % 2)
    return ModelForest("cox").fit(cohort.X, cohort.y("cox"), arm, control=0)


def _dose(cohort: Registry) -> pd.DataFrame:
    dose = cohort.treated * (1 + _rows(cohort) % 20)
    return ModelForest("cox").fit(cohort.X, cohort.y("cox"), dose=dose).dose_response()


def _competing(cohort: Registry) -> pd.DataFrame:
    y = cohort.y("cox").assign(event=lambda y: y.event * (1 + _rows(cohort) % 2))
    return ModelForest("cox").fit(cohort.X, y, cohort.treated, cause=1).absolute_effects()


def _emulated(cohort: Registry) -> pd.DataFrame:
    y = cohort.y("cox")
    began = y["time"] * (_rows(cohort) % 10) / 10
    y = y.assign(treatment_time=began.where(cohort.treated == 1))
    return ModelForest("cox").fit(cohort.X, y).absolute_effects()


def _predmob(cohort: Registry) -> PredMOB:
    return PredMOB("weibull").fit(cohort.X, cohort.y("weibull"), cohort.treated, ["x0", "x1", "x4"])


def _saved_and_loaded(forest: ModelForest, _: Registry) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        forest.save(Path(folder, "model"))
        return load(Path(folder, "model"))


def _report(forest: ModelForest, _: Registry) -> None:
    with tempfile.TemporaryDirectory() as folder:
        forest.report(Path(folder, "report.html"), better="higher")


def _rows(cohort: Registry) -> np.ndarray:
    return np.arange(len(cohort.X))


FITS: dict[str, Callable[[Registry], Any]] = {
    **{f"fit, {family}": partial(_fit, family=family) for family in FAMILIES},
    "fit, clusters": lambda cohort: _fit(cohort, groups=_rows(cohort) % 40),
    "fit, weights": lambda cohort: _fit(cohort, sample_weight=1 + _rows(cohort) % 3),
    "fit, missing outcomes": lambda cohort: _fit(cohort, observed=_rows(cohort) % 10 > 0),
    "fit, strata": lambda cohort: _fit(cohort, strata=_rows(cohort) % 10),
    "fit, modifiers and their curves": lambda c: _fit(c, modifiers=["x0", "x1", "x2"]).estimates(),
    "fit, three arms": _arms,
    "fit, a dose and its curve": _dose,
    "fit, competing risks and incidence": _competing,
    "fit, sequential trials and survival": _emulated,
    "robinson, out of bag": lambda cohort: _fit(cohort, method="robinson").oob_effect_,
    "PredMOB": _predmob,
}

#: Asked in this order of one Cox fit, with a second cohort at hand. Later ones reuse the models
#: that earlier ones needed.
QUESTIONS: dict[str, Callable[[ModelForest, Registry], Any]] = {
    "predict_interval": lambda forest, new: forest.predict_interval(new.X),
    "predict_difference": lambda forest, new: forest.predict_difference(new.X),
    "predict_curves, 100 patients": lambda forest, new: forest.predict_curves(new.X[:100]),
    "average_effect": lambda forest, _: forest.average_effect(),
    "heterogeneity_test": lambda forest, _: forest.heterogeneity_test(),
    "best_linear_projection": lambda forest, _: forest.best_linear_projection(["x1", "x2"]),
    "importance_": lambda forest, _: forest.importance_,
    "benefit_groups": lambda forest, _: forest.benefit_groups(),
    "absolute_effects": lambda forest, _: forest.absolute_effects(),
    "absolute_effects, in another table": lambda forest, new: forest.absolute_effects(target=new.X),
    "survival_curves": lambda forest, _: forest.survival_curves(),
    "risk_groups": lambda forest, _: forest.risk_groups(),
    "ranking": lambda forest, _: forest.ranking("higher"),
    "treatment_rule": lambda forest, _: forest.treatment_rule("higher"),
    "sensitivity": lambda forest, _: forest.sensitivity(),
    "validate": lambda forest, new: forest.validate(new.X, new.y("cox"), new.treated),
    "plot": lambda forest, _: forest.plot(better="higher"),
    "report": _report,
    "save and load": _saved_and_loaded,
}

_SETTINGS = COX | {"better": "higher"}
_ANALYZE = ["analyze", *options(_SETTINGS), "--cores=1"]

#: Run in this order, in a folder with first.csv, harmed.csv, second.csv and config.yaml.
COMMANDS = {
    "analyze": [*_ANALYZE, "first.csv", "--out=out"],
    "analyze, with a harm": [*_ANALYZE, "harmed.csv", "--harm=harm", "--out=harm"],
    "analyze, for another table": [*_ANALYZE, "first.csv", "--target=second.csv", "--out=target"],
    "predict": ["predict", "out/model.tauforest", "second.csv", "--out=predicted.csv"],
    "validate": ["validate", "out/model.tauforest", "second.csv", "--out=validated"],
    "the workflow": ["reproduce", "--cores=1", "--configfile=config.yaml"],
    "the workflow, with nothing to do": ["reproduce", "--cores=1", "--configfile=config.yaml"],
}

Timings = Iterator[tuple[str, float]]


def _library(first: Registry, second: Registry) -> Timings:
    with warnings.catch_warnings(action="ignore"):
        for name, fit in FITS.items():
            fit(Registry.draw(200, 10))  # loads the compiled code and LightGBM
            yield name, timed(partial(fit, first))[0]
        forest = _fit(first)
        for name, question in QUESTIONS.items():
            yield name, timed(partial(question, forest, second))[0]


def _commands(first: Registry, second: Registry) -> Timings:
    with tempfile.TemporaryDirectory() as folder:
        first.table("cox").to_csv(Path(folder, "first.csv"), index=False)
        harm = np.random.default_rng(SEED).random(len(first.X)) < 0.1 + 0.05 * first.treated
        first.table("cox").assign(harm=1 * harm).to_csv(Path(folder, "harmed.csv"), index=False)
        second.table("cox").to_csv(Path(folder, "second.csv"), index=False)
        config = {"analyses": {"registry": {"file": "first.csv", **_SETTINGS}}}
        Path(folder, "config.yaml").write_text(yaml.safe_dump(config))
        for name, arguments in COMMANDS.items():
            yield name, tauforest(*arguments, cwd=folder).cpu_seconds
        install = f"install.packages('{REPOSITORY / 'src/r'}', '.', repos = NULL, type = 'source')"
        usage_of(RSCRIPT, "-e", install, cwd=folder)
        in_r = {"cwd": folder, "R_LIBS": folder, "RETICULATE_PYTHON": sys.executable}
        for task in ("analyze", "fit and predict"):
            usage = usage_of(RSCRIPT, REPOSITORY / "benchmarks/from_r.R", task, **in_r)
            yield f"{task}, from R", usage.cpu_seconds


def _on_all_shapes(measure: Callable[[Registry, Registry], Timings]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            shape: dict(measure(Registry.draw(*size, SEED), Registry.draw(*size, SEED + 1)))
            for shape, size in SHAPES.items()
        }
    )
    ratios = (table / yardstick()).add_suffix("_over_grf")
    return table.add_suffix("_seconds").join(ratios).reset_index(names="feature")


library = partial(_on_all_shapes, _library)
commands = partial(_on_all_shapes, _commands)
