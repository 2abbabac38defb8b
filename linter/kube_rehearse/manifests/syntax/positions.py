"""Where each field of any document is written."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ruamel.yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)

from kube_rehearse.manifests.syntax.errors import ParseError
from kube_rehearse.manifests.syntax.events import events_of
from kube_rehearse.manifests.syntax.exact import is_merge_key
from kube_rehearse.manifests.syntax.parsed import Place
from kube_rehearse.manifests.syntax.scalars import Grammar, key_text, resolve
from kube_rehearse.model.paths import FieldPath

JSON_ONLY = re.compile(r"(?<=\\u)[dD](?=[89a-fA-F])|[\x7f-\x9f\ufffe\uffff]")
"""What JSON allows and libyaml does not: surrogate escapes and some control characters."""


class _Node(NamedTuple):
    place: Place
    children: dict[str | int, "_Node"]


class Positions:
    def __init__(self, text: str, grammar: Grammar) -> None:
        self._grammar = grammar
        self._anchors: dict[str, dict[str | int, _Node]] = {}
        self._root: dict[str | int, _Node] = {}
        events = events_of(JSON_ONLY.sub("0", text))
        # JSON may still hold what libyaml refuses, such as a very long key. What came before it is kept.
        with suppress(ParseError):
            next(events), next(events)
            self._fill(self._root, next(events), events)

    def find(self, path: FieldPath) -> Place:
        """The place of a field's key or of a list's item, or else of its nearest ancestor."""
        children = self._root
        place = next(iter(children.values())).place if children else Place(0, 0, 1)
        for part in path:
            if part not in children:
                break
            place, children = children[part]
        return place

    def _fill(self, children: dict[str | int, _Node], event: Any, events: Iterator[Any]) -> None:
        if type(event) is AliasEvent:
            children.update(self._anchors.get(event.anchor, ()))
            return
        if event.anchor:
            self._anchors[event.anchor] = children
        if type(event) is MappingStartEvent:
            self._fill_mapping(children, events)
        elif type(event) is not ScalarEvent:
            while type(item := next(events)) is not SequenceEndEvent:
                node = children[len(children)] = _Node(_place_of(item), {})
                self._fill(node.children, item, events)
                if type(item) is MappingStartEvent and node.children:
                    first_key = next(iter(node.children.values())).place
                    children[len(children) - 1] = _Node(max(node.place, first_key), node.children)

    def _fill_mapping(self, children: dict[str | int, _Node], events: Iterator[Any]) -> None:
        while type(key := next(events)) is not MappingEndEvent:
            node = _Node(_place_of(key), {})
            if type(key) is ScalarEvent and not is_merge_key(key):
                name = key.value if key.style else key_text(resolve(key.value, self._grammar))
                children[name or ""] = node
            self._fill(node.children, next(events), events)
            if is_merge_key(key):
                sources = [item.children for item in node.children.values()] if 0 in node.children else []
                for source in reversed(sources or [node.children]):
                    children.update(source)


def _place_of(event: Any) -> Place:
    start, end = event.start_mark, event.end_mark
    return Place(start.line, start.column, max(1, end.column - start.column if end.line == start.line else 1))
