"""Keeps a CEL expression from taking our time or memory. The evaluator bounds only its iterations."""

import re
from collections import Counter
from typing import Any, NamedTuple

MOST_ITERATIONS = 10_000
"""The evaluator's own limit for one expression."""
MOST_WORK = 200_000_000
"""In bytes touched."""

_QUOTES = ("'''", '"""', "'", '"')
_LITERAL_OR_COMMENT = re.compile(
    "|".join(rf"\b[rR]{quote}.*?(?:{quote}|\Z)" for quote in _QUOTES)
    + "".join(rf"|{quote}(?:\\.|[^\\])*?(?:{quote}|\\?\Z)" for quote in _QUOTES)
    + r"|//[^\n]*",
    re.DOTALL,
)
PRESENCE_TEST = re.compile(r"\bhas ?\([\w. ]*\)")
_WORD = re.compile(r"[A-Za-z_]\w*")
_LOOP = re.compile(r"(\S?) ?\. ?(all|exists|exists_one|filter|map|sortBy|optMap|optFlatMap) ?\( ?(\w+)")
_SPLICE = re.compile(r"\. ?(?:replace|join|format) ?\(")
_SPLICE_OF_LITERAL = re.compile(r"\. ?(?:replace ?\( ?'_*' ?, ?'(_*)' ?[,)]|join ?\( ?(?:'(_*)' ?)?\))")
_FORMAT_OF_LITERAL = re.compile(r"' ?\. ?format ?\(")
_COMPUTED_PATTERN = re.compile(r"matches ?\((?! ?'_*' ?\))")
_REPETITION = re.compile(r"(\d{1,4})\}")
_MAKES_LISTS = re.compile(r"split|findAll|range|flatten|[^\w)\] ] ?[\[{]|^[\[{]")


class Size(NamedTuple):
    """Of the values that an expression is given."""

    total: int
    longest_collection: int
    longest_text: int


class Cost(NamedTuple):
    """A generous estimate, read off the text of an expression."""

    length: int
    loops: int
    growth: int
    """By how much the values that it builds can outgrow those that it is given."""
    splices: int
    """How often it splices in a value that is not a literal, which multiplies their sizes."""
    makes_lists: bool
    pattern_size: int
    is_quadratic: bool

    def affordable(self, size: Size) -> bool:
        given = size.total + self.length
        largest: int = self.growth * given ** min(1 + self.splices, 9)
        longest = largest if self.makes_lists else max(1, size.longest_collection)
        iterations: int = min(MOST_ITERATIONS, longest ** min(self.loops, 14))
        text = size.longest_text if largest == given else largest
        each_time = largest * (longest if self.is_quadratic else 1) + self.pattern_size * text
        return each_time * iterations <= MOST_WORK


def code_of(expression: str) -> str:
    """Without comments, with single spaces, and with each string as that many underscores in quotes."""
    code = _LITERAL_OR_COMMENT.sub(
        lambda found: " " if found[0].startswith("//") else f"'{'_' * (len(found[0]) - 2)}'", expression
    )
    return " ".join(code.split())


def cost_of(expression: str) -> Cost:
    code = code_of(expression)
    uses = Counter(_WORD.findall(PRESENCE_TEST.sub("true", code)))
    loops = _LOOP.findall(code)
    factors = [1_000_000] * len(re.findall(r"range ?\(", code))
    if any(mark in code for mark in "+[{"):
        # A variable bound to a built value multiplies that value each time it is used.
        factors += [
            uses[name] - 1 for before, macro, name in loops if before in ")]}" or "map" in macro.lower()
        ]
    literals = ["".join(groups) for groups in _SPLICE_OF_LITERAL.findall(code)]
    growth = 1
    for factor in (*factors, *(1 + len(literal) for literal in literals)):
        growth = min(MOST_WORK, growth * max(1, factor))
    splices = len(_SPLICE.findall(code)) - len(literals) - len(_FORMAT_OF_LITERAL.findall(code))
    pattern_size = sum(map(int, _REPETITION.findall(expression))) if uses["matches"] else 0
    if _COMPUTED_PATTERN.search(code):
        pattern_size += MOST_ITERATIONS
    makes_lists = bool(_MAKES_LISTS.search(code))
    return Cost(len(code), len(loops), growth, splices, makes_lists, pattern_size, "distinct" in uses)


def size_of(value: Any) -> Size:
    total = longest_collection = longest_text = 0
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str | bytes):
            longest_text = max(longest_text, len(value))
            total += len(value)
        elif isinstance(value, dict | list):
            longest_collection = max(longest_collection, len(value))
            pending += value
            if isinstance(value, dict):
                pending += value.values()
        total += 4
    return Size(total, longest_collection, longest_text)
