"""Sets of fields, kept in the form that `managedFields` has them, so that nothing is converted.

A key is `f:NAME` for a field, `k:{...}` for a list item by its keys, or `v:VALUE` for a member of a set.
An empty node is a member; a node with children is one too if it has the key ".".
"""

from collections.abc import Iterator
from typing import Any

FieldSet = dict[str, Any]
Member = tuple[str, ...]

ITSELF = "."
_LEAF: FieldSet = {ITSELF: {}}


def of(*members: Member) -> FieldSet:
    fields: FieldSet = {}
    for member in members:
        chain: FieldSet = {}
        for key in reversed(member):
            chain = {key: chain}
        fields = union(fields, chain)
    return fields


def including_itself(children: FieldSet) -> FieldSet:
    return {ITSELF: {}, **children} if children else {}


def is_member(node: FieldSet) -> bool:
    return not node or ITSELF in node


def members(fields: FieldSet, start: Member = ()) -> Iterator[Member]:
    for key, node in fields.items():
        if key != ITSELF:
            if is_member(node):
                yield (*start, key)
            yield from members(node, (*start, key))


def union(left: FieldSet, right: FieldSet) -> FieldSet:
    joined = {**left, **right}
    for key in left.keys() & right.keys():
        if left[key] != right[key]:
            joined[key] = union(left[key] or _LEAF, right[key] or _LEAF)
    return joined


def intersection(left: FieldSet, right: FieldSet) -> FieldSet:
    shared = {}
    for key, node in left.items():
        if key not in right:
            continue
        if node == right[key]:
            shared[key] = node
        elif inner := intersection(node or _LEAF, right[key] or _LEAF):
            shared[key] = {} if inner == _LEAF else inner
    return shared


def difference(left: FieldSet, right: FieldSet) -> FieldSet:
    rest = {}
    for key, node in left.items():
        if key not in right:
            rest[key] = node
        elif node != right[key] and (inner := difference(node or _LEAF, right[key] or _LEAF)):
            rest[key] = {} if inner == _LEAF else inner
    return rest


def is_well_formed(fields: Any) -> bool:
    return isinstance(fields, dict) and all(map(is_well_formed, fields.values()))
