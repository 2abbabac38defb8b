"""The source's regular expressions mean the same on every Python that the project supports."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
CHARACTER_CLASS_OR_ESCAPE = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]")
POSSESSIVE_GROUP = re.compile(r"\)(?:[*+?]|\{[\d,]+\})\+")


def repeats_a_group_possessively(text):
    return bool(POSSESSIVE_GROUP.search(CHARACTER_CLASS_OR_ESCAPE.sub("x", text)))


def test_no_group_is_repeated_possessively():
    """Before Python 3.11.5, so on Debian 12, `(?:a|b)*+` can match too much. Write `(?>(?:a|b)*)`."""
    assert repeats_a_group_possessively("(?:a|b)*+")
    found = [
        f"{file.relative_to(ROOT)}:{node.lineno}"
        for top in ("linter", "rules", "schemas")
        for file in (ROOT / top).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str | bytes)
        and repeats_a_group_possessively(str(node.value))
    ]
    assert not found
