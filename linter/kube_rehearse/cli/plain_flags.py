"""Everyday command lines, read without typer, whose import is a fifth of a small run.

Help, every mistake and anything else that is unusual are left to typer.
"""

from collections.abc import Sequence
from enum import Enum
from typing import Any

from kube_rehearse.cli.options import Flag, Given


def read_plainly(arguments: Sequence[str], flags: Sequence[Flag]) -> Given | None:
    by_spelling = {spelling: flag for flag in flags for spelling in flag.spellings.split()}
    values: dict[str, Any] = {}
    words = iter(arguments)
    for word in words:
        spelling, has_value, value = word.partition("=")
        flag = by_spelling.get(spelling)
        if flag is None or "/" in spelling or (flag.type is bool and has_value):
            return None
        read = True if flag.type is bool else _value(flag, value if has_value else next(words, ""))
        if read is None:
            return None
        values[flag.field] = (*values.get(flag.field, ()), read) if flag.type == list[str] else read
    return Given(values)


def _value(flag: Flag, text: str) -> object:
    if not text or (text.startswith("-") and text != "-"):
        return None
    if isinstance(flag.type, type) and issubclass(flag.type, Enum):
        return next((choice for choice in flag.type if choice.value == text), None)
    return text
