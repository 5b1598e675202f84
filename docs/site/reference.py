"""Writes the reference from the code, where a page has a comment such as `<!-- generated: api -->`.

The options come from the command's parser, and the library's part from its docstrings.
"""

import argparse
import html
import re
from collections.abc import Iterator
from typing import Any

import tauforest
from tauforest.cli.options import parser
from tauforest.tables.settings import KEYS

MARK = re.compile(r"^<!-- generated: (\w+) -->$", re.MULTILINE)
#: Methods without a leading underscore that only other layers of the package call.
INTERNAL = ["fit_", "fit_problem", "fit_study", "record_", "restore", "validate_study"]
NUISANCES = ["nuisance.fit_propensity", "nuisance.fit_arms"]
#: The classes that public functions return, each with the members that a user needs.
RETURNED = {
    "analysis.results.Results": ["load", "estimates", "summary", "forest", "comparisons"],
    "inference.estimate.Estimate": [],
    "inference.pooling.PooledEstimate": [],
    "decisions.rule.TreatmentRule": ["predict"],
    "decisions.ranking.Ranking": [],
    "decisions.validation.Validation": [],
    "pooled.forest.PooledForest": [],
}


def options() -> Iterator[str]:
    """Each command with its arguments. An option of `analyze` is explained only there."""
    # argparse has no public way to list what a parser takes.
    (commands,) = [a for a in parser()._actions if isinstance(a, argparse._SubParsersAction)]
    of_analyze = {(a.dest, a.help) for a in commands.choices["analyze"]._actions}
    for name, command in commands.choices.items():
        yield f"## tauforest {name}\n\n{command.description}\n"
        shared = []
        for group in command._action_groups:
            rows = []
            for action in group._group_actions:
                is_repeated = action.dest in KEYS and (action.dest, action.help) in of_analyze
                if name != "analyze" and action.option_strings and is_repeated:
                    shared.append(f"`{action.option_strings[-1]}`")
                elif action.dest != "help":
                    rows.append(_row(action, with_key=name == "analyze"))
            if rows and group.title not in ("positional arguments", "options"):
                yield f"\n### {group.title.capitalize()}\n"
            yield from rows
        if shared:
            yield f"\nIt also takes these options of `analyze`: {', '.join(shared)}.\n"
        if command.epilog:
            yield f"\n```text\n{command.epilog}\n```\n"


def _row(action: argparse.Action, with_key: bool) -> str:
    """An entry of a definition list, which unlike a table fits a phone."""
    value = " | ".join(action.choices) if action.choices else action.metavar
    term = f"`{' '.join(filter(None, [*action.option_strings[-1:], value]))}`"
    notes = ["required"] if action.required else []
    if with_key and (key := "file" if action.dest == "table" else action.dest) in KEYS:
        notes.append(f"key `{key}`")
    if notes:
        term += f" <small>{', '.join(notes)}</small>"
    meaning = html.escape((action.help or "").replace("%%", "%"), quote=False)
    return f"{term}\n:   {re.sub(r'--[a-z][a-z-]*', _as_code, meaning)}\n"


def _as_code(match: re.Match[str]) -> str:
    return f"`{match[0]}`"


def api() -> Iterator[str]:
    """All that `tauforest` exports, then the nuisances and the classes that are returned."""
    exported = [getattr(tauforest, name) for name in tauforest.__all__]
    errors = [item for item in exported if item.__module__ == "tauforest.errors"]
    filters = ["!^_", f"!^({'|'.join(INTERNAL)})$"]
    for item in exported:
        path = f"{item.__module__}.{item.__name__}"
        if item is tauforest.TargetTrial:
            yield _entry(path, members=False)
        elif item not in errors:
            yield _entry(path, filters=filters, inherited_members=True)
    yield "## Nuisances\n\nThese are in `tauforest.nuisance`.\n"
    yield from (_entry(f"tauforest.{path}", heading_level=3) for path in NUISANCES)
    yield "## What is returned\n"
    for path, members in RETURNED.items():
        yield _entry(
            f"tauforest.{path}",
            heading_level=3,
            members=members or False,
            inherited_members=members,
            merge_init_into_class=False,
        )
    yield "## Errors and warnings\n"
    yield from (_entry(f"tauforest.errors.{item.__name__}", heading_level=3) for item in errors)


def _entry(path: str, **settings: object) -> str:
    """An instruction for mkdocstrings. Python's notation for these values is valid YAML."""
    return f"::: {path}\n    options: {settings}\n"


def on_page_markdown(markdown: str, **_: object) -> str:
    parts = {"options": options, "api": api}
    return MARK.sub(lambda mark: "\n".join(parts[mark[1]]()), markdown)


def on_page_content(content: str, page: Any, **_: object) -> str:
    """Turns a docstring's mention of a page, such as docs/methods.md, into a link."""
    if page.file.src_uri != "api.md":
        return content
    return re.sub(r"\bdocs/([a-z-]+)\.md\b", r'<a href="\1.html">\g<0></a>', content)
