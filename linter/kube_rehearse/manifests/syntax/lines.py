"""What one line of everyday YAML holds. Manifests repeat their lines, so each is worked out once."""

import re
import sys
from typing import Any

from kube_rehearse.manifests.syntax.inline import QUOTED, UnusualError, flow_value, plain_value, unquote
from kube_rehearse.manifests.syntax.scalars import Grammar, key_text

WHOLE, NESTED, BLOCK, OPEN_QUOTE, UNUSUAL = range(5)
"""The forms of a value: on this line, on the lines below, after `|` or `>`, in quotes that close later."""

Shape = tuple[int, int, str | None, Any, int, str]
"""Indent; column after `- `, or 0; key; value; form; the value as written, with any comment."""

NO_CONTENT = sys.maxsize
"""The indent of blank lines and comments: deep enough never to end anything."""
END: Shape = (-1, 0, None, None, UNUSUAL, "")

_BLANK: Shape = (NO_CONTENT, 0, None, None, UNUSUAL, "")
_PLAIN_KEY = r"""(?![-?:,\[\]{}#&*!|>'"%@`]|\.\.\.|<<)(?>(?:[^: ]++|:(?=[^ ])| (?!#))+)"""
_LINE = re.compile(rf"( *+)(-(?: ++|$))?(?:({QUOTED}|{_PLAIN_KEY}):(?: +|$))?(.*)")
_CLOSED_QUOTE = re.compile(rf"({QUOTED})(?: +#.*| *)")
_BLOCK_HEADER = re.compile(r"([|>][1-9]?[-+]?)(?: +#.*| *)")
_PLAINLY_TEXT = re.compile(r"(?!(?i:true|false|null)$)[a-zA-Z/][-\w./]{3,}+(?::[-\w./]++)?", re.ASCII)
_LONGEST_KEY = 250
_MOST_REMEMBERED = 200_000
_LONGEST_REMEMBERED = 500


class _Shapes(dict[str, Shape]):
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        # Most new lines are a known start, such as `  - name`, with a new or a known value.
        self.starts: dict[str, tuple[int, int, str | None]] = {}
        self.ends: dict[str, tuple[Any, int, str]] = {}

    def __missing__(self, line: str) -> Shape:
        start, _, written = line.partition(": ")
        try:
            if start in self.starts and (end := self.ends.get(written) or self._end(written)):
                shape = self.starts[start] + end
            else:
                shape = _shape_of(line, self.grammar)
                if shape[2] is not None and written and shape[5] == written:
                    self.starts[start] = shape[:3]
        except UnusualError:
            shape = (len(line) - len(line.lstrip(" ")), 0, None, None, UNUSUAL, "")
        if len(line) <= _LONGEST_REMEMBERED and len(self) <= _MOST_REMEMBERED:
            self[line] = shape
        return shape

    def _end(self, written: str) -> tuple[Any, int, str] | None:
        if not written or written[0] == " " or not written.isprintable():
            return None
        value, form = _value(written, self.grammar)
        end = value, form, written
        if len(written) <= _LONGEST_REMEMBERED:
            self.ends[written] = end
        return end


_SHAPES = {grammar: _Shapes(grammar) for grammar in Grammar}


def shapes_of(lines: list[str], grammar: Grammar) -> list[Shape]:
    """The last line, which follows the text's last line break, stands for its end."""
    known = _SHAPES[grammar]
    if len(known) > _MOST_REMEMBERED:
        known = _SHAPES[grammar] = _Shapes(grammar)
    shapes = list(map(known.__getitem__, lines))
    shapes[-1] = END
    return shapes


def _shape_of(line: str, grammar: Grammar) -> Shape:
    if not line.isprintable():
        if line.lstrip(" ").startswith("#") and line.replace("\t", " ").isprintable():
            return _BLANK
        raise UnusualError
    parts = _LINE.match(line)
    assert parts is not None
    spaces, dash, key, written = parts.groups()
    if key is not None:
        key = _key(key, grammar)
    elif not dash and written[:1] in ("", "#"):
        return _BLANK
    value, form = _value(written, grammar)
    return len(spaces), len(spaces) + len(dash) if dash else 0, key, value, form, written


def _key(written: str, grammar: Grammar) -> str:
    if len(written) > _LONGEST_KEY:
        raise UnusualError
    key = unquote(written) if written[0] in "'\"" else key_text(plain_value(written.rstrip(" "), grammar))
    if key is None:
        raise UnusualError
    return sys.intern(key)


def _value(written: str, grammar: Grammar) -> tuple[Any, int]:
    if _PLAINLY_TEXT.fullmatch(written):
        return written, WHOLE
    first = written[:1]
    if first in ("", "#"):
        return None, NESTED
    if first in "'\"":
        closed = _CLOSED_QUOTE.fullmatch(written)
        return (unquote(closed[1]), WHOLE) if closed else (None, OPEN_QUOTE)
    if first in "[{":
        return flow_value(written, grammar), WHOLE
    if first in "|>" and (header := _BLOCK_HEADER.fullmatch(written)):
        return header[1], BLOCK
    text = written.partition(" #")[0].rstrip(" ")
    if first in ",]}&*!|>%@`" or ": " in text or text[-1] == ":" or text[:2] in ("-", "- ", "?", "? "):
        raise UnusualError
    return plain_value(text, grammar), WHOLE
