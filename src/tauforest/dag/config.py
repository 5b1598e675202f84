"""Checking the workflow's config: each top-level section against the schema of its name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, validators
from referencing import Registry
from referencing.jsonschema import DRAFT202012

SUFFIX = ".schema.yaml"
#: The sections whose study repeats one run many times. `studies.repeated` has each one's code.
REPEATED = ["audit", "real_tables", "time_zero", "protocol"]
#: Sections of release 0.2.0's configs, whose studies are now part of `real_tables`.
_MERGED = ("decisions", "designs", "imputation")

# JSON Schema counts 5.0 as an integer; range() and array shapes do not.
Validator = validators.extend(
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine(
        "integer", lambda _, value: type(value) is int
    ),
)


def is_switched_off(section: Any) -> bool:
    """Is it false or null? Snakemake's `--config predmob=false` hands over the word as text."""
    return section is None or section is False or str(section).lower() in ("false", "null")


def migrate_config(config: dict[str, Any]) -> None:
    """Rename the sections of an earlier release. Of several that merge, the first counts."""
    for name in _MERGED:
        if not is_switched_off(section := config.pop(name, None)):
            config.setdefault("real_tables", section)


def check_config(config: Mapping[str, Any], folder: Path) -> list[str]:
    """Every problem of `config`, each with the key that it concerns.

    Schemas may `$ref` each other by file name.
    """
    schemas = {
        path.name.removesuffix(SUFFIX): yaml.safe_load(path.read_text(encoding="utf-8"))
        for path in sorted(folder.glob(f"*{SUFFIX}"))
    }
    registry: Registry = Registry().with_resources(
        (name + SUFFIX, DRAFT202012.create_resource(schema)) for name, schema in schemas.items()
    )
    problems = []
    for name, section in config.items():
        if name not in schemas:
            problems.append(f"{name}: unknown section; the sections are {', '.join(schemas)}")
        elif not is_switched_off(section):
            for error in Validator(schemas[name], registry=registry).iter_errors(section):
                key = ".".join(map(str, [name, *error.absolute_path]))
                problems.append(f"{key}: {error.message}")
    return problems
