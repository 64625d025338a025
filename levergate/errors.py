"""Errors as users are meant to see them: the place and the cause, in a line or two."""

import difflib
import re
import traceback
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from pathlib import Path


class LevergateError(Exception):
    """Bad input. The message says what is wrong, where, and what to do; no traceback is shown."""


def short_path(path: str | Path) -> str:
    """The path as the user would type it: relative, if it is under the working directory."""
    path = Path(path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append, if `name` looks like a misspelling of one of these."""
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.75)
    return f" Did you mean {close[0]}?" if close else ""


def headline(error: BaseException) -> str:
    """An exception's type and the first line of its message."""
    text = str(error).strip().partition("\n")[0]
    if isinstance(error, LevergateError):
        return str(error)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def explain(error: BaseException, within: Path | None = None) -> str:
    """The error, after the innermost line of the user's code that led to it, if there is one.

    The user's code is whatever is not installed, or given `within`, whatever is in that folder.
    """
    if isinstance(error, SyntaxError) and error.filename:
        return f"{short_path(error.filename)}:{error.lineno}: {type(error).__name__}: {error.msg}"
    if isinstance(error, LevergateError) and within is None:
        return str(error)
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if _is_users(Path(frame.filename), within):
            return f"{short_path(frame.filename)}:{frame.lineno}: {headline(error)}"
    return headline(error)


def import_failure(error: BaseException, place: str, within: Path) -> str:
    """Why the module at `place` did not import. It names that place, wherever the fault lies."""
    cause = explain(error, within)
    if isinstance(error, ModuleNotFoundError) and error.name in ("jax", "flax"):
        cause += ". Install levergate's train extra."
    cause = _with_dataclass_advice(cause, error)
    return cause if cause.startswith(place) else f"{place} failed to import: {cause}"


def _with_dataclass_advice(cause: str, error: BaseException) -> str:
    # Python advises default_factory, but no list or dict can be part of a run's identity.
    if "mutable default" in cause:
        return cause.replace("use default_factory", "use a tuple or a frozen dataclass.")
    if "cannot inherit non-frozen dataclass" in cause:
        return f"{cause}. Write @dataclass(frozen=True)."
    if not (found := re.search(r"(\S+) got an unexpected keyword argument '(\w+)'$", cause)):
        return cause
    method, name = found.groups()
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    classes = [it for it in frame.f_globals.values() if isinstance(it, type) and is_dataclass(it)]
    for kind in classes:
        if f"{kind.__init__.__qualname__}()" == method and hasattr(kind, name):
            return (
                f"{cause}. To be a field it needs a type, as in `{name}: float = 0.1`, and "
                f"{kind.__name__} needs @dataclass(frozen=True)."
            )
    for kind in classes:
        if f"{kind.__qualname__}.__init__()" == method:
            names = [spec.name for spec in fields(kind)]
            takes = f" It takes {', '.join(names) or 'none'}."
            return f"{cause}.{suggestion(name, names) or takes}"
    return cause


def _is_users(path: Path, within: Path | None) -> bool:
    libraries = (Path(traceback.__file__).parent, Path(__file__).parent)
    if not path.is_file() or any(map(path.is_relative_to, libraries)):
        return False
    return "site-packages" not in path.parts and (within is None or path.is_relative_to(within))
