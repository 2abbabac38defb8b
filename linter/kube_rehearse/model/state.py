"""What is known of a cluster. An object is present, absent or unknown."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from kube_rehearse.model.object_table import IndexKeys, ObjectTable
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


@dataclass(slots=True)
class ClusterState:
    basis: Basis
    label: str = ""
    """How a report names this state, such as `context prod`."""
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
    schema_catalog: Callable[[Resource], Json | None] | None = field(default=None, compare=False)
    """Gives a CRD for a kind whose own is not known. It says nothing of what is installed."""
    table: ObjectTable = field(default_factory=ObjectTable, repr=False)
    base_manifests: ObjectTable = field(default_factory=ObjectTable, repr=False, compare=False)
    """The manifest that a base revision made each object from, until the server writes that object again."""

    @property
    def kinds(self) -> Mapping[GroupKind, Mapping[ObjectId, Json]]:
        """Every object. It takes time in line with the whole state."""
        return self.table.by_kind()

    def get(self, object_id: ObjectId) -> Json | None:
        return self.table.get(object_id)

    def of_kind(self, group_kind: GroupKind) -> dict[ObjectId, Json]:
        """A new dict, made in time in line with its size. Within a loop, use `in_namespace` or `holders`."""
        return self.table.of_kind(group_kind)

    def in_namespace(self, group_kind: GroupKind, namespace: str | None) -> dict[ObjectId, Json]:
        return dict(self.table.find(group_kind, None, namespace))

    def holders(self, group_kind: GroupKind, keys_of: IndexKeys, key: object) -> Iterator[ObjectId]:
        """The objects for which `keys_of` gives this key, without a search through them all."""
        return (object_id for object_id, _ in self.table.find(group_kind, keys_of, key))

    def has_objects_in(self, namespace: str) -> bool:
        return any(any(self.table.find(kind, None, namespace)) for kind in self.table.group_kinds())

    def put(self, object_id: ObjectId, body: Json) -> None:
        self.table.set(object_id, body)

    def remove(self, object_id: ObjectId) -> None:
        """From here on the object is known to be absent."""
        self.table.set(object_id, None)
        if not self.covers(object_id):
            self.covered.add(Scope(*object_id))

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

    def restore(self, saved: "ClusterState") -> None:
        """Go back to the objects and kinds of an earlier copy."""
        saved = saved.copy()
        self.table, self.base_manifests = saved.table, saved.base_manifests
        self.covered, self.served = saved.covered, saved.served

    def copy(self) -> "ClusterState":
        """A state to write to. The objects themselves are shared."""
        return replace(
            self,
            table=self.table.copy(),
            base_manifests=self.base_manifests.copy(),
            covered=set(self.covered),
            releases=list(self.releases),
        )
