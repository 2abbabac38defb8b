"""The hunks of a diff between two versions of a file of manifests."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate, pairwise

# Past this, difflib needs its shortcut, which takes lines that recur for noise.
_MOST_LINES_COMPARED_EXACTLY = 3000


def hunks(old: list[str], new: list[str]) -> Iterable[Sequence[tuple[str, int, int, int, int]]]:
    return _ByDocument(old, new).get_grouped_opcodes()


class _ByDocument(SequenceMatcher[str]):
    """Manifests are so alike that, line by line, one is readily matched with its neighbour."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        joined: list[Match] = []
        for block in filter(lambda block: block.size, self._blocks()):
            last = joined[-1] if joined else None
            if last and (last.a + last.size, last.b + last.size) == block[:2]:
                joined[-1] = last._replace(size=last.size + block.size)
            else:
                joined.append(block)
        return [*joined, Match(len(self._old), len(self._new), 0)]

    def _blocks(self) -> Iterator[Match]:
        old, new = _documents(self._old), _documents(self._new)
        old_starts, new_starts = (list(accumulate(map(len, side), initial=0)) for side in (old, new))
        for what, *numbers in SequenceMatcher(None, old, new).get_opcodes():
            ours, theirs = old_starts[numbers[0] : numbers[1] + 1], new_starts[numbers[2] : numbers[3] + 1]
            if what == "equal":
                yield Match(ours[0], theirs[0], ours[-1] - ours[0])
                continue
            if len(ours) != len(theirs):
                ours, theirs = [ours[0], ours[-1]], [theirs[0], theirs[-1]]
            for (a, a_end), (b, b_end) in zip(pairwise(ours), pairwise(theirs), strict=True):
                is_long = a_end - a > _MOST_LINES_COMPARED_EXACTLY
                lines = SequenceMatcher(None, self._old[a:a_end], self._new[b:b_end], autojunk=is_long)
                yield from (Match(a + one.a, b + one.b, one.size) for one in lines.get_matching_blocks())


def _documents(lines: list[str]) -> list[tuple[str, ...]]:
    starts = [number for number, line in enumerate(lines) if not number or line.startswith("---")]
    return [tuple(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]
