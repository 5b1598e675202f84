"""`tauforest analyze`: check the table, send it through the workflow, and say what was found."""

import json
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import yaml

from tauforest.cli import folder, pipeline
from tauforest.errors import InputError
from tauforest.files import write_text
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings

NAME = "analysis"


def run(file: str, out: Path, cores: int, **options: Any) -> None:
    folder.clear(out, Path(file))
    entry = {"file": str(Path(file).absolute()), **options}
    say(*prepare(Settings(**entry)).describe(), "")

    folder.claim(out)
    config = out.absolute() / "config.yaml"
    write_text(config, yaml.safe_dump({"analyses": {NAME: entry}}, sort_keys=False))
    with tempfile.TemporaryDirectory(prefix=folder.WORK, dir=out.absolute()) as temporary:
        work = Path(temporary)
        try:
            pipeline.run_quietly(work, config, cores)
        except ValueError as error:
            raise InputError(f"{error}\nNo report was written. Logs: {out / 'logs'}") from None
        finally:
            (work / "logs").rename(out / "logs")
        for name in folder.RESULTS:
            (work / "results" / "analyses" / NAME / name).rename(out / name)

    summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
    say("", *summary["headline"], *(f"Warning: {text}" for text in summary["warnings"]), "")
    print(f"Report: {out / 'report.html'}")


def say(*paragraphs: str) -> None:
    for text in paragraphs:
        print(textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False))
