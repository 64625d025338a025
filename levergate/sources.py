"""Digests of code that ignore comments, docstrings, formatting and the version of Python."""

import ast
import hashlib
import json
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from levergate.errors import LevergateError, short_path

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def digest(value: Any) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _is_comment(node: Any) -> bool:
    """A docstring, or any other bare constant."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def canonical(node: Any) -> Any:
    """A syntax tree as lists. Empty fields are left out, since each Python version adds some."""
    if isinstance(node, list):
        return [canonical(each) for each in node if not _is_comment(each)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # 3.12 pads format specifications with empty strings
        return ["f", *(part for part in canonical(node.values) if part != "''")]
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, canonical(value)) for name, value in ast.iter_fields(node))
    return [type(node).__name__, {name: value for name, value in fields if value not in (None, [])}]


class Sources:
    """Reads each file once, so that a digest describes the code as it was when imported."""

    def __init__(self) -> None:
        self._files: dict[Path, tuple[str, list[str]]] = {}
        self._packages: dict[str, list[Path]] = {}

    def digest_of(self, classes: Iterable[type]) -> str:
        return digest(self.modules_of(classes))

    def modules_of(self, classes: Iterable[type]) -> dict[str, str]:
        """Digests of the modules that define these classes, and of the project's that those import.

        A project module is in the same package as one of the classes, or is not an installed
        library. levergate itself does not count, as it shapes no run.
        """
        pending = [each.__module__ for each in classes]
        own = {name.partition(".")[0] for name in pending}
        found: dict[str, str | None] = {}
        while pending:
            name = pending.pop()
            if name in found:
                continue
            found[name] = None
            if parent := name.rpartition(".")[0]:
                pending.append(parent)
            if path := self._locate(name, own):
                found[name], imports = self._read(path, name)
                pending += imports
        return {name: code for name, code in sorted(found.items()) if code}

    def _locate(self, name: str, own: set[str]) -> Path | None:
        top, *rest = name.split(".")
        if top == "levergate" or (top in sys.stdlib_module_names and top not in own):
            return None
        if top not in self._packages:
            self._packages[top] = _places(top)
        for place in self._packages[top]:
            if top in own or not is_installed(place):
                stem = place.joinpath(*rest)
                for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
                    if path.is_file():
                        return path
        return None

    def _read(self, path: Path, name: str) -> tuple[str, list[str]]:
        if path not in self._files:
            try:
                tree = ast.parse(path.read_bytes())
            except SyntaxError as error:
                raise LevergateError(f"{short_path(path)}:{error.lineno}: {error.msg}") from error
            if path.name.startswith("test_") and "gates" in path.parts:
                tree.body = _without_gates(tree.body)
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            self._files[path] = digest(canonical(tree)), list(imports_of(tree, package))
        return self._files[path]


def _without_gates(statements: list[ast.stmt]) -> list[ast.stmt]:
    """A lever may be defined in its gate file, whose tests and experiments shape no run."""

    def names(nodes: Iterable[ast.AST]) -> set[str]:
        return {it.id for node in nodes for it in ast.walk(node) if isinstance(it, ast.Name)}

    gates: dict[ast.stmt, set[str]] = {}  # each with the names that it defines
    for each in statements:
        if isinstance(each, ast.Assign) and {"Experiment", "Study"} & names([each.value]):
            gates[each] = names(each.targets)
        elif isinstance(each, ast.FunctionDef) and each.name.startswith("test_"):
            gates[each] = {each.name}
    used = names(each for each in statements if each not in gates)
    return [each for each in statements if each not in gates or gates[each] & used]


def _places(top: str) -> list[Path]:
    """Where a top-level package or module is, less any suffix. Nothing is imported."""
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return []
    if spec and spec.submodule_search_locations:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(spec.origin).with_suffix("")] if spec and spec.origin else []


def is_installed(place: Path) -> bool:
    in_library = not _LIBRARY_FOLDERS.isdisjoint(place.parts)
    return in_library or place.is_relative_to(sysconfig.get_path("stdlib"))


def packages_imported_by(path: Path) -> set[str]:
    """Top-level names only. A file that does not parse imports none."""
    try:
        return {name.partition(".")[0] for name in imports_of(ast.parse(path.read_bytes()), "")}
    except (SyntaxError, ValueError):
        return set()


def imports_of(tree: ast.AST, package: str) -> Iterator[str]:
    """Every name that may be a module, including those imported inside functions."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
