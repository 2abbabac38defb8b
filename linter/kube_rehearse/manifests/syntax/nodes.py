"""Where each field of a document is written. Findings point at these nodes, and `fix` edits them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ruamel.yaml.events import AliasEvent, CollectionEndEvent, MappingStartEvent, ScalarEvent

from kube_rehearse.manifests.syntax.errors import ParseError
from kube_rehearse.manifests.syntax.events import events_of
from kube_rehearse.manifests.syntax.exact import is_merge_key
from kube_rehearse.manifests.syntax.parsed import Place
from kube_rehearse.manifests.syntax.scalars import Grammar, key_text, resolve
from kube_rehearse.model.paths import FieldPath

# What JSON allows and libyaml does not: surrogate escapes and some control characters.
_JSON_ONLY = re.compile(r"(?<=\\u)[dD](?=[89a-fA-F])|[\x7f-\x9f\ufffe\uffff]")
_SPACE_AND_COMMENTS = re.compile(r"(?>(?:\s++|#.*)*)")


class Entry(NamedTuple):
    """A key with its value, or an item with its dash. `start` and `key_end` are offsets into the text."""

    key: str | int
    start: int
    key_end: int
    node: "Node"
    key_node: "Node | None" = None

    @property
    def pointed_at(self) -> "Node":
        """A finding points at a field's key, and at the first key of a list's item."""
        if self.key_node:
            return self.key_node
        return self.node.entries[0].pointed_at if self.node.holds is dict and self.node.entries else self.node


@dataclass(slots=True)
class Node:
    start: int
    end: int
    place: Place
    holds: type | None = None
    """`dict` or `list`; None for a scalar or an alias."""
    style: str = ""
    """A scalar's quote or block mark, or a flow collection's opening bracket."""
    entries: list[Entry] = field(default_factory=list)
    """As they are written."""
    children: dict[str | int, Entry] = field(default_factory=dict)
    """As they are read, with aliases and merge keys followed."""
    unsafe_to_edit: str = ""
    """What makes its text stand for more, or for less, than its value, such as "an anchor"."""

    @property
    def is_flow(self) -> bool:
        return self.style in ("{", "[")

    @property
    def is_block(self) -> bool:
        return self.style in ("|", ">") or (self.holds is not None and not self.is_flow)

    def walk(self, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Entry]]:
        for entry in self.entries:
            yield (*path, entry.key), entry
            yield from entry.node.walk((*path, entry.key))

    def find(self, path: FieldPath) -> Place:
        """The place of a field's key or of a list's item, or else of its nearest ancestor."""
        node, entry = self, next(iter(self.children.values()), None)
        for part in path:
            if part not in node.children:
                break
            entry = node.children[part]
            node = entry.node
        return entry.pointed_at.place if entry else Place(0, 0, 1)


def root_of(text: str, grammar: Grammar = Grammar.KUBECTL) -> Node:
    """JSON may hold what libyaml refuses, such as a very long key. The tree then ends before it."""
    root = Node(0, 0, Place(0, 0, 1), unsafe_to_edit="syntax that cannot be taken apart")
    builder = _Builder(text, grammar)
    with suppress(ParseError, StopIteration):
        _stream, _document, first = (next(builder.events), next(builder.events), next(builder.events))
        started = builder.node(first)
        root.children = started.children
        return builder.filled(started)
    return root


def next_token(text: str, offset: int) -> int:
    found = _SPACE_AND_COMMENTS.match(text, offset)
    return found.end() if found else offset


class _Builder:
    def __init__(self, text: str, grammar: Grammar) -> None:
        self.text, self.grammar = text, grammar
        is_everyday = text.isascii() and "\x7f" not in text and "\\u" not in text
        self.events = events_of(text if is_everyday else _JSON_ONLY.sub("0", text))
        self.anchors: dict[str, Node] = {}

    def node(self, event: Any) -> Node:
        start, end = event.start_mark, event.end_mark
        length = max(1, end.column - start.column) if end.line == start.line else 1
        node = Node(start.index, end.index, Place(start.line, start.column, length))
        if isinstance(event, AliasEvent):
            node.children, node.unsafe_to_edit = self.anchors.get(event.anchor, node).children, "an alias"
            return node
        if event.anchor:
            self.anchors[event.anchor] = node
        node.unsafe_to_edit = "an anchor" if event.anchor else "a tag" if event.tag else ""
        if isinstance(event, ScalarEvent):
            node.style = event.style or ""
            if node.is_block:
                node.end = _end_of_block_scalar(self.text, node, event.value)
        else:
            node.holds = dict if isinstance(event, MappingStartEvent) else list
            node.style = ("{" if node.holds is dict else "[") if event.flow_style else ""
        return node

    def filled(self, node: Node) -> Node:
        if node.holds is None:
            return node
        while not isinstance(event := next(self.events), CollectionEndEvent):
            (self._add_field if node.holds is dict else self._add_item)(node, event)
        node.end = event.end_mark.index if node.is_flow else node.entries[-1].node.end
        if node.is_flow and self.text[node.end - 1] not in "]}":
            node.unsafe_to_edit = node.unsafe_to_edit or "a pair with no braces"
        return node

    def _add_item(self, parent: Node, event: Any) -> None:
        item, index = self.node(event), len(parent.entries)
        if parent.is_flow:
            entry = Entry(index, item.start, item.start, item)
        else:
            dash = next_token(self.text, parent.entries[-1].node.end) if index else parent.start
            entry = Entry(index, dash, dash + 1, item)
        parent.entries.append(entry)
        parent.children[index] = entry
        self.filled(item)

    def _add_field(self, parent: Node, event: Any) -> None:
        key, name = self.filled(self.node(event)), ""
        if isinstance(event, ScalarEvent):
            name = event.value if event.style else key_text(resolve(event.value, self.grammar)) or ""
        value = self.node(next(self.events))
        parent.entries.append(Entry(name, key.start, key.end, value, key))
        parent.unsafe_to_edit = parent.unsafe_to_edit or key.unsafe_to_edit
        if not is_merge_key(event):
            parent.children[name] = parent.entries[-1]
            self.filled(value)
            return
        parent.unsafe_to_edit = parent.unsafe_to_edit or "a merge key"
        self.filled(value)
        for merged in reversed([item.node for item in value.entries] if value.holds is list else [value]):
            parent.children.update(merged.children)


def _end_of_block_scalar(text: str, node: Node, value: str) -> int:
    """The parser counts the blank lines after it as its own, which they are only if it keeps them."""
    written = text[node.start : node.end].rstrip(" ")
    if "+" in written[:3] and value.endswith("\n"):
        return node.start + len(written.removesuffix("\n").removesuffix("\r"))
    return node.start + len(written.rstrip())
