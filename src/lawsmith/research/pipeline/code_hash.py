"""A digest of all the code and package data that a job can reach through its imports.

As a rule's parameter it reruns the rule when any of that changes. Sources are read, not imported.
"""

import ast
import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import lawsmith

ROOT = Path(lawsmith.__file__).parents[1]


class _Source(NamedTuple):
    """Names are dotted, and may be of a module or of something in one."""

    imports: set[str]
    lazy_imports: set[str]  # Inside functions, and such uses as `lawsmith.GINNLP`.
    offers: dict[str, str]  # Where each name that it imports comes from, if only for type checkers.
    strings: set[str]


def job_hash(*jobs: str) -> str:
    """`jobs` are `module.function`, as rules name them."""
    return code_hash(*(f"{__package__}.{job}" for job in jobs))


@cache
def content_hash(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@cache
def code_hash(*names: str, with_torch: bool = False) -> str:
    return hash_of_files(files_behind(*names, with_torch=with_torch))


def forget_if_changed(markers: Sequence[str], digest: str) -> None:
    """Delete marker files that were made for other code. A new, empty one is given the digest."""
    for marker in filter(Path.exists, map(Path, markers)):
        if not (known := marker.read_text()):
            marker.write_text(digest)
        elif known != digest:
            marker.unlink()


def hash_of_files(files: Iterable[Path]) -> str:
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def files_behind(*names: str, with_torch: bool = False) -> set[Path]:
    """A function's import of a module that needs torch counts only `with_torch`.

    torch is optional, so such a function does not run unless the job asks for it.
    """
    reached: set[Path] = set()
    waiting = [path for name in names for path in _modules(name)]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            source = _read(path)
            lazy = {name for name in source.lazy_imports if with_torch or not _needs_torch(name)}
            waiting += (module for name in source.imports | lazy for module in _modules(name))
    return reached.union(*map(_data_of, reached))


@cache
def _modules(name: str) -> tuple[Path, ...]:
    """Our files that run when `name` is imported."""
    parts, found = name.split("."), []
    for depth, part in enumerate(parts if parts[0] == lawsmith.__name__ else (), start=1):
        place = ROOT.joinpath(*parts[:depth])
        if (place / "__init__.py").is_file():
            found.append(place / "__init__.py")
        elif part in _stems(place.parent):
            return (*found, place.with_suffix(".py"))
        else:
            home = _read(found[-1]).offers.get(part, name)
            return (*found, *(_modules(home) if home != name else ()))
    return tuple(found)


@cache
def _stems(folder: Path) -> set[str]:
    """Listed, since some file systems would take the class `Ensemble` for `ensemble.py`."""
    return {path.stem for path in folder.glob("*.py")}


@cache
def _needs_torch(name: str) -> bool:
    seen, waiting = set(), [name]
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting += (other for path in _modules(name) for other in _read(path).imports)
    return any(name.split(".")[0] == "torch" for name in seen)


@cache
def _data_of(module: Path) -> set[Path]:
    """A data file belongs to the modules of its package that name it, or its ending, or to all."""
    owned = set()
    for path in _data_in(module.parent):
        strings = {other: _read(other).strings for other in module.parent.glob("*.py")}
        naming = [other for other in strings if path.name in strings[other]]
        by_ending = [other for other in strings if path.suffix in strings[other]]
        if module in (naming or by_ending or strings):
            owned.add(path)
    return owned


@cache
def _data_in(folder: Path) -> list[Path]:
    found = []
    for path in folder.iterdir():
        if path.name.startswith((".", "__", "#")) or path.name.endswith(("~", ".py", ".typed")):
            continue
        if path.is_file():
            found.append(path)
        elif not (path / "__init__.py").exists():
            found += _data_in(path)
    return found


@cache
def _read(path: Path) -> _Source:
    source, package = _Source(set(), set(), {}, set()), path.relative_to(ROOT).parent.parts

    def visit(node: ast.AST, imports: set[str]) -> None:
        match node:
            case ast.Name():  # Most nodes are, and have nothing in them.
                return
            case ast.Import(names=aliases):
                imports.update(alias.name for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                base = [*package[: len(package) + 1 - level if level else 0], module]
                for alias in aliases:
                    imports.add(name := ".".join(filter(None, [*base, alias.name])))
                    source.offers[alias.asname or alias.name] = name
            case ast.Attribute(value=ast.Name(id=lawsmith.__name__), attr=attribute):
                source.lazy_imports.add(f"{lawsmith.__name__}.{attribute}")
            case ast.Constant(value=str(text)):
                source.strings.add(text.rpartition("/")[2])
            case ast.FunctionDef() if imports is source.imports:
                imports = source.lazy_imports
            case ast.If(test=ast.Name(id="TYPE_CHECKING"), body=body, orelse=otherwise):
                for child in (*body, *otherwise):
                    visit(child, set() if child in body else imports)
                return
        for inner in ast.iter_child_nodes(node):
            visit(inner, imports)

    with suppress(SyntaxError):  # The jobs that import it will report that.
        visit(ast.parse(path.read_bytes()), source.imports)
    return source
