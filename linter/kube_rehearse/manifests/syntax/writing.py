"""Writes values as YAML that kubectl reads back as the same values.

A general emitter will not do: it quotes by its own idea of YAML, and kubectl's has `y`, `0o17` and `1_0`.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from kube_rehearse.manifests.syntax.scalars import Grammar, resolve
from kube_rehearse.model.patterns import lazy_pattern

_PLAIN = lazy_pattern(r"[A-Za-z/_](?:[\w./=@+-]|:(?=[\w/]))*", re.ASCII)
_NEEDS_ESCAPE = lazy_pattern("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_FITS_A_BLOCK = lazy_pattern(r"(?=\S)(?:(?:[ -~]*[!-~])?\n)*[ -~]*[!-~]\n?")
_LONGEST_SIMPLE_KEY = 1000


def yaml_document(body: dict[str, Any]) -> str:
    return "---\n" + "".join(f"{line}\n" for line in yaml_lines(body))


def yaml_lines(value: dict[str, Any] | list[Any], indent: str = "") -> Iterator[str]:
    entries = ((None, item) for item in value) if isinstance(value, list) else value.items()
    inner = indent + "  "
    for key, item in entries:
        lead = indent + ("-" if key is None else _key(key, indent))
        if isinstance(item, dict | list) and item:
            lines = yaml_lines(item, inner)
            yield f"{lead} {next(lines).removeprefix(inner)}" if key is None else lead
            yield from lines
        elif isinstance(item, str) and "\n" in item and _FITS_A_BLOCK.fullmatch(item):
            yield f"{lead} |" if item.endswith("\n") else f"{lead} |-"
            yield from (line and inner + line for line in item.splitlines())
        else:
            yield f"{lead} {_scalar(item)}"


def _key(key: str, indent: str) -> str:
    text = _scalar(key)
    return f"{text}:" if len(text.encode()) <= _LONGEST_SIMPLE_KEY else f"? {text}\n{indent}:"


def _scalar(value: Any) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value) and resolve(value, Grammar.KUBECTL) == value:
        return str(value)
    return as_json(value)


def as_json(value: Any, indent: int | str | None = None) -> str:
    """JSON that a YAML parser takes too."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
