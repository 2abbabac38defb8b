"""What a misspelt name was meant to be."""

from bisect import bisect
from collections.abc import Iterable
from functools import lru_cache

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal

_MOST_HINTS = 100
_LONGEST_COMPARED = 100
_MOST_COMPARED = 100
_NEIGHBOURS = 4


def closest(name: str, known: Iterable[str]) -> str:
    """Whatever its case. Empty if none is close."""
    return _closest(name[:_LONGEST_COMPARED].lower(), tuple(known))


@lru_cache(maxsize=256)
def _closest(name: str, known: tuple[str, ...]) -> str:
    from difflib import get_close_matches

    by_lower_case, by_start, by_end = _indexed(known)
    candidates = by_start
    if len(known) > _MOST_COMPARED:
        # A slip leaves the start or the end of a name as it was meant.
        candidates = [*_around(name, by_start), *(one[::-1] for one in _around(name[::-1], by_end))]
    close = get_close_matches(name, candidates, 1, 0.7)
    return by_lower_case[close[0]] if close else ""


@lru_cache(maxsize=16)
def _indexed(known: tuple[str, ...]) -> tuple[dict[str, str], list[str], list[str]]:
    by_lower_case = {one.lower(): one for one in known}
    return by_lower_case, sorted(by_lower_case), sorted(one[::-1] for one in by_lower_case)


def _around(name: str, ordered: list[str]) -> list[str]:
    at = bisect(ordered, name)
    return ordered[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]


def unknown_field(path: FieldPath, known: Iterable[str], earlier_faults: int) -> Refusal:
    """The search is slow, so only an object's first faults get a hint."""
    hint = closest(str(path[-1]), known) if earlier_faults < _MOST_HINTS else ""
    return Refusal(Reason.UNKNOWN_FIELD, path, "is not a known field", hint=hint)
