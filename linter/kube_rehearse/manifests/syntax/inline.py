"""The quick parser's scalars, and its `[...]` and `{...}` on one line."""

import math
import re
from collections.abc import Iterator
from typing import Any

from kube_rehearse.manifests.syntax.scalars import Grammar, Scalar, key_text, resolve

QUOTED = r"""(?:"(?>(?:[^"\\]++|\\[\s\S])*)"|'(?>(?:[^']++|'')*)')"""
MAX_FLOW_DEPTH = 16

_FOLD = r" *+\n[ \n]*|  +"
_IN_SINGLE_QUOTES = re.compile(rf"''|{_FOLD}")
_IN_DOUBLE_QUOTES = re.compile(rf"\\\n[ \n]*|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{{4}}|\\.|{_FOLD}")
_ESCAPES = {"''": "'", "\\n": "\n", "\\t": "\t", "\\r": "\r", '\\"': '"', "\\\\": "\\", "\\ ": " "}
_FLOW_PLAIN = r"(?:[\w./$(+=~]|-(?=[\w-]))(?>(?:[\w./$()+=~*@%-]++|:(?=[\w/])| ++(?=[\w./$(-]))*)"
_FLOW_TOKEN = re.compile(rf" *+({QUOTED}|{_FLOW_PLAIN}|: |(?<= )#.*|.)")
_FLOW_SCALAR = re.compile(_FLOW_PLAIN)
_LONGEST_FLOW_KEY = 250


class UnusualError(Exception):
    """The text is not everyday YAML, or not YAML at all: the exact parser decides."""


def plain_value(text: str, grammar: Grammar) -> Scalar:
    value = resolve(text, grammar)
    if type(value) is float and not math.isfinite(value):
        raise UnusualError
    return value


def unquote(written: str) -> str:
    if written[1:-1].isalnum():
        return written[1:-1]
    pattern = _IN_DOUBLE_QUOTES if written[0] == '"' else _IN_SINGLE_QUOTES
    return pattern.sub(_unescaped, written[1:-1])


def _unescaped(match: re.Match[str]) -> str:
    text = match[0]
    if text in _ESCAPES:
        return _ESCAPES[text]
    if breaks := text.count("\n"):
        return "\n" * (breaks - 1) or ("" if text[0] == "\\" else " ")
    if text[0] == " ":
        return text
    if len(text) == len(r"\u0000"):
        return chr(int(text[2:], 16))
    raise UnusualError


def flow_value(written: str, grammar: Grammar) -> Any:
    if "   " * 80 in written:  # a key must be within 1,024 characters of its colon
        raise UnusualError
    tokens = (match[1] for match in _FLOW_TOKEN.finditer(written.rstrip(" ")))
    value = _flow_node(next(tokens), tokens, grammar, 0)
    if (rest := next(tokens, None)) is not None and (rest[0] != "#" or len(rest) == 1):
        raise UnusualError
    return value


def _flow_node(token: str, tokens: Iterator[str], grammar: Grammar, depth: int) -> Any:
    if token == "[" and depth < MAX_FLOW_DEPTH:
        return [_flow_node(first, tokens, grammar, depth + 1) for first in _entries(tokens, "]")]
    if token == "{" and depth < MAX_FLOW_DEPTH:
        mapping = {}
        for first in _entries(tokens, "}"):
            key = key_text(_flow_scalar(first, grammar))
            if key is None or key in mapping or len(first) > _LONGEST_FLOW_KEY or next(tokens, "") != ": ":
                raise UnusualError
            mapping[key] = _flow_node(next(tokens, ""), tokens, grammar, depth + 1)
        return mapping
    return _flow_scalar(token, grammar)


def _flow_scalar(token: str, grammar: Grammar) -> Scalar:
    if len(token) > 1 and token[0] in "'\"":
        return unquote(token)
    if _FLOW_SCALAR.fullmatch(token):
        return plain_value(token, grammar)
    raise UnusualError


def _entries(tokens: Iterator[str], closer: str) -> Iterator[str]:
    """The first token of each entry; the caller takes the rest of it."""
    while (token := next(tokens, "")) != closer:
        yield token
        if (token := next(tokens, "")) == closer:
            return
        if token != ",":
            raise UnusualError
