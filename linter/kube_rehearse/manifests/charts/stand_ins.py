"""Follows unknown values through a chart. It is rendered with one set of stand-ins and then with another,
and whatever comes out differently is unknown."""

import hashlib
import re
from typing import Any

from kube_rehearse.model.values import Placeholder, Unknown

_WORD = re.compile(r"unknown[0-9a-f]{8}")


class StandIns:
    def __init__(self) -> None:
        self.keys: set[str] = set()
        """The keys whose values are unknown."""
        self._originals: dict[str, str] = {}

    def as_words(self, value: Any, key: str = "") -> Any:
        """A stand-in is valid in a name, and is the same for the same text at both revisions."""
        if isinstance(value, dict):
            return {name: self.as_words(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.as_words(item, key) for item in value]
        if not isinstance(value, Unknown):
            return value
        self.keys.add(key)
        if isinstance(value, Placeholder):
            return Placeholder.VARIABLE.sub(lambda variable: self._word_for(variable[0]), value)
        return self._word_for(value)

    def _word_for(self, original: str) -> str:
        word = "unknown" + hashlib.sha256(original.encode(errors="replace")).hexdigest()[:8]
        self._originals[word] = original
        return word

    def marked(self, first: Any, again: Any, other: Any) -> Any:
        """`first` and `again` were rendered with words, and `other` with numbers."""
        if isinstance(first, dict):
            again, other = (one if isinstance(one, dict) else first for one in (again, other))
            return {
                self._restored(key): self.marked(item, again.get(key, item), other.get(as_numbers(key), item))
                for key, item in first.items()
            }
        if isinstance(first, list):
            alike = (
                one if isinstance(one, list) and len(one) == len(first) else first for one in (again, other)
            )
            return [self.marked(*items) for items in zip(first, *alike, strict=True)]
        if isinstance(first, str) and (words := _WORD.findall(first)):
            is_copied = other == first or str(other) == as_numbers(first)
            is_variable = all(Placeholder.VARIABLE.fullmatch(self._originals.get(one, "")) for one in words)
            return Placeholder(self._restored(first)) if is_copied and is_variable else Unknown(first)
        # What differs with the same stand-ins too is random, not unknown.
        return Unknown(first) if first is not None and first != other and first == again else first

    def _restored(self, text: str) -> str:
        def original(word: re.Match[str]) -> str:
            known = self._originals.get(word[0], "")
            return known if Placeholder.VARIABLE.fullmatch(known) else word[0]

        return _WORD.sub(original, text) if "unknown" in text else text


def as_numbers(text: str) -> str:
    """The second set is of digits, which also shows where a chart takes a value for a number."""
    return _WORD.sub(lambda word: str(100 + int(word[0][-8:], 16) % 900), text)


def without_unknowns(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_unknowns(item) for key, item in value.items() if not isinstance(item, Unknown)}
    if isinstance(value, list):
        return [without_unknowns(item) for item in value if not isinstance(item, Unknown)]
    return value
