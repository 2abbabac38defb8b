"""Any YAML document, with the value that kubectl would give it."""

import base64
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)

from kube_rehearse.manifests.syntax.errors import (
    MAX_ALIAS_GROWTH,
    MAX_ALIASED_VALUES,
    MAX_DEPTH,
    LimitError,
    ParseError,
    too_deep,
)
from kube_rehearse.manifests.syntax.events import events_of
from kube_rehearse.manifests.syntax.parsed import DuplicateKey, Parsed
from kube_rehearse.manifests.syntax.scalars import Grammar, Scalar, key_text, resolve

_CORE_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_CHARACTERS_PER_VALUE = 64
"""Long text counts as several values toward the limit on aliases."""


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


def parse(text: str, grammar: Grammar) -> Parsed:
    """The first document of the text; kubectl never looks at what follows it."""
    events = events_of(text)
    next(events)
    if not isinstance(next(events), DocumentStartEvent):
        return Parsed(None)
    builder = _Builder(text, events, grammar)
    value = builder.value(next(events), 0)
    end = next(events).end_mark
    rest = enumerate(text[end.index :].split("\n"), end.line)
    unread = next((number for number, line in rest if line.strip(" \t.")[:1] not in ("", "#")), None)
    return Parsed(value, tuple(builder.duplicates), unread)


def is_merge_key(event: Any) -> bool:
    return isinstance(event, ScalarEvent) and event.value == "<<" and not event.style


def _at(event: Any) -> tuple[int, int]:
    return event.start_mark.line, event.start_mark.column


class _Builder:
    def __init__(self, text: str, events: Iterator[Any], grammar: Grammar) -> None:
        self.text = text
        self.events = events
        self.grammar = grammar
        self.duplicates: list[DuplicateKey] = []
        self.anchors: dict[str, _Anchored] = {}
        self.written = 0
        self.aliased = 0
        self.deepest = 0

    def value(self, event: Any, depth: int) -> Any:
        if type(event) is AliasEvent:
            return self._alias(event, depth)
        if event.anchor is None:
            return self._written(event, depth)
        self.anchors.pop(event.anchor, None)
        size_before, deepest_before = self.written + self.aliased, self.deepest
        self.deepest = depth
        value = self._written(event, depth)
        size = self.written + self.aliased - size_before
        self.anchors.setdefault(event.anchor, _Anchored(value, size, self.deepest - depth))
        self.deepest = max(self.deepest, deepest_before)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        anchored = self.anchors.get(event.anchor)
        if anchored is None:
            raise ParseError("an alias (*) names no anchor that is complete before it", *_at(event))
        self.written += 1
        self.aliased += anchored.size
        if self.aliased > min(MAX_ALIASED_VALUES, max(1000, MAX_ALIAS_GROWTH * self.written)):
            raise LimitError(
                f"aliases make the document over {MAX_ALIAS_GROWTH} times larger, "
                f"or add over {MAX_ALIASED_VALUES:,} values",
                *_at(event),
            )
        self._reach(depth + anchored.height, event)
        return anchored.value

    def _reach(self, depth: int, event: Any) -> None:
        if depth > MAX_DEPTH:
            raise too_deep(*_at(event))
        self.deepest = max(self.deepest, depth)

    def _written(self, event: Any, depth: int) -> Any:
        if type(event) is ScalarEvent:
            self.written += 1 + len(event.value) // _CHARACTERS_PER_VALUE
            scalar = self._scalar(event)
            if type(scalar) is float and not math.isfinite(scalar):
                raise ParseError("infinity and NaN cannot be sent as JSON", *_at(event))
            return scalar
        self.written += 1
        self._reach(depth + 1, event)
        if type(event) is MappingStartEvent:
            return self._mapping(depth + 1)
        items = []
        while type(event := next(self.events)) is not SequenceEndEvent:
            items.append(self.value(event, depth + 1))
        return items

    def _scalar(self, event: Any) -> Scalar:
        text: str = event.value
        if event.tag is None:
            if event.style == '"' and "/" in text:
                self._check_escapes(event)
            return text if event.style else resolve(text, self.grammar)
        tag = str(event.tag).removeprefix(_CORE_TAG)
        if tag == "binary":
            try:
                return base64.b64decode(text.replace("\n", ""), validate=True).decode(errors="replace")
            except ValueError:
                raise ParseError("a !!binary value is not base64", *_at(event)) from None
        if tag not in _TAGGED_TYPES:
            return text
        scalar = resolve(text, self.grammar)
        if type(scalar) not in _TAGGED_TYPES[tag]:
            raise ParseError(f"the value does not fit its tag !!{tag}", *_at(event))
        return scalar

    def _check_escapes(self, event: Any) -> None:
        written = self.text[event.start_mark.index : event.end_mark.index]
        if "\\/" in written.replace("\\\\", ""):
            raise ParseError("`\\/` is no escape in YAML 1.1; write the slash alone", *_at(event))

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        lines: dict[str, int] = {}
        while type(event := next(self.events)) is not MappingEndEvent:
            if is_merge_key(event):
                merged = self._merged(next(self.events), depth)
                # Against the YAML specification, kubectl lets a merge overwrite the keys above it.
                kept = lines if self.grammar is Grammar.KUSTOMIZE else ()
                mapping.update((key, value) for key, value in merged.items() if key not in kept)
                continue
            key = self._key(event, depth)
            if key in lines:
                self.duplicates.append(DuplicateKey(key, *_at(event), lines[key]))
            lines[key] = event.start_mark.line
            mapping[key] = self.value(next(self.events), depth)
        return mapping

    def _key(self, event: Any, depth: int) -> str:
        key = self.value(event, depth)
        text = None if isinstance(key, dict | list) else key_text(key)
        if text is None:
            raise ParseError("a key must be text, and this one is null, a mapping or a list", *_at(event))
        return text

    def _merged(self, event: Any, depth: int) -> dict[str, Any]:
        value = self.value(event, depth)
        sources = value if isinstance(value, list) and type(event) is not AliasEvent else [value]
        if not all(isinstance(source, dict) for source in sources):
            raise ParseError("a merge key (<<) needs a mapping or a list of mappings", *_at(event))
        return {key: value for source in reversed(sources) for key, value in source.items()}
