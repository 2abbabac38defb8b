"""How new values are written."""

import re
from collections.abc import Iterator
from typing import Any

from kube_rehearse.manifests.syntax.scalars import Grammar, resolve
from kube_rehearse.manifests.syntax.writing import as_json

_PLAIN = re.compile(r"\w[\w./+-]*|/[\w./~-]*", re.ASCII)


def inline(value: Any, quote: str = "") -> str:
    """YAML on one line. Text gets the given quotes where they can hold it, and else only if it needs some."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return as_json(value)
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    reads_as_text = _PLAIN.fullmatch(value) and all(resolve(value, one) == value for one in Grammar)
    return value if reads_as_text and not quote else as_json(value)


def block_lines(value: Any, step: int = 2) -> Iterator[str]:
    """A mapping or list in block style, indented by `step` at each level."""
    if not (value and isinstance(value, dict | list)):
        yield inline(value)
    elif isinstance(value, list):
        for item in value:
            first, *rest = block_lines(item, step)
            yield from (f"- {first}", *(f"  {line}" for line in rest))
    else:
        for key, item in value.items():
            if item and isinstance(item, dict | list):
                yield from (f"{inline(key)}:", *(" " * step + line for line in block_lines(item, step)))
            else:
                yield f"{inline(key)}: {inline(item)}"
