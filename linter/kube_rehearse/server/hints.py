"""What a misspelt name was meant to be."""

from collections.abc import Iterable
from functools import lru_cache

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal

_MOST_HINTS = 100
_LONGEST_COMPARED = 100


def closest(name: str, known: Iterable[str]) -> str:
    """Whatever its case. Empty if none is close."""
    return _closest(name[:_LONGEST_COMPARED].lower(), tuple(known))


@lru_cache(maxsize=256)
def _closest(name: str, known: tuple[str, ...]) -> str:
    from difflib import get_close_matches

    by_lower_case = {one.lower(): one for one in known}
    close = get_close_matches(name, by_lower_case, 1, 0.7)
    return by_lower_case[close[0]] if close else ""


def unknown_field(path: FieldPath, known: Iterable[str], earlier_faults: int) -> Refusal:
    """The search is slow, so only an object's first faults get a hint."""
    hint = closest(str(path[-1]), known) if earlier_faults < _MOST_HINTS else ""
    return Refusal(Reason.UNKNOWN_FIELD, path, "is not a known field", hint=hint)
