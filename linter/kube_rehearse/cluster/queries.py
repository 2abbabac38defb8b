"""Turns what is wanted from a cluster into few requests, and a refused request into narrower ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from kube_rehearse.cluster.discovery import path_of
from kube_rehearse.model.objects import CRD, Resource
from kube_rehearse.model.state import Scope

# Up to this many objects of a kind in a namespace are read one by one. A list of CRDs can be 100 MB.
_FEW_OBJECTS = 4
_FEW_CRDS = 24
_FEW_NAMESPACES = 16


class Query(NamedTuple):
    """One object, or one list."""

    resource: Resource
    namespace: str | None = None
    name: str | None = None
    selector: str = ""
    as_applied: bool = False
    """The apply makes this same read in this same version, so what stops ours stops its."""
    narrower: tuple["Query", ...] = ()
    """What to ask for if this is refused."""

    @property
    def scope(self) -> Scope:
        return Scope(*self.resource.group_kind, self.namespace, self.name)

    @property
    def path(self) -> str:
        inside = ("namespaces", self.namespace) if self.namespace else ()
        parts = filter(None, (*inside, self.resource.plural, self.name))
        return "/".join(
            [quote(path_of(self.resource.api_version)), *(quote(part, safe="") for part in parts)]
        )

    @property
    def is_addressable(self) -> bool:
        """The server stores nothing under a name that would not stay one part of a path."""
        return all(
            part not in ("", ".", "..")
            and len(part) < 1000
            and part.isprintable()
            and not {*part} & {"/", "%"}
            for part in (self.namespace, self.name)
            if part is not None
        )

    @property
    def right(self) -> str:
        """The right that it takes, in RBAC's words."""
        group = self.resource.group
        what = f"{self.resource.plural}.{group}" if group else self.resource.plural
        everywhere = " in the whole cluster" if self.resource.namespaced else ""
        where = f" in namespace {self.namespace}" if self.namespace else everywhere
        return f"`{'get' if self.name else 'list'}` on {what}{where}"


def combined(queries: Iterable[Query]) -> list[Query]:
    """At most a few requests for each kind in each namespace, however many objects there are."""
    by_kind: dict[tuple[Resource, str], dict[str | None, list[Query]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for query in dict.fromkeys(queries):
        by_kind[query.resource, query.selector][query.namespace].append(query)
    requests: list[Query] = []
    for namespaces in by_kind.values():
        parts = [request for wanted in namespaces.values() for request in _in_one_namespace(wanted)]
        is_wide = len(namespaces) > _FEW_NAMESPACES or (None in namespaces and len(namespaces) > 1)
        requests += [_widened(parts, None)] if is_wide else parts
    return requests


def _in_one_namespace(wanted: list[Query]) -> Iterator[Query]:
    few = _FEW_CRDS if wanted[0].resource.group_kind == CRD else _FEW_OBJECTS
    if len(wanted) == 1 or (len(wanted) <= few and all(query.name for query in wanted)):
        yield from wanted
    else:
        yield _widened(wanted, wanted[0].namespace)


def _widened(parts: list[Query], namespace: str | None) -> Query:
    narrower: list[Query] = []
    for part in parts:
        narrower += part.narrower if (part.namespace, part.name) == (namespace, None) else [part]
    as_applied = any(part.as_applied for part in parts)
    return Query(parts[0].resource, namespace, None, parts[0].selector, as_applied, tuple(narrower))
