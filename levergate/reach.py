"""All that a test's outcome depends on besides the evidence: its code, helpers and constants.

Constants count by value, wherever they came from. The project's functions and classes count by
their syntax, and so does whatever those use in turn. A library counts by name only.
"""

import ast
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache, partial
from importlib import import_module
from pathlib import Path, PurePath
from types import FunctionType, ModuleType
from typing import Any

from levergate.sources import canonical, digest, is_installed

_LONGEST_VALUE = 60  # characters; a longer one is kept as a digest
_MISSING = object()


class Reach:
    """`parts` maps each name that was reached to its value or digest."""

    def __init__(self, home: Path, ignored: tuple[type, ...] = ()) -> None:
        """Names in the file `home` are not qualified, so that renaming it changes nothing."""
        self.parts: dict[str, str] = {}
        self._home, self._ignored = home, ignored
        self._open: list[int] = []
        self._followed: set[int] = set()

    def add(self, name: str, value: Any) -> None:
        if isinstance(value, self._ignored):
            return
        if _is_named(value) and not is_projects(value):
            is_alias = callable(value) and value.__name__ != name.rpartition(".")[2]
            if not is_alias:
                return
        text = self._spell(value)
        text = text if len(text) <= _LONGEST_VALUE else digest(text)
        known = self.parts.setdefault(name, text)
        if known != text:  # as for two closures of one function
            self.parts[name] = digest([known, text])

    def _spell(self, value: Any) -> str:
        if id(value) in self._open or isinstance(value, self._ignored):
            return "..."
        self._open.append(id(value))
        try:
            return self._spell_once(value)
        finally:
            self._open.pop()

    def _spell_once(self, value: Any) -> str:
        if hasattr(value, "tolist") and not isinstance(value, type):
            value = value.tolist()
        if isinstance(value, Enum):
            return f"{value.name}={self._spell(value.value)}"
        if value is None or isinstance(value, int | float | complex | str | bytes | range):
            return ascii(value)
        if isinstance(value, PurePath):  # the rest differs between checkouts
            return value.name if value.is_absolute() else value.as_posix()
        if isinstance(value, Mapping | list | tuple | set | frozenset):
            return self._collection(value)
        if isinstance(value, partial):
            return self._spell([value.func, value.args, value.keywords])
        if inspect.ismethod(value):
            return self._spell([value.__func__, value.__self__])
        if _is_named(value):
            return self._definition(value) if is_projects(value) else str(value.__name__)
        return self._instance(value)

    def _collection(self, value: Any) -> str:
        if isinstance(value, Mapping):
            members = [f"{self._spell(key)}: {self._spell(each)}" for key, each in value.items()]
        else:
            members = list(map(self._spell, value))
        if isinstance(value, set | frozenset):
            members.sort()
        if isinstance(value, defaultdict):
            members.append(self._spell(value.default_factory))
        kind = self._spell(type(value)) if is_projects(type(value)) else ""
        return f"{kind}[{', '.join(members)}]"

    def _instance(self, value: Any) -> str:
        if is_dataclass(value):
            state: Any = {spec.name: getattr(value, spec.name) for spec in fields(value)}
        elif is_projects(type(value)) or type(value).__name__ in ("SimpleNamespace", "Namespace"):
            state = object.__getstate__(value) or {}  # with any slots
        else:
            shown = repr(value)
            return type(value).__name__ if "<" in shown else shown
        return f"{self._spell(type(value))}{self._spell(state)}"

    def _definition(self, value: Any) -> str:
        if isinstance(value, ModuleType):
            return digest(canonical(_tree(Path(value.__file__ or ""))))
        if isinstance(value, type):
            return digest([self._class(it) for it in value.__mro__ if is_projects(it)])
        return self._function(inspect.unwrap(value))

    def _class(self, kind: type) -> list[Any]:
        module = sys.modules[kind.__module__]
        path = Path(module.__file__ or "")
        nodes: list[ast.AST] = [
            _without_tests(node)
            for node in ast.walk(_tree(path))
            if isinstance(node, ast.ClassDef) and node.name == kind.__name__
        ]
        self._follow(kind, path, vars(module), nodes)
        values = {name: it for name, it in vars(kind).items() if _is_plain_attribute(name, it)}
        return [canonical(nodes), self._spell(values)]

    def _function(self, function: FunctionType) -> str:
        code, nodes = function.__code__, _nodes_of(function)
        scope = dict(function.__globals__)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is empty
                scope[name] = cell.cell_contents
        self._follow(function, Path(code.co_filename), scope, nodes)
        defaults = self._spell([function.__defaults__, function.__kwdefaults__])
        return digest([canonical(nodes), defaults])

    def _follow(self, owner: Any, path: Path, scope: dict[str, Any], nodes: list[ast.AST]) -> None:
        if id(owner) in self._followed:
            return
        self._followed.add(id(owner))
        prefix = "" if path == self._home else f"{owner.__module__}."
        inside = [each for node in nodes for each in ast.walk(node)]
        hidden = dict.fromkeys(_locals(inside), _MISSING)
        scope = scope | hidden | dict(_imported(inside))
        for name, *attributes in _paths(inside):
            value = scope.get(name, _MISSING)
            while attributes and isinstance(value, ModuleType) and is_projects(value):
                name, value = f"{name}.{attributes[0]}", getattr(value, attributes[0], _MISSING)
                del attributes[0]
            if value is not _MISSING and value is not owner:
                self.add(prefix + name, value)


def _is_named(value: Any) -> bool:
    return isinstance(value, ModuleType | type) or (
        callable(value) and hasattr(value, "__name__") and not inspect.ismethod(value)
    )


def is_projects(definition: Any) -> bool:
    if isinstance(definition, ModuleType):
        name, file = definition.__name__, getattr(definition, "__file__", None)
    elif isinstance(definition, type):
        name = definition.__module__
        file = getattr(sys.modules.get(name), "__file__", None)
    else:
        function = inspect.unwrap(definition)
        name = getattr(function, "__module__", None) or ""
        file = function.__code__.co_filename if isinstance(function, FunctionType) else None
    is_ours = name.partition(".")[0] in ("levergate", "worldmodels")
    return bool(file) and not is_ours and Path(file).is_file() and not is_installed(Path(file))  # type: ignore[arg-type]


def _is_plain_attribute(name: str, member: Any) -> bool:
    """As against methods, which count by their syntax, and what Python and pytest add."""
    is_added = name.startswith("_") or name == "pytestmark"
    return not (is_added or hasattr(type(member), "__get__"))


def _without_tests(node: ast.ClassDef) -> ast.ClassDef:
    """Each test counts on its own."""
    rest = copy(node)
    rest.body = (
        [
            it
            for it in node.body
            if not (isinstance(it, ast.FunctionDef) and it.name.startswith("test"))
        ]
        if node.name.startswith("Test")
        else node.body
    )
    return rest


@cache
def _tree(path: Path) -> ast.Module:
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            # Which experiments a test applies to shows in their own plans.
            vars(node)["first"] = min([node.lineno, *(it.lineno for it in node.decorator_list)])
            node.decorator_list = [
                it for it in node.decorator_list if "mark.experiment(" not in ast.unparse(it)
            ]
    return tree


def _nodes_of(function: FunctionType) -> list[ast.AST]:
    """More than one only where lambdas share a line."""
    code = function.__code__
    return [
        node
        for node in ast.walk(_tree(Path(code.co_filename)))
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "first", node.lineno) == code.co_firstlineno
        and getattr(node, "name", "<lambda>") == code.co_name
    ]


def _locals(nodes: list[ast.AST]) -> set[str]:
    """Arguments only: any other name may also be read as a global somewhere in the function."""
    functions = [node for node in nodes[:1] if isinstance(node, ast.FunctionDef | ast.Lambda)]
    return {it.arg for node in functions for it in ast.walk(node.args) if isinstance(it, ast.arg)}


def _imported(nodes: list[ast.AST]) -> Iterator[tuple[str, Any]]:
    """What the function imports for itself. An import that fails will fail the test."""
    for node in nodes:
        with suppress(Exception):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    module, top = import_module(alias.name), alias.name.partition(".")[0]
                    yield (alias.asname, module) if alias.asname else (top, sys.modules[top])
            elif isinstance(node, ast.ImportFrom) and node.module:
                module = __import__(node.module, fromlist=[it.name for it in node.names])
                yield from ((it.asname or it.name, getattr(module, it.name)) for it in node.names)


def _paths(nodes: list[ast.AST]) -> list[tuple[str, ...]]:
    """Each name that is read, with all the attributes that follow it."""
    inner = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    paths = set()
    for node in nodes:
        if id(node) not in inner:
            attributes: list[str] = []
            while isinstance(node, ast.Attribute):
                attributes.insert(0, node.attr)
                node = node.value
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                paths.add((node.id, *attributes))
    return sorted(paths)
