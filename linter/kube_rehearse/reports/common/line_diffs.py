"""The changed lines of one value, with a little context."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice

from kube_rehearse.model.display import count, same_start, shortened, where_they_differ

_CONTEXT = 2
_MOST_SHOWN = 200
# difflib's time can grow with the square of this.
_MOST_COMPARED = 2000


def changed_lines(old: list[str], new: list[str]) -> list[str]:
    """Each starts with `-`, `+` or a space. A line of dots stands for unchanged ones between two changes."""
    if not any(old[-1:] + new[-1:]):  # both end with a line break
        old, new = old[:-1], new[:-1]
    start = max(0, same_start(old, new) - _CONTEXT)
    old, new = old[start:], new[start:]
    end = max(0, same_start(old[::-1], new[::-1]) - 2 * _CONTEXT)
    old, new = old[: len(old) - end], new[: len(new) - end]
    lines = _lines(old[:_MOST_COMPARED], new[:_MOST_COMPARED])
    shown = list(islice(lines, _MOST_SHOWN))
    if left := sum(1 for _ in lines) + max(0, max(len(old), len(new)) - _MOST_COMPARED):
        shown.append(f"  ... and up to {count(left, 'more line')}")
    return shown


def _lines(old: list[str], new: list[str]) -> Iterator[str]:
    for number, hunk in enumerate(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)):
        if number:
            yield "  ..."
        for what, old_start, old_end, new_start, new_end in hunk:
            removed, added = old[old_start:old_end], new[new_start:new_end]
            if what == "equal":
                yield from (f"  {shortened(line)}" for line in removed)
                continue
            for index, pair in enumerate(zip(removed, added, strict=False)):
                removed[index], added[index] = where_they_differ(*pair)
            yield from (f"- {shortened(line)}" for line in removed)
            yield from (f"+ {shortened(line)}" for line in added)
