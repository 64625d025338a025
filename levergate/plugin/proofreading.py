"""Finds the slips in a test that show in its source.

A gate first runs once its plan is locked and its seeds are spent, when mending it is post hoc. And
one that lacks its `assert` would pass.
"""

import ast
import builtins
import dis
import inspect
import textwrap
from collections.abc import Iterator
from types import CodeType, FunctionType

import pytest

from levergate.checks import Check
from levergate.errors import LevergateError, short_path, suggestion
from levergate.measure import MEASURES, OFFERED
from levergate.plugin.outcomes import READS_NO_EVIDENCE
from levergate.stats.margins import check_stated_margin
from levergate.study import StudyTrial
from levergate.trial import Trial

_FIXTURES = (*MEASURES, "pilot", "probes")
_CLAIMS = ("wins", "solves_more")

Slip = tuple[ast.stmt | ast.expr, str]


def proofread(item: pytest.Function, trial: Trial, check: Check) -> str | None:
    """The test's first fault, after its place."""
    function = inspect.unwrap(getattr(item.obj, "__func__", item.obj))
    if not isinstance(function, FunctionType):
        return None
    code = function.__code__
    faults = [
        *((code.co_firstlineno, it) for it in wrong_fixtures(item, trial, check)),
        *_undefined_names(function, code),
        *((code.co_firstlineno + node.lineno - 1, it) for node, it in _slips(function)),
    ]
    for line, fault in faults:
        return f"{short_path(code.co_filename)}:{line}: {check.name} {fault}"
    return None


def wrong_fixtures(item: pytest.Function, trial: Trial, check: Check) -> Iterator[str]:
    asks = set(item.fixturenames) & {*MEASURES, "probes"}
    is_study = isinstance(trial, StudyTrial)
    for name in inspect.signature(item.obj).parameters:
        is_missing = name in item.fixturenames and name not in item._fixtureinfo.name2fixturedefs
        if is_missing and (advice := suggestion(name, _FIXTURES)):
            yield f"asks for {name}, which is no fixture.{advice}"
    if wrong := sorted(asks - ({"probes"} if is_study else set(MEASURES))):
        has = "A study has only probes" if is_study else "An experiment has pilot.baseline.probes"
        yield f"asks for {wrong[0]}. {has}."
    if check.kind == "gate" and not asks:
        if "pilot" in item.fixturenames and not is_study:
            yield "reads only pilot, so it is no gate. Put @pytest.mark.mechanism above it."
        yield READS_NO_EVIDENCE
    if check.kind == "mechanism" and asks:
        yield (
            "is a mechanism check, which runs before any seed. "
            f"It can read pilot, but not {min(asks)}."
        )


def _undefined_names(function: FunctionType, code: CodeType) -> Iterator[tuple[int, str]]:
    known = {*function.__globals__, *vars(builtins)}
    for it in dis.get_instructions(code):
        if isinstance(it.argval, CodeType):
            yield from _undefined_names(function, it.argval)
        elif it.opname == "LOAD_GLOBAL" and it.argval not in known:
            advice = "Add it to the arguments" if it.argval in _FIXTURES else "Import or define it"
            line = (it.positions and it.positions.lineno) or code.co_firstlineno
            yield line, f"uses {it.argval}, which is not defined. {advice}."


def _slips(function: FunctionType) -> Iterator[Slip]:
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except SyntaxError:  # a lambda, or a method that holds an unindented string
        return
    if not isinstance(definition, ast.FunctionDef):
        return
    nodes = [node for statement in definition.body for node in ast.walk(statement)]
    rebound = {it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}
    rebound |= {it.arg for it in nodes if isinstance(it, ast.arg)}
    fixtures = {it.arg for it in definition.args.args}.intersection(_FIXTURES) - rebound
    yield from _missing_asserts(definition, nodes, fixtures)
    for node in nodes:
        yield from _misread_measures(node, fixtures.intersection(MEASURES))
        if isinstance(node, ast.Call) and _root(node) in fixtures:
            yield from _wrong_calls(node, function)


def _missing_asserts(
    definition: ast.FunctionDef, nodes: list[ast.AST], fixtures: set[str]
) -> Iterator[Slip]:
    for node in nodes:
        match node:
            case ast.Expr(value) if _is_claim(value, fixtures):
                yield node, _unasserted(value)
            case ast.Return(ast.expr() as value) if node in definition.body:
                yield node, _unasserted(value)
            case ast.Assert(ast.Tuple([_, *_])):
                yield node, "asserts a tuple, which is always true. Drop the parentheses."
    reads = [it for it in nodes if isinstance(it, ast.Name) and it.id in fixtures]
    can_fail = any(
        isinstance(it, ast.Assert | ast.Raise)
        or (isinstance(it, ast.Call) and _root(it) not in {*fixtures, "print"})
        for it in nodes
    )
    if reads and not can_fail:
        yield reads[0], "has no assert, so it would pass whatever the runs show."


def _unasserted(claim: ast.expr) -> str:
    return f"would pass whether or not this holds. Write `assert {ast.unparse(claim)}`."


def _is_claim(node: ast.expr, fixtures: set[str]) -> bool:
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(values=values):  # unlike `holds or pytest.fail()`
            return _is_claim(values[-1], fixtures)
        case ast.Call(ast.Attribute(attr=name)):
            return name in _CLAIMS and _root(node) in fixtures
    return isinstance(node, ast.Attribute) and _root(node) in fixtures


def _misread_measures(node: ast.AST, measures: set[str]) -> Iterator[Slip]:
    match node:
        case ast.Attribute(ast.Name(measure), name) if measure in measures and name not in OFFERED:
            advice = suggestion(name, OFFERED) or f" It has {', '.join(OFFERED)}."
            yield node, f"reads {measure}.{name}, which does not exist.{advice}"
    for operand in _operands(node):
        match operand:
            case ast.Name(measure) if measure in measures:
                advice = f"Write {measure}.wins(by=0.10), or compare {measure}.overall.low."
                yield operand, f"tests {measure}, which is neither true nor a number. {advice}"
            case ast.Attribute(ast.Name(measure), name) if measure in measures and name in _CLAIMS:
                yield operand, f"never calls {measure}.{name}. Write {measure}.{name}(...)."


def _operands(node: ast.AST) -> list[ast.expr]:
    """Those that are taken as true or false, or as numbers."""
    match node:
        case ast.Assert(operand) | ast.UnaryOp(operand=operand):
            return [operand]
        case ast.BoolOp(values=values):
            return values
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_], others):
            return [left, *others]
    return []


def _wrong_calls(call: ast.Call, function: FunctionType) -> Iterator[Slip]:
    match call.func:
        case ast.Attribute(ast.Attribute(attr="baseline" | "candidate"), name) if name != "each":
            yield call, f"calls {ast.unparse(call.func)}, which is a number. Drop the parentheses."
        case ast.Attribute(attr="wins"):
            for margin in (*call.args[:1], *(it.value for it in call.keywords if it.arg == "by")):
                try:
                    check_stated_margin(_known_number(margin, function))
                except LevergateError as error:
                    yield call, f"has a bad margin. {error}"


def _known_number(node: ast.expr, function: FunctionType) -> float:
    """A literal's or a global's value, or else 0."""
    value: object = node.value if isinstance(node, ast.Constant) else None
    if isinstance(node, ast.Name) and node.id in function.__code__.co_names:
        value = function.__globals__.get(node.id)
    return value if isinstance(value, int | float) else 0


def _root(node: ast.expr) -> str | None:
    """`pilot`, of `pilot[task].candidate.each("x")`."""
    match node:
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner):
            return _root(inner)
    return node.id if isinstance(node, ast.Name) else None
