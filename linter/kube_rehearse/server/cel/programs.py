"""Compiles and runs expressions, and tells the server's own errors from the limits of our evaluator."""

import re
from functools import cache
from typing import Any, NamedTuple

from kube_rehearse.model.values import Json
from kube_rehearse.server.cel.cost import Cost, Size, cost_of

_VARIABLES = ("self", "oldSelf", "object", "oldObject", "request", "params", "namespaceObject", "variables")
_LONGEST_EXPRESSION = 20_000
_NO_EVALUATOR = "need cel-expr-python, which has no build for this Python or platform"
# The errors that the server's evaluator raises too. OUT_OF_RANGE is also a ValueError of our library.
_SHARED_ERROR = re.compile(
    r"NOT_FOUND: (Key not found.*)|OUT_OF_RANGE: (.*)"
    r"|\w+: (Index error.*|\w+ by zero|optional\.none\(\) dereference|cannot convert string to .*)"
)
_SYNTAX_ERROR = re.compile(r"Syntax error: (.*)")


class Failure(NamedTuple):
    """The server's evaluation fails too."""

    message: str


class Unsupported(NamedTuple):
    """We cannot tell what the server's evaluation gives."""

    why: str


PAST_A_LIMIT = Unsupported("cost too much")
CANNOT_RUN = Unsupported("our evaluator cannot run")


class _Program(NamedTuple):
    compiled: Any
    cost: Cost


def evaluate(expression: str, variables: Json, size: Size) -> Any:
    """A plain value, a Failure or Unsupported. `size` is that of the variables."""
    program = _compile(expression)
    if isinstance(program, str):
        if len(expression) > _LONGEST_EXPRESSION:
            return PAST_A_LIMIT
        if program == _NO_EVALUATOR:
            return Unsupported(_NO_EVALUATOR)
        missing = re.search(r"undeclared reference to '(\w+)'", program)
        return Unsupported(f"use `{missing[1]}`" if missing else "our evaluator cannot compile")
    if not program.cost.affordable(size):
        return PAST_A_LIMIT
    try:
        result = program.compiled.eval(data=variables)
        value = result.plain_value()
    except (RuntimeError, UnicodeError) as error:
        return PAST_A_LIMIT if "budget" in str(error) else CANNOT_RUN
    if not isinstance(value, str) or result.type().name() != "ERROR":
        return value
    # Only Go reads microseconds with a Greek letter.
    if "Duration conversion" in value and not re.search("[µμ]", f"{expression}{variables}"):
        return Failure("not a duration")
    if "SELECT to non-message" in value and _selects_from_null(expression, variables):
        return Failure("it reads a field of null")
    shared = _SHARED_ERROR.match(value)
    return Failure("".join(shared.groups(""))) if shared else CANNOT_RUN


def _selects_from_null(expression: str, variables: Json) -> bool:
    """As with `object` in a deletion. Only `has` on null is no error to the server."""
    nulls = "|".join(name for name, value in variables.items() if value is None)
    reads = re.search(rf"\b({nulls})\s*\.", expression)
    tests = re.search(rf"has\s*\(\s*({nulls})\s*\.\s*\w+\s*\)", expression)
    return bool(nulls and reads and not tests)


def syntax_error(expression: str) -> str:
    """Empty unless the expression is certain not to parse."""
    program = _compile(expression)
    found = _SYNTAX_ERROR.search(program) if isinstance(program, str) else None
    return found[1] if found else ""


@cache
def _compile(expression: str) -> _Program | str:
    if len(expression) > _LONGEST_EXPRESSION:
        return "too long"
    try:
        return _Program(_environment().compile(expression.encode(errors="replace")), cost_of(expression))
    except (RuntimeError, UnicodeError) as error:
        return str(error)


@cache
def _environment() -> Any:
    try:
        from cel_expr_python import cel
        from cel_expr_python.ext import ext_lists, ext_optional, ext_strings
    except ImportError as error:
        raise RuntimeError(_NO_EVALUATOR) from error

    from kube_rehearse.server.cel.library import FUNCTIONS

    types = {
        "bool": cel.Type.BOOL,
        "double": cel.Type.DOUBLE,
        "int": cel.Type.INT,
        "list": cel.Type.List(cel.Type.DYN),
        "opaque": cel.Type.Map(cel.Type.STRING, cel.Type.DYN),
        "string": cel.Type.STRING,
    }
    overloads: dict[str, list[Any]] = {}
    for signature, function in FUNCTIONS.items():
        head, _, arguments = signature.removesuffix(")").partition("(")
        receiver, _, name = head.rpartition(":")
        parameters = [types[word] for word in (receiver, *arguments.split(", ")) if word]
        overload = cel.Overload(signature, cel.Type.DYN, parameters, bool(receiver), function)
        overloads.setdefault(name, []).append(overload)
    kubernetes = cel.CelExtension("kubernetes", [cel.FunctionDecl(*entry) for entry in overloads.items()])
    return cel.NewEnv(
        variables=dict.fromkeys(_VARIABLES, cel.Type.DYN),
        extensions=[ext_strings.ExtStrings(), ext_optional.ExtOptional(), ext_lists.ExtLists(), kubernetes],
    )
