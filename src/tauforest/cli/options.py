"""The command line's options. Those of `analyze` are the keys of an entry under `analyses`."""

import argparse
import csv
import os
from pathlib import Path
from typing import Any

from tauforest import __version__

FAMILY_HELP = (
    "the outcome's model: normal (measurements), binomial (yes/no), poisson (counts), ordinal "
    "(ordered grades), cox or weibull (times to an event), transformation (skewed or censored "
    "measurements)"
)
EXAMPLE = """example:
  tauforest analyze registry.csv --treatment drug --family cox --time days --event died --out drug

Lists are separated by commas. Quote an item that has one: --levels 'none,"mild, brief",severe'."""


def parser() -> argparse.ArgumentParser:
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
    command("reproduce", "Run the papers' studies in this folder. Takes Snakemake's options.")
    example = command("example", "Write the Rotterdam breast cancer table, to try things on.")
    example.add_argument("out", type=Path, metavar="FILE", help="the CSV file to write")
    return top


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _items(text: str) -> list[str]:
    return [item.strip() for item in next(csv.reader([text], skipinitialspace=True)) if item]


def _cores(text: str) -> int:
    if text != "all" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError("must be a positive whole number, or all")
    return all_cores() if text == "all" else int(text)


def _column(group: Any, option: str, text: str, **more: Any) -> None:
    group.add_argument(option, metavar="COL", help=text, **more)


def _list(group: Any, option: str, text: str) -> None:
    group.add_argument(option, type=_items, action="extend", metavar="A,B", help=text)


def _shared(command: argparse.ArgumentParser) -> None:
    _column(command, "--id", "a column to copy into the table of effects")
    command.add_argument(
        "--cores", type=_cores, default=all_cores(), metavar="N", help="default: all"
    )
    group = command.add_argument_group("reading the file")
    _list(group, "--missing", "further codes for missing values, as in --missing=-99,unknown")
    group.add_argument("--sheet", metavar="NAME", help="the sheet, or the object in an R file")
    group.add_argument("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or cp1252")
    group.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")


def _predict(command: argparse.ArgumentParser) -> None:
    command.add_argument("model", type=Path, metavar="MODEL", help="a model.tauforest file")
    command.add_argument("file", type=Path, metavar="FILE", help="a table with its covariates")
    command.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the CSV file to write"
    )
    _shared(command)


def _analyze(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "file", metavar="FILE", help="CSV, TSV, Excel, Parquet, SPSS, Stata, SAS or R"
    )
    command.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier run's"
    )

    group = command.add_argument_group("the question")
    _column(group, "--treatment", "the column with the two arms", required=True)
    group.add_argument("--treated", metavar="LABEL", help="the treated arm, unless 1, yes or true")
    group.add_argument("--family", required=True, metavar="F", help=FAMILY_HELP)
    _column(group, "--outcome", "the outcome, for all families but cox and weibull")
    _column(group, "--time", "the time of the event or of censoring")
    _column(group, "--event", "whether the event was seen")
    _list(group, "--event-value", "the values that mean the event, unless 1, yes or true")
    _list(group, "--levels", "an ordinal outcome's labels, lowest first")
    _column(group, "--lower", "an interval's lower end; empty if left-censored")
    _column(group, "--upper", "an interval's upper end; empty if right-censored")
    _column(group, "--entry", "the time of delayed entry (left truncation)")
    _column(group, "--cutoff", "the last time that could be seen (right truncation)")
    _column(group, "--exposure", "the time at risk behind a count, not logged")
    group.add_argument("--censor-at", type=float, metavar="T", help="end follow-up at this time")

    group = command.add_argument_group("rows and covariates")
    _list(group, "--covariates", "default: all other columns but ids, dates and free text")
    _list(group, "--exclude", "columns to leave out, such as all recorded after treatment began")
    _list(group, "--factors", "columns whose numbers are labels")
    group.add_argument(
        "--where", action="append", metavar="TEST", help="keep the rows that meet, say, 'age >= 18'"
    )
    group.add_argument(
        "--max-missing", type=float, metavar="SHARE", help="drop covariates with more missing"
    )
    _column(group, "--weights", "case weights")
    _column(group, "--cluster", "rows that depend on each other, such as a hospital's patients")
    group.add_argument(
        "--adjust-for-cluster", action="store_true", help="treat the cluster as a confounder too"
    )

    group = command.add_argument_group("the model")
    group.add_argument("--link", metavar="NAME", help="log, probit, cloglog or loglog")
    group.add_argument(
        "--propensity", type=float, metavar="P", help="a randomised trial's chance of treatment"
    )
    group.add_argument("--trees", type=int, metavar="N", help="default: 500")
    group.add_argument("--seed", type=int, metavar="N", help="default: 0")
    _list(group, "--compare", "also fit these methods of the paper, such as naive,robinson")

    group = command.add_argument_group("the report")
    group.add_argument("--title", metavar="TEXT")
    group.add_argument("--source", metavar="TEXT", help="a sentence on where the data come from")
    _list(group, "--arm-names", "what to call the treated arm and the control arm")
    group.add_argument("--event-name", metavar="WORD", help="what to call the event, such as death")
    _list(group, "--subgroups", "covariates for the subgroup plot, best chosen beforehand")
    group.add_argument("--horizon", type=float, metavar="T", help="the time for absolute effects")
    group.add_argument("--time-unit", metavar="WORD", help="such as days")
    _column(group, "--baseline", "an ordinal outcome's starting score, for an alluvial plot")
    _shared(command)
