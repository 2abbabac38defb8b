"""Keeps a CEL expression from taking our time or memory. The evaluator bounds only its iterations."""

import re
from collections import Counter
from typing import Any, NamedTuple

MOST_ITERATIONS = 10_000
"""The evaluator's own limit for one expression."""
MOST_WORK = 200_000_000
"""In bytes touched."""

_TEXT = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_WORD = re.compile(r"[A-Za-z_]\w*")
_LOOP = re.compile(r"(\S?)\s*\.\s*(all|exists|exists_one|filter|map|sortBy|optMap|optFlatMap)\s*\(\s*(\w+)")
_SPLICE = re.compile(r"\.\s*(?:replace|join|format)\s*\(")
_SPLICE_OF_LITERALS = re.compile(r"\.\s*(?:replace|join)\s*\(\s*(?:'_*'\s*,\s*)?(?:'(_*)'\s*)?[,)]")
_MAKES_LISTS = re.compile(r"split|findAll|range|flatten|[^\w)\]]\s*[\[{]|^\s*[\[{]")


class Size(NamedTuple):
    """Of the values that an expression is given."""

    total: int
    longest_collection: int


class Cost(NamedTuple):
    """An upper bound, read off the text of an expression."""

    length: int
    loops: int
    growth: int
    """By how much the values that it builds can outgrow those that it is given."""
    squarings: int
    """How often it splices one value that is not a literal into another."""
    makes_lists: bool

    def affordable(self, size: Size) -> bool:
        total = size.total + self.length
        largest: int = (total * self.growth) ** min(1 + self.squarings, 9)
        longest = largest if self.makes_lists else size.longest_collection
        iterations: int = min(MOST_ITERATIONS, max(1, longest) ** min(self.loops, 14))
        return largest * iterations <= MOST_WORK


def cost_of(expression: str) -> Cost:
    code = _TEXT.sub(lambda text: "'" + "_" * (len(text[0]) - 2) + "'", expression)
    uses = Counter(_WORD.findall(code))
    loops = _LOOP.findall(code)
    growth = 1_000_000 ** min(code.count("range("), 2)
    if "+" in code or "[" in code or "{" in code:
        for before, macro, variable in loops:
            # A variable bound to a built value multiplies that value each time it is used.
            if before in ")]}" or macro in ("map", "optMap", "optFlatMap"):
                growth = min(MOST_WORK, growth * max(1, uses[variable] - 1))
    literals = _SPLICE_OF_LITERALS.findall(code)
    for literal in literals:
        growth = min(MOST_WORK, growth * (1 + len(literal)))
    squarings = len(_SPLICE.findall(code)) - len(literals)
    return Cost(len(code), len(loops), growth, squarings, bool(_MAKES_LISTS.search(code)))


def size_of(value: Any) -> Size:
    total = longest = 0
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            longest = max(longest, len(value))
            pending += value
            if isinstance(value, dict):
                pending += value.values()
        total += len(value) + 1 if isinstance(value, str | bytes) else 8
    return Size(total, longest)
