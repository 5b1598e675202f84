"""Digests of code and data. Snakemake itself notices neither an edited import nor a file that was
replaced by an older one, so rules carry these in their params."""

import ast
import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def file_digest(path: str | Path) -> str:
    """The SHA-256 hash of a file's content."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(script: Path, package: Path = PACKAGE, only: tuple[str, str] | None = None) -> str:
    """A digest of `script` and its `dependencies`. Comments and layout do not count.

    `only` names a module-level dict and one key; the other entries of that dict do not count.
    """
    digests = sorted(_content_digest(path, only) for path in dependencies(script, package))
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


def library_digest(files: Iterable[Path]) -> str:
    """A digest of the files of tauforest that a user's files use."""
    used = {path for file in files for path in dependencies(file) - {file}}
    return "".join(sorted(_content_digest(path, None) for path in used))


def dependencies(script: Path, package: Path = PACKAGE) -> set[Path]:
    """`script` and the files of `package` that it uses, directly or not.

    A module is used if it is imported, also inside a function. A template or data file is used
    if its file name appears in a used file.
    """
    return reachable(script, lambda path: _direct_dependencies(path, package))


def reachable(start: Path, used_by: Callable[[Path], Iterable[Path]]) -> set[Path]:
    """`start` and the files that it uses, directly or not. `used_by` gives the direct ones."""
    files, pending = {start}, [start]
    while pending:
        new = set(used_by(pending.pop())) - files
        files |= new
        pending.extend(new)
    return files


@cache
def _syntax(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes())


@cache
def _content_digest(path: Path, only: tuple[str, str] | None) -> str:
    if path.suffix != ".py":
        return file_digest(path)
    nodes = [node for statement in _syntax(path).body for node in _relevant(statement, only)]
    return hashlib.sha256("".join(map(ast.dump, nodes)).encode()).hexdigest()


def _relevant(statement: ast.stmt, only: tuple[str, str] | None) -> list[ast.AST]:
    match statement:
        case ast.Assign([ast.Name(name)], ast.Dict(keys, values)) if only and name == only[0]:
            return [
                value
                for key, value in zip(keys, values, strict=True)
                if not isinstance(key, ast.Constant) or key.value == only[1]
            ]
    return [statement]


@cache
def _data_files(package: Path) -> list[Path]:
    # An installed package holds the workflow itself in pipeline/.
    return [
        path
        for path in package.rglob("*.*")
        if path.is_file()
        and path.suffix != ".py"
        and not {"__pycache__", "pipeline"} & set(path.relative_to(package).parts)
    ]


@cache
def _direct_dependencies(path: Path, package: Path) -> list[Path]:
    content = path.read_bytes()
    used = [file for file in _data_files(package) if file.name.encode() in content]
    if path.suffix == ".py":
        for name in imported_names(path, package):
            used.extend(_modules(name, package))
    return used


def imported_names(path: Path, package: Path = PACKAGE) -> Iterator[str]:
    for node in ast.walk(_syntax(path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = [node.module] if node.module else []
            if node.level:
                if not path.is_relative_to(package):  # within a user's own package
                    continue
                parts[:0] = path.parents[node.level - 1].relative_to(package.parent).parts
            yield from (".".join([*parts, alias.name]) for alias in node.names)
        elif isinstance(node, ast.Constant) and path == package / "__init__.py":
            yield f"{package.name}.{node.value!s}"  # it imports its modules lazily, by name


def _modules(name: str, package: Path) -> list[Path]:
    """The files that importing `name` runs. The package's own __init__ names the whole public
    API, so it counts only where something is taken from it."""
    top, *parts = name.split(".")
    if top != package.name or not all(part.isidentifier() for part in parts):
        return []
    files = []
    for depth in range(1, len(parts) + 1):
        stem = package.joinpath(*parts[:depth])
        files += [file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.exists()]
    if not files and parts != ["__version__"]:
        return [package / "__init__.py"]
    return files
