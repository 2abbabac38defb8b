"""The place of a key in a short document of everyday YAML, which spares most findings the tree of nodes."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.manifests.syntax import quick
from kube_rehearse.manifests.syntax.lines import NESTED, NO_CONTENT, Shape, shapes_of
from kube_rehearse.manifests.syntax.parsed import Place
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.shortcuts import shortcut

# Each search reads the text anew, whereas the tree is built once.
_LONGEST_TEXT = 8192
_NOWHERE = -1
"""The end of the text, which has no dash and no key."""


@shortcut(gives_up=None)
def place_of(text: str, grammar: Grammar, path: FieldPath) -> Place | None:
    """As `Node.find`. None unless the path ends at an unquoted key, or at an item that starts with one."""
    parsed = quick.parse(text, grammar) if path and len(text) <= _LONGEST_TEXT else None
    if not parsed or not parsed.value:
        return None
    lines = text.split("\n")
    shapes = shapes_of(lines, grammar)
    found = below = _content_from(shapes, 0)
    value: Any = parsed.value
    for part in path:
        is_list = type(value) is list
        if part not in (range(len(value)) if is_list else value if type(value) is dict else ()):
            break
        _, after_dash, key, _, _, _ = shapes[below]
        if not (after_dash if is_list else key):  # the collection is written in brackets
            return None
        found = next(line for name, line in _entries(shapes, below, is_list) if name == part)
        _, _, key, _, form, _ = shapes[found]
        if is_list:
            below = found if key is not None else _NOWHERE
        else:
            below = _content_from(shapes, found + 1) if form == NESTED else _NOWHERE
        value = value[part]
    indent, after_dash, key, _, _, _ = shapes[found]
    column = after_dash or indent
    is_unquoted = key and lines[found].startswith(f"{key}:", column)
    return Place(found, column, len(key)) if key and is_unquoted else None


def _entries(shapes: list[Shape], first: int, is_list: bool) -> Iterator[tuple[str | int | None, int]]:
    """The index or key of each entry of a collection, with its line. Whatever an entry holds lies deeper."""
    indent, after_dash, key, _, _, _ = shapes[first]
    column = indent if is_list else after_dash or indent
    yield 0 if is_list else key, first
    index = 0
    for line in range(first + 1, len(shapes)):
        indent, after_dash, key, _, _, _ = shapes[line]
        if indent == column and bool(after_dash) == is_list:
            index += 1
            yield index if is_list else key, line


def _content_from(shapes: list[Shape], line: int) -> int:
    while shapes[line][0] == NO_CONTENT:
        line += 1
    return line
