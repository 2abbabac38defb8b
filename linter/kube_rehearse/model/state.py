"""What is known of a cluster. An object is present, absent or unknown."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from kube_rehearse.model.objects import GroupKind, KubeVersion, ObjectId, Resource
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.values import Json

ANY_KIND = "*"
"""As the kind of a gap: discovery of that group failed."""


class Basis(StrEnum):
    LIVE = "live"
    SNAPSHOT = "snapshot"
    BASE = "base"
    OFFLINE = "offline"


class Scope(NamedTuple):
    """Objects of one kind: all of them, those of a namespace, or one by name."""

    group: str
    kind: str
    namespace: str | None = None
    name: str | None = None

    def widenings(self) -> tuple["Scope", ...]:
        return self, Scope(self.group, self.kind, self.namespace), Scope(self.group, self.kind)


class Postponed(NamedTuple):
    """An object of a base that is still as written. Most are applied again unchanged, and never decoded."""

    manifest: Json
    write: Callable[[], Json | None]


Marks = Callable[[Json], Collection[object]]
"""Gives what an object can be looked up by, such as a Service's addresses."""


class _Index(NamedTuple):
    objects: dict[ObjectId, Json]
    holders: dict[object, dict[ObjectId, None]]
    """For each mark, every object that has ever had it."""

    def add(self, object_id: ObjectId, marks: Collection[object]) -> None:
        for mark in marks:
            self.holders.setdefault(mark, {})[object_id] = None


@dataclass(slots=True)
class ClusterState:
    basis: Basis
    label: str = ""
    """How a report names this state, such as `context prod`."""
    kinds: dict[GroupKind, dict[ObjectId, Json]] = field(default_factory=dict)
    complete: bool = False
    """What the state lacks does not exist, but for `gaps`."""
    covered: set[Scope] = field(default_factory=set)
    """In a state that is not complete, the scopes that were read whole."""
    gaps: dict[Scope, str] = field(default_factory=dict)
    """Scopes that were not read, each with the reason in words for the report."""
    failures: dict[Scope, Refusal] = field(default_factory=dict)
    """Scopes that the server itself cannot read, so that the apply cannot either."""
    version: KubeVersion | None = None
    served: dict[tuple[str, str], Resource] | None = None
    """Discovery by API version and kind, where the server gave it."""
    releases: list[ReleaseRecord] = field(default_factory=list)
    releases_known: bool = False
    """Whether a release that has no record here has none."""
    default_namespace: str = "default"
    taken_at: datetime | None = None
    lookup: Callable[[str, str, str, str], Json | None] | None = field(default=None, compare=False)
    """Of a live cluster, for a chart's `lookup`: `{}` for what is absent, and None if it cannot tell."""
    postponed: dict[ObjectId, Postponed] = field(default_factory=dict)
    _indexes: dict[tuple[GroupKind, Marks], _Index] = field(default_factory=dict, init=False, compare=False)

    def get(self, object_id: ObjectId) -> Json | None:
        objects = self.kinds.get(object_id[:2])
        return None if objects is None else objects.get(object_id)

    def of_kind(self, group_kind: GroupKind) -> dict[ObjectId, Json]:
        return self.kinds.get(group_kind, {})

    def holders(self, group_kind: GroupKind, marks_of: Marks, mark: object) -> Iterator[ObjectId]:
        """The objects that have a mark, without a search through them all."""
        objects, index = self.of_kind(group_kind), self._indexes.get((group_kind, marks_of))
        if index is None or index.objects is not objects:
            index = _Index(objects, {})
            for object_id, body in objects.items():
                index.add(object_id, marks_of(body))
            self._indexes[group_kind, marks_of] = index
        return (
            one for one in index.holders.get(mark, ()) if one in objects and mark in marks_of(objects[one])
        )

    def put(self, object_id: ObjectId, body: Json) -> None:
        try:
            self.kinds[object_id[:2]][object_id] = body
        except KeyError:
            self.kinds[object_id[:2]] = {object_id: body}
        for (group_kind, marks_of), index in self._indexes.items():
            if group_kind == object_id[:2]:
                index.add(object_id, marks_of(body))
        if self.postponed:
            self.postponed.pop(object_id, None)

    def remove(self, object_id: ObjectId) -> None:
        self.of_kind(object_id.group_kind).pop(object_id, None)
        self.postponed.pop(object_id, None)
        self.covered.add(Scope(*object_id))

    def finish(self, object_id: ObjectId) -> None:
        """Replace a postponed object with what the server would have stored."""
        if (written := self.postponed.pop(object_id).write()) is not None:
            self.put(object_id, written)

    def covers(self, wanted: Scope | ObjectId) -> bool:
        """Whether everything that exists in the scope is here."""
        if not self.covered and not self.gaps and not self.failures:
            return self.complete
        scope = Scope(*wanted)
        for wider in scope.widenings():
            if wider in self.gaps or wider in self.failures:
                return False
            if wider in self.covered:
                return True
        return self.complete or self._is_not_served(scope)

    def _is_not_served(self, scope: Scope) -> bool:
        if self.served is None or Scope(scope.group, ANY_KIND) in self.gaps:
            return False
        return all(resource.group_kind != scope[:2] for resource in self.served.values())

    def lacks(self, object_id: ObjectId) -> bool:
        """Whether the object is known not to exist."""
        return self.get(object_id) is None and self.covers(object_id)

    def copy(self) -> "ClusterState":
        """A state to write to. The objects themselves are shared."""
        kinds = {kind: dict(objects) for kind, objects in self.kinds.items()}
        postponed, releases = dict(self.postponed), list(self.releases)
        return replace(self, kinds=kinds, covered=set(self.covered), releases=releases, postponed=postponed)
