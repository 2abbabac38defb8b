"""The `${...}` expressions of Flux's `postBuild`, with the operators and quirks of fluxcd/pkg/envsubst."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

_DEEPEST = 64
_TEXT = re.compile(r"\$\$|\$\{")
_NAME = re.compile(r"\w+")
_OPERATOR = re.compile(r":[-=?+]|=|:|[,^]{1,2}|/[/#%]?|##?|%%?")
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_ESCAPE = re.compile(r"\$(\$)|\\([/\\])")
_UNTIL_CLOSE = re.compile(r"(?:(?!\$\{)[^}])+")
_UNTIL_COLON = re.compile(r"(?:(?!\$\{)[^:}])+")
_ESCAPED_UNTIL_SLASH = re.compile(r"(?:\$\$|\\[/\\]|(?!\$\{)[^/])+")
_ESCAPED_UNTIL_CLOSE = re.compile(r"(?:\$\$|\\[/\\]|(?!\$\{)[^}])+")
_DEFAULTS = (":-", ":=", ":?", ":+", "=")


class ExpressionError(ValueError):
    """Flux cannot parse or evaluate an expression."""


class UnclosedError(ExpressionError):
    """The text ended in an operator's argument. Flux would read on, into the fields that follow."""


class Expression(NamedTuple):
    text: str
    name: str
    operator: str
    arguments: tuple["str | Expression", ...]

    @property
    def has_default(self) -> bool:
        return self.operator in _DEFAULTS


def parse(text: str) -> list[str | Expression]:
    parts: list[str | Expression] = []
    position = 0
    while mark := _TEXT.search(text, position):
        parts.append(text[position : mark.start()])
        if mark[0] == "$$":
            parts.append("$")
            position = mark.end()
        else:
            parser = _Parser(text, mark.start())
            parts.append(parser.expression(0))
            position = parser.position
    return [*parts, text[position:]]


def evaluate(part: str | Expression, value_of: Callable[[Expression], str | None]) -> str | None:
    """None where a value that the result needs is not known."""
    if isinstance(part, str):
        return part
    arguments = [evaluate(argument, value_of) for argument in part.arguments]
    value = value_of(part)
    if value and part.has_default:
        return value
    known = [argument for argument in arguments if argument is not None]
    if value is None or len(known) < len(arguments):
        return None
    return "".join(known) if part.has_default else _FUNCTIONS.get(part.operator, str)(value, *known)


class _Parser:
    def __init__(self, text: str, position: int) -> None:
        self._text, self.position = text, position

    def expression(self, depth: int) -> Expression:
        start = self.position
        self.position += 2
        is_length = self._takes("#")
        name = self._match(_NAME)
        if not name or depth > _DEEPEST:
            raise ExpressionError
        operator = "length" if is_length else self._match(_OPERATOR)
        arguments = self._arguments(operator, depth + 1)
        if not self._takes("}"):
            raise self._error() if arguments else ExpressionError
        return Expression(self._text[start : self.position], name, operator, tuple(arguments))

    def _arguments(self, operator: str, depth: int) -> list[str | Expression]:
        arguments = []
        if operator in _DEFAULTS:
            while not self._text.startswith("}", self.position):
                arguments.append(self._argument(_UNTIL_CLOSE, depth))
        elif operator == ":":
            arguments.append(self._argument(_UNTIL_COLON, depth))
            if self._match(re.compile(":+")):
                arguments.append(self._argument(_UNTIL_CLOSE, depth))
        elif operator.startswith("/"):
            arguments.append(self._argument(_ESCAPED_UNTIL_SLASH, depth))
            if not self._match(re.compile("/+")):
                raise self._error()
            if not self._text.startswith("}", self.position):
                arguments.append(self._argument(_ESCAPED_UNTIL_CLOSE, depth))
        elif operator.startswith(("#", "%")):
            arguments.append(self._argument(_UNTIL_CLOSE, depth))
        return arguments

    def _argument(self, pattern: re.Pattern[str], depth: int) -> str | Expression:
        if self._text.startswith("${", self.position):
            return self.expression(depth)
        if not (text := self._match(pattern)):
            raise self._error()
        is_escaped = pattern in (_ESCAPED_UNTIL_SLASH, _ESCAPED_UNTIL_CLOSE)
        return _ESCAPE.sub(lambda found: found[1] or found[2], text) if is_escaped else text

    def _match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self.position)
        self.position = found.end() if found else self.position
        return found[0] if found else ""

    def _takes(self, character: str) -> bool:
        found = self._text.startswith(character, self.position)
        self.position += found
        return found

    def _error(self) -> ExpressionError:
        return UnclosedError() if self.position >= len(self._text) else ExpressionError()


def _substring(value: str, *arguments: str) -> str:
    """Positions count bytes."""
    if not all(map(_INTEGER.fullmatch, arguments)):
        return value
    data, (start, *length) = value.encode(errors="replace"), map(int, arguments)
    start = max(len(data) + start, 0) if start < 0 else start
    if length and length[0] < 0 and start + length[0] < len(data):
        raise ExpressionError
    return data[start : start + length[0] if length else None].decode(errors="replace")


def _without_prefix(value: str, pattern: str, *, longest: bool) -> str:
    """An empty prefix never counts as a match."""
    glob = re.sub(r"\\(.)|\[([!^])", _for_fnmatch, pattern)
    lengths = range(len(value), 0, -1) if longest else range(1, len(value) + 1)
    return value[next((length for length in lengths if fnmatchcase(value[:length], glob)), 0) :]


def _for_fnmatch(found: re.Match[str]) -> str:
    """Go negates a class with `^`, and escapes with a backslash."""
    if found[1]:
        return f"[{found[1]}]" if found[1] in "*?[" else found[1]
    return "[!" if found[2] == "^" else "[\0!"


def _replace_prefix(value: str, old: str, new: str | None = None) -> str:
    return new + value[len(old) :] if new is not None and value.startswith(old) else value


def _replace_suffix(value: str, old: str, new: str | None = None) -> str:
    return value.removesuffix(old) + new if new is not None and value.endswith(old) else value


_FUNCTIONS: dict[str, Callable[..., str]] = {
    "length": lambda value: str(len(value.encode(errors="replace"))),
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda value: value[:1].upper() + value[1:],
    ",": lambda value: value[:1].lower() + value[1:],
    ":": _substring,
    "/": lambda value, old, new="": value.replace(old, new, 1),
    "//": lambda value, old, new="": value.replace(old, new),
    "/#": _replace_prefix,
    "/%": _replace_suffix,
    "#": lambda value, pattern: _without_prefix(value, pattern, longest=False),
    "##": lambda value, pattern: _without_prefix(value, pattern, longest=True),
    "%": lambda value, pattern: _without_prefix(value[::-1], pattern[::-1], longest=False)[::-1],
    "%%": lambda value, pattern: _without_prefix(value[::-1], pattern[::-1], longest=True)[::-1],
}
