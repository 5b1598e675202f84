"""The Python side of the R package. It moves data and messages, and estimates nothing.

reticulate's own conversion of data frames is not used: it cannot read pandas 3's text columns.
"""

import dataclasses
import inspect
import typing
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import tauforest
from tauforest import InputError, ModelForest, NotEstimable, TargetTrial
from tauforest.estimates.table import Estimates
from tauforest.tables.settings import Settings

load = tauforest.load


def column(kind: str, values: np.ndarray, levels: list[str], name: str | None) -> pd.Series:
    """An R vector, from its numbers or from its levels' codes. NaN is missing."""
    series = pd.Series(np.array(values, float), name=name)
    series = series.mask(series.isna())  # R's NA is a kind of NaN at which numpy's arithmetic warns
    if kind in ("character", "factor", "ordered"):
        codes = series.fillna(0).astype(int) - 1
        labels = pd.Series(pd.Categorical.from_codes(codes, levels, kind == "ordered"), name=name)
        return labels.astype("str") if kind == "character" else labels
    if kind == "date":
        return pd.to_datetime(series, unit="s")
    if kind == "logical" and not series.hasnans:
        return series.astype(bool)
    is_whole = ((series % 1 == 0) & (series.abs() < 2**53)).all()
    return series.astype(np.int64) if is_whole else series


def frame(columns: dict[str, pd.Series], as_is: bool | str | list[str] | None) -> pd.DataFrame:
    """A data frame, in which the user vouches for the columns `as_is`."""
    table = pd.DataFrame(columns)
    table.attrs["as_is"] = as_is
    return table


def run(function: Callable[..., Any], arguments: dict[str, Any]) -> tuple[Any, list[list[str]]]:
    """The function's value, and the kind and text of each warning and of an error in the input."""
    value, errors = None, []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            value = function(**arguments)
        except InputError as error:
            errors = [["InputError", str(error)]]
        except NotEstimable as error:
            errors = [["NotEstimable", str(error)]]
    return value, [[each.category.__name__, str(each.message)] for each in caught] + errors


def plain(value: Any) -> Any:
    """An answer in types that reticulate converts. A table is a dict with the key "(columns)"."""
    if isinstance(value, pd.Series):
        value = value.to_frame(value.name or "value")
    if isinstance(value, pd.DataFrame):
        return {"(columns)": {str(name): _cells(cells) for name, cells in _flat(value).items()}}
    if isinstance(value, np.ndarray):
        return _cells(pd.Series(value)) if value.ndim == 1 else value.astype(float)
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        # A ranking's `Estimates` only repeat its other fields.
        value = {name: item for name, item in fields.items() if not isinstance(item, Estimates)}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its index, and the measure that heads it, as columns."""
    measure, index = table.columns.name, table.index
    is_count = index.names == [None] and index.equals(pd.RangeIndex(len(index)))
    table = table.reset_index(drop=is_count, names=[name or "term" for name in index.names])
    if measure and "measure" not in table:
        table.insert(0, "measure", measure)
    return table


def _cells(cells: pd.Series) -> np.ndarray | list[str | None]:
    cells = cells.infer_objects()
    if cells.dtype.kind in "biuf":
        is_flag = cells.dtype.kind == "b" and not cells.hasnans
        return cells.to_numpy(bool) if is_flag else cells.to_numpy(float, na_value=np.nan)
    return [None if pd.isna(cell) else str(cell) for cell in cells]


def fit(**arguments: Any) -> ModelForest:
    """A fitted forest, from the settings of `ModelForest` and the arguments of its `fit`."""
    known = ModelForest().get_params()
    settings = {name: arguments.pop(name) for name in known if name in arguments}
    if unknown := arguments.keys() - inspect.signature(ModelForest.fit).parameters:
        raise InputError(
            f"there is no argument {', '.join(sorted(unknown))}. "
            f"The forest's settings are {', '.join(known)}"
        )
    if "trial" in arguments:
        arguments["trial"] = TargetTrial(**dict(arguments["trial"]))
    return ModelForest(**settings).fit(**arguments)


def describe(forest: ModelForest) -> dict[str, Any]:
    """What R prints, and which rows of X an emulated trial's training rows come from."""
    study = getattr(forest, "forests_", [forest])[0].fit_.study
    family, treatment = study.outcome.family, study.treatment
    return {
        "family": family.name,
        "link": family.link,
        "measure": forest.scale_.name,
        "arms": [] if treatment.dose else [str(label) for label in treatment.labels],
        "causes": [str(cause) for cause in forest.causes_],
        "covariates": study.encoding.names,
        "modifiers": forest.modifiers_,
        "trials": getattr(forest, "trials_", None),
    }


def ask(forest: ModelForest, question: str, **arguments: Any) -> Any:
    """A method's answer, or an attribute."""
    if not (hasattr(type(forest), question) or question in vars(forest)):
        raise InputError(f"a forest has no method or attribute {question!r}")
    found = getattr(forest, question)
    return found(**arguments) if callable(found) or arguments else found


def is_forest(value: Any) -> bool:
    """Is this a fitted forest, or those of several imputations?"""
    return hasattr(value, "scale_")


def effects(forest: ModelForest, X: pd.DataFrame | None = None, **options: Any) -> pd.DataFrame:
    """Each row's relative effect, as the named ratio or difference."""
    if len(forest.contrasts_) > 1 and "arm" not in options:
        raise InputError(f"there are several arms: name one of {forest.contrasts_} in arm=")
    if X is None:
        lower, upper = forest.oob_interval(**options)
        tau = (lower + upper) / 2  # `oob_effect_` takes no arms, and its limits are centred on it
    else:
        lower, upper = forest.predict_interval(X, **options)
        tau = forest.predict(X, arm=options.get("arm"), versus=options.get("versus"))
    return _on_named_scale(forest, pd.DataFrame({"estimate": tau, "lower": lower, "upper": upper}))


def subgroup_effects(forest: ModelForest, **arguments: Any) -> pd.DataFrame:
    """Each group's relative effect, as the named ratio or difference."""
    table = forest.subgroup_effects(**arguments)
    ratios = table.filter(like=forest.scale_.name.replace(" ", "_"))
    return _on_named_scale(forest, table.drop(columns=list(ratios)))


def _on_named_scale(forest: ModelForest, table: pd.DataFrame) -> pd.DataFrame:
    scale = forest.scale_
    lower, upper = scale.interval(table["lower"], table["upper"])
    table = table.assign(estimate=scale.transform(table["estimate"]), lower=lower, upper=upper)
    return table.rename_axis(columns=scale.name)


def plot(forest: ModelForest, path: str, **settings: Any) -> None:
    """Save the forest's figure, in the format that the path's extension names."""
    forest.plot(**_with_lists(settings)).savefig(path, dpi=200)


def report(forest: ModelForest, path: str, **settings: Any) -> None:
    """Write the forest's report."""
    forest.report(path, **_with_lists(settings))


def analyze(**arguments: Any) -> Any:
    """`tauforest.analyze`."""
    return tauforest.analyze(**_with_lists(arguments))


def _with_lists(settings: dict[str, Any]) -> dict[str, Any]:
    """R does not tell one value from a list of one, so the settings' types must."""
    if isinstance(settings.get("target"), pd.DataFrame):
        raise InputError("target cannot be a data frame here: use analyze() or absolute_effects()")
    fields = Settings.model_fields
    lists = {name for name in fields if typing.get_origin(fields[name].annotation) is list}
    return {
        name: [value] if name in lists and not isinstance(value, list) else value
        for name, value in settings.items()
    }
