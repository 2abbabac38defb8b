"""A table of objects that is copied in constant time, so that many applies can follow one another.

A copy shares its frozen layers with the original, and each writes to a top layer of its own. Layers of like
size are merged, which keeps their number logarithmic.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from kube_rehearse.model.objects import GroupKind, ObjectId
from kube_rehearse.model.shortcuts import shortcut
from kube_rehearse.model.values import Json

IndexKeys = Callable[[Json], Iterable[object]]
"""Gives what an object can be looked up by, such as a Service's addresses. It is a module's own function."""

_Index = dict[object, dict[ObjectId, None]]


class _Layer:
    __slots__ = ("indexes", "kinds", "objects")

    def __init__(self) -> None:
        self.objects: dict[ObjectId, Json | None] = {}
        """None marks an object as removed, whatever lower layers hold."""
        self.kinds: dict[GroupKind, dict[ObjectId, Json | None]] = {}
        """The same, by kind."""
        self.indexes: dict[GroupKind, dict[IndexKeys | None, _Index]] = {}

    def index(self, kind: GroupKind, keys_of: IndexKeys | None) -> _Index:
        indexes = self.indexes.setdefault(kind, {})
        if keys_of not in indexes:
            index: _Index = {}
            for object_id, body in self.kinds[kind].items():
                _add(index, keys_of, object_id, body)
            indexes[keys_of] = index
        return indexes[keys_of]


def _add(index: _Index, keys_of: IndexKeys | None, object_id: ObjectId, body: Json | None) -> None:
    """With no function, objects are indexed by their namespace."""
    if body is not None:
        for key in keys_of(body) if keys_of else (object_id.namespace,):
            index.setdefault(key, {})[object_id] = None


def _merged(lower: _Layer, upper: _Layer) -> _Layer:
    layer = _Layer()
    layer.objects = lower.objects | upper.objects
    layer.kinds = lower.kinds | upper.kinds
    for kind in lower.kinds.keys() & upper.kinds.keys():
        layer.kinds[kind] = lower.kinds[kind] | upper.kinds[kind]
    return layer


class ObjectTable:
    __slots__ = ("_kinds", "_layers")

    def __init__(self, frozen: Iterable[_Layer] = (), kinds: tuple[GroupKind, ...] = ()) -> None:
        self._kinds = dict.fromkeys(kinds)
        self._layers = [_Layer(), *frozen]
        """The newest first."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObjectTable) and self.by_kind() == other.by_kind()

    def get(self, object_id: ObjectId) -> Json | None:
        for layer in self._layers:
            if layer.objects and object_id in layer.objects:
                return layer.objects[object_id]
        return None

    def set(self, object_id: ObjectId, body: Json | None) -> None:
        """None removes the object."""
        top, kind = self._layers[0], object_id[:2]
        if (of_kind := top.kinds.get(kind)) is None:
            of_kind = top.kinds[kind] = {}
            self._kinds[kind] = None
        top.objects[object_id] = of_kind[object_id] = body
        if top.indexes and kind in top.indexes:
            for keys_of, index in top.indexes[kind].items():
                _add(index, keys_of, object_id, body)

    def copy(self) -> "ObjectTable":
        newest, *frozen = self._layers
        if newest.objects:
            while frozen and len(frozen[0].objects) <= 2 * len(newest.objects):
                newest = _merged(frozen.pop(0), newest)
            frozen.insert(0, newest)
            self._layers = [_Layer(), *frozen]
        return ObjectTable(frozen, tuple(self._kinds))

    def group_kinds(self) -> Iterable[GroupKind]:
        """Every kind that has been stored, though its objects may be gone."""
        return list(self._kinds)

    @shortcut(gives_up=True)
    def has_held(self, kind: GroupKind) -> bool:
        """A quick test: if it is false, there is no object of the kind."""
        return kind in self._kinds

    def by_kind(self) -> dict[GroupKind, dict[ObjectId, Json]]:
        return {kind: objects for kind in self.group_kinds() if (objects := self.of_kind(kind))}

    def of_kind(self, kind: GroupKind) -> dict[ObjectId, Json]:
        if kind not in self._kinds:
            return {}
        objects: dict[ObjectId, Json | None] = {}
        for layer in reversed(self._layers):
            objects.update(layer.kinds.get(kind, ()))
        return {object_id: body for object_id, body in objects.items() if body is not None}

    def sample_of(self, kind: GroupKind, most: int = 1) -> dict[ObjectId, Json]:
        """The oldest few objects of the kind, without a look at the rest."""
        ids = (object_id for layer in reversed(self._layers) for object_id in layer.kinds.get(kind, ()))
        return dict(islice(((key, body) for key in ids if (body := self.get(key)) is not None), most))

    def find(
        self, kind: GroupKind, keys_of: IndexKeys | None, key: object
    ) -> Iterator[tuple[ObjectId, Json]]:
        """An index keeps what an object once had, so each hit is checked against the object as it is now."""
        hits: dict[ObjectId, None] = {}
        for layer in reversed(self._layers):
            if kind in layer.kinds:
                hits.update(layer.index(kind, keys_of).get(key, ()))
        for object_id in hits:
            body = self.get(object_id)
            if body is not None and (keys_of is None or key in keys_of(body)):
                yield object_id, body
