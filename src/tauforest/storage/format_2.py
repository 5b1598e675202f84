"""Migrating model files of format 2, which lack only optional fields, and call a study "sample"."""

from typing import Any

Plain = dict[str, Any]


def migrate(description: Plain) -> Plain:
    """The content of `model.json` as the current format has it."""
    record = description["record"]
    if description["estimator"] == "PooledForest":
        record = {"forests": list(map(_forest, record["forests"]))}
    elif description["estimator"] == "ModelForest":
        record = _forest(record)
    return description | {"record": record}


def _forest(old: Plain) -> Plain:
    record = {"study" if name == "sample" else name: value for name, value in old.items()}
    return record | {"competing": list(map(_forest, old["competing"]))}
