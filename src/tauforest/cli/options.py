"""The command line's options. Those of `analyze` are the keys of an entry under `analyses`."""

import argparse
import csv
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from tauforest import __version__
from tauforest.analysis.paths import MODEL
from tauforest.tables.settings import KEYS, Group, Settings, option

EXAMPLE = """example:
  tauforest analyze registry.csv --treatment drug --family cox --time days --event died --out drug

Lists are separated by commas. Quote an item that has one: --levels 'none,"mild, brief",severe'."""
INHERITED = """Columns, the horizon, --better and the names are by default those of the model's
analysis. --where, --propensity and the file's format are not."""
# The settings that only make sense while a model is fitted.
_OF_THE_FIT = {"file", "family", "link", "covariates", "exclude", "factors", "max_missing", "trees"}
_OF_THE_FIT |= {"adjust_for_cluster", "seed", "compare", "subgroups", "cuts", "more_horizons"}
_OF_THE_FIT |= {"baseline", "imputation", "dose", "strategy", "grace", "landmark"}
_OF_THE_FIT |= {"harm", "harm_weight", "negative_control", "score", "rule"}
_OF_THE_FIT |= {"strata", "target", "modifiers"}


def parser() -> argparse.ArgumentParser:
    """The parser of all commands. An option that is not given is absent from its result."""
    top = argparse.ArgumentParser(
        prog="tauforest", description="Who benefits from this treatment?", allow_abbrev=False
    )
    top.add_argument("--version", action="version", version=f"tauforest {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, **more: Any) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary,
            argument_default=argparse.SUPPRESS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            **more,
        )

    _analyze(command("analyze", "Analyse a table and write a report.", epilog=EXAMPLE))
    _predict(command("predict", "Estimate effects for new rows with a saved model."))
    _validate(command("validate", "Judge a saved model in a second cohort.", epilog=INHERITED))
    command("reproduce", "Run the papers' studies in this folder. Takes Snakemake's options.")
    example = command("example", "Write a public table of patients, to try things on.")
    example.add_argument("out", type=Path, metavar="FILE", help="the CSV file to write")
    example.add_argument(
        "--data", choices=["rotterdam", "gbsg", "jasa", "prostate"], help="default: rotterdam"
    )
    return top


def _items(text: str) -> list[str]:
    return [item.strip() for item in next(csv.reader([text], skipinitialspace=True)) if item]


def _cores(text: str) -> int:
    from joblib import cpu_count  # slow to import, and --help does not need it

    if text != "all" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError("must be a positive whole number, or all")
    return cpu_count() if text == "all" else int(text)


def _add_settings(
    command: argparse.ArgumentParser, names: list[str], requires: bool = False
) -> None:
    """An option for each of these settings. Values stay text: `Settings` reads and checks them."""
    groups = {group: command.add_argument_group(group.value) for group in Group}
    for name in names:
        key, field = KEYS[name], Settings.model_fields[name]
        how: dict[str, Any] = {"metavar": key.metavar, "required": requires and field.is_required()}
        if key.metavar is None:
            how = {"action": "store_true"}
        elif key.metavar == "A,B":
            how |= {"type": _items, "action": "extend"}
        elif get_origin(field.annotation) is list:
            how |= {"action": "append"}
        elif choices := _choices(field.annotation):
            how |= {"choices": choices}
        groups[key.group].add_argument(option(name), help=key.help.replace("%", "%%"), **how)
    command.add_argument("--cores", type=_cores, metavar="N", help="default: all")


def _choices(annotation: Any) -> list[str]:
    """The values of a `Literal`, also of an optional one."""
    kinds = [annotation, *get_args(annotation)]
    return [value for kind in kinds if get_origin(kind) is Literal for value in get_args(kind)]


def _add_model_and_table(command: argparse.ArgumentParser, table: str) -> None:
    command.add_argument("model", type=_model_file, metavar="MODEL", help=f"a {MODEL} file")
    command.add_argument("file", type=Path, metavar="FILE", help=table)


def _model_file(text: str) -> Path:
    if (path := Path(text)).is_dir():
        if (path / MODEL).is_file():
            raise argparse.ArgumentTypeError(f"{path} is a folder of results. Give {path / MODEL}.")
        raise argparse.ArgumentTypeError(
            f"{path} is a folder, and has no {MODEL}. Give that file of a finished analysis."
        )
    return path


def _predict(command: argparse.ArgumentParser) -> None:
    _add_model_and_table(command, "a table with its covariates")
    command.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the CSV file to write"
    )
    command.add_argument(
        "--page",
        type=Path,
        metavar="FILE",
        help="also write an HTML page for these patients, up to 50",
    )
    _add_settings(
        command, ["id", "missing", "as_is", "sheet", "encoding", "decimal", "horizon", "at_least"]
    )


def _analyze(command: argparse.ArgumentParser) -> None:
    command.add_argument("table", metavar="FILE", help=KEYS["file"].help)
    command.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier run's"
    )
    _add_settings(command, [name for name in KEYS if name != "file"], requires=True)


def _validate(command: argparse.ArgumentParser) -> None:
    _add_model_and_table(command, "the second cohort's table")
    command.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier run's"
    )
    _add_settings(command, [name for name in KEYS if name not in _OF_THE_FIT])
