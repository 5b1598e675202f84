"""Things that a config names in a user's own Python file: finding, loading and digesting them."""

import ast
import hashlib
import runpy
import symtable
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tauforest.dag.digest import imported_names, library_digest, reachable
from tauforest.errors import InputError


def check_defined(file: Path, name: str) -> None:
    """Refuse a file that does not define `name`, without running it or what it imports."""
    if not file.is_file():
        raise InputError(f"There is no file {file}, counting from {Path.cwd()}.")
    try:
        source = ast.unparse(ast.parse(file.read_bytes(), str(file)))
        symbols = symtable.symtable(source, str(file), "exec").get_symbols()
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{file} is not valid Python: {error}") from None
    defined = [symbol.get_name() for symbol in symbols if symbol.is_local()]
    if name not in defined:
        raise InputError(f"{file} does not define {name!r}. It has: {', '.join(defined)}.")


def load(file: Path, name: str) -> Any:
    """Run the file and return its `name`. Like a script, it can import the modules beside it."""
    folder = str(file.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    return runpy.run_path(str(file))[name]


def with_digest(entry: Mapping[str, Any] | None) -> dict[str, str] | None:
    """For a rule's `params`: where a config's entry is, and the digest of its code."""
    if entry is None:
        return None
    file, name = entry["file"], entry["name"]
    return {"file": file, "name": name, "code": digest(Path(file), name)}


def digest(file: Path, name: str) -> str:
    """A digest of the code behind `name`: in its file, in modules beside it and in tauforest.

    Comments do not count, nor do functions, constants and setups in the file that it does not use.
    """
    statements = ast.parse(file.read_bytes()).body
    used = _needed(statements, name)
    parts = [name, *(ast.dump(statement) for statement in statements if statement in used)]
    neighbours = sorted(_neighbours(file))
    parts += [ast.dump(ast.parse(path.read_bytes())) for path in neighbours]
    parts.append(library_digest([file, *neighbours]))
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def _needed(statements: list[ast.stmt], name: str) -> set[ast.stmt]:
    names: set[str | None] = {name, None}
    needed: set[ast.stmt] = set()
    while more := {s for s in statements if _only_defines(s) in names} - needed:
        needed |= more
        names |= {node.id for s in more for node in ast.walk(s) if isinstance(node, ast.Name)}
    return needed


def _only_defines(statement: ast.stmt) -> str | None:
    """The name that a statement binds, or None if it may change anything else."""
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]):
            return name
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name("Setup"))):
            return name
        case ast.Assign([ast.Name(name)], value):
            return None if any(isinstance(node, ast.Call) for node in ast.walk(value)) else name
    return None


def _neighbours(file: Path) -> set[Path]:
    """The modules and packages in the file's folder that it imports, directly or not."""
    file = file.resolve()

    def imported_by(path: Path) -> Iterator[Path]:
        for name in imported_names(path):
            stem = file.parent / name.partition(".")[0]
            yield from stem.rglob("*.py")
            yield from filter(Path.is_file, [stem.with_suffix(".py")])

    return reachable(file, imported_by) - {file}
