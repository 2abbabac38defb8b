"""Fits a comment into its size limit, by leaving out what matters least."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from kube_rehearse.model.display import count

# GitHub takes 65,536 characters in a comment.
_MOST_BYTES = 60_000


class Rank(IntEnum):
    """The last is the first to be left out. Each is named for one thing that it holds."""

    SUMMARY = auto()
    ERROR = auto()
    WARNING = auto()
    DELETION = auto()
    RESTART = auto()
    IMAGE = auto()
    UNCHECKED_ITEM = auto()
    COMMAND_BLOCK = auto()
    LISTED_OBJECT = auto()
    MILDER_FINDING = auto()
    DIFF = auto()


@dataclass(eq=False, slots=True)
class Part:
    """Text, with parts inside it that are shown only if it is. One with no rank only frames them."""

    rank: Rank | None
    text: str
    inner: Sequence["Part"] = ()
    closing: str = ""


def fitted(parts: list[Part]) -> str:
    kept: set[Part] = set()
    left_out: Counter[Rank] = Counter()
    room = _MOST_BYTES
    for rank, chain in sorted(_chains(parts, ()), key=lambda pair: pair[0]):
        size = sum(len(f"{part.text}\n{part.closing}\n".encode()) for part in chain if part not in kept)
        # Smaller parts of the same rank may still fit. Nothing takes the room of an error or a warning.
        if size <= room and not any(lost < rank and lost <= Rank.WARNING for lost in left_out):
            kept.update(chain)
            room -= size
        else:
            left_out[rank] += 1
    lines = list(_lines(parts, kept))
    if left_out:
        what = ", ".join(
            count(number, rank.name.lower().replace("_", " ")) for rank, number in left_out.items()
        )
        lines.append(f"\n_Left out for length: {what}. `-o json --diff` has everything._")
    return "\n".join(lines).rstrip("\n") + "\n"


def _chains(parts: Sequence[Part], outer: tuple[Part, ...]) -> Iterator[tuple[Rank, tuple[Part, ...]]]:
    """Each ranked part with those around it. It never outranks them."""
    for part in parts:
        chain = (*outer, part)
        if part.rank:
            yield max(one.rank for one in chain if one.rank), chain
        yield from _chains(part.inner, chain)


def _lines(parts: Sequence[Part], kept: set[Part]) -> Iterator[str]:
    for part in filter(kept.__contains__, parts):
        yield part.text
        yield from _lines(part.inner, kept)
        if part.closing:
            yield part.closing
