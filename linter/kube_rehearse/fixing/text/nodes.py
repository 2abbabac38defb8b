"""Where each value of a document starts and ends, as offsets into its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from ruamel.yaml.events import AliasEvent, CollectionEndEvent, MappingStartEvent, ScalarEvent

from kube_rehearse.fixing.edits import DeclinedError
from kube_rehearse.manifests.syntax.errors import ParseError
from kube_rehearse.manifests.syntax.events import events_of
from kube_rehearse.manifests.syntax.positions import JSON_ONLY
from kube_rehearse.model.paths import FieldPath

_SPACE_AND_COMMENTS = re.compile(r"(?:\s|#.*)*+")


class Entry(NamedTuple):
    """A key with its value, or an item with its dash."""

    key: str | int
    start: int
    key_end: int
    node: "Node"


@dataclass(slots=True)
class Node:
    start: int
    end: int
    holds: type | None = None
    """`dict` or `list`; None for a scalar."""
    style: str = ""
    """A scalar's quote or block mark, or a flow collection's opening bracket."""
    entries: list[Entry] = field(default_factory=list)
    doubt: str = ""
    """What makes its text stand for more, or for less, than its value."""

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


@lru_cache(maxsize=16)
def root_of(text: str) -> Node:
    # JSON allows surrogate escapes and some control characters that libyaml does not.
    events = events_of(JSON_ONLY.sub("0", text))
    try:
        next(events), next(events)
        return _node(next(events), events, text)
    except (ParseError, StopIteration):
        raise DeclinedError("its text cannot be taken apart") from None


def next_token(text: str, offset: int) -> int:
    found = _SPACE_AND_COMMENTS.match(text, offset)
    return found.end() if found else offset


def _node(event: Any, events: Iterator[Any], text: str) -> Node:
    node = Node(event.start_mark.index, event.end_mark.index)
    if event.anchor:
        node.doubt = "an alias" if isinstance(event, AliasEvent) else "an anchor"
    elif event.tag:
        node.doubt = "a tag"
    if isinstance(event, ScalarEvent):
        node.style = event.style or ""
        if node.is_block:
            node.end = _end_of_block_scalar(text, node, event.value)
    elif not isinstance(event, AliasEvent):
        node.holds = dict if isinstance(event, MappingStartEvent) else list
        node.style = ("{" if node.holds is dict else "[") if event.flow_style else ""
        _fill(node, events, text)
    return node


def _fill(node: Node, events: Iterator[Any], text: str) -> None:
    while not isinstance(event := next(events), CollectionEndEvent):
        first = _node(event, events, text)
        if node.holds is dict:
            key = event.value if isinstance(event, ScalarEvent) else ""
            node.entries.append(Entry(key, first.start, first.end, _node(next(events), events, text)))
            node.doubt = node.doubt or first.doubt or ("a merge key" if key == "<<" else "")
        elif node.is_flow:
            node.entries.append(Entry(len(node.entries), first.start, first.start, first))
        else:
            dash = next_token(text, node.entries[-1].node.end) if node.entries else node.start
            node.entries.append(Entry(len(node.entries), dash, dash + 1, first))
    node.end = event.end_mark.index if node.is_flow else node.entries[-1].node.end
    if node.is_flow and text[node.end - 1] not in "]}":
        node.doubt = node.doubt or "a pair with no braces"


def _end_of_block_scalar(text: str, node: Node, value: str) -> int:
    """The parser counts the blank lines after it as its own, which they are only if it keeps them."""
    written = text[node.start : node.end].rstrip(" ")
    if "+" in written[:3] and value.endswith("\n"):
        return node.start + len(written.removesuffix("\n").removesuffix("\r"))
    return node.start + len(written.rstrip())
