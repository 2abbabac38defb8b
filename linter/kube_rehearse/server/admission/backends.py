"""Whether the Service behind a webhook can answer at a given moment of the apply."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from kube_rehearse.model.objects import SERVICE, ObjectId, id_of, labels_of
from kube_rehearse.model.selectors import Label, label_pairs
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.values import Json, Unknown, dig, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import (
    ROLLING_KINDS,
    has_ready_pods,
    keeps_a_pod_while_rolling,
    pod_labels_of,
)
from kube_rehearse.server.context import Outcome

ENDPOINT_SLICE = ("discovery.k8s.io", "EndpointSlice")


class Status(Enum):
    UP = auto()
    DOWN = auto()
    STARTING = auto()
    """This apply brings it, and it may or may not be there already."""
    RESTARTING = auto()
    UNKNOWN = auto()


class Health(NamedTuple):
    status: Status
    why: str = ""


def service_of(client_config: Json) -> ObjectId | None:
    reference = dig_map(client_config, "service")
    return (
        ObjectId(*SERVICE, dig_text(reference, "namespace"), dig_text(reference, "name"))
        if reference
        else None
    )


def is_behind(service: Json | None, workload: Json | None) -> bool:
    selector = dig_map(service, "spec", "selector")
    return bool(selector) and selector.items() <= pod_labels_of(workload).items()


def workloads_behind(state: ClusterState, service_id: ObjectId) -> dict[ObjectId, Json]:
    service = state.get(service_id)
    return {
        workload_id: workload
        for kind in ROLLING_KINDS
        for workload_id in state.holders(kind, _pod_labels, _needed_label(service))
        if workload_id.namespace == service_id.namespace
        and is_behind(service, workload := state.get(workload_id) or {})
    }


def _pod_labels(workload: Json | None) -> list[Label]:
    return label_pairs(pod_labels_of(workload))


def _needed_label(service: Json | None) -> Label | None:
    """One that every pod behind it has."""
    return next(iter(label_pairs(dig_map(service, "spec", "selector"))), None)


class Backends:
    def __init__(self, initial: ClusterState, state: ClusterState, upcoming: Sequence[Json]) -> None:
        self._initial, self._state, self._upcoming = initial, state, upcoming
        self._pending: dict[ObjectId, Outcome] = {}
        self._awaited: set[ObjectId] = set()
        self._health: dict[ObjectId, Health] = {}
        self._selecting: dict[tuple[str | None, Label | None], set[ObjectId]] = defaultdict(set)
        """The Services whose health was asked for, by their namespace and a label that they select."""
        self.revision = 0
        """Goes up whenever an answer that `health` has given may have changed."""

    def observe(self, object_id: ObjectId, outcome: Outcome) -> None:
        """Take note of a written Service or workload."""
        self._pending[object_id] = outcome
        if not self._health:
            return
        if object_id.group_kind == SERVICE:
            touched = [object_id]
        else:
            labels = _pod_labels(outcome.before) + _pod_labels(outcome.after)
            touched = [key for one in labels for key in self._selecting.pop((object_id.namespace, one), ())]
        for service_id in touched:
            self.revision += self._health.pop(service_id, None) is not None

    def settle(self) -> None:
        """A wait for health ends only when the workloads written so far are ready."""
        self._awaited.update(self._pending)
        self._pending.clear()
        self._health.clear()
        self.revision += 1

    def health(self, service_id: ObjectId | None) -> Health:
        if service_id is None:
            return Health(Status.UP)
        if service_id not in self._health:
            self._health[service_id] = self._examine(service_id)
            self._selecting[service_id.namespace, _needed_label(self._state.get(service_id))].add(service_id)
        return self._health[service_id]

    def _examine(self, service_id: ObjectId) -> Health:
        service = self._state.get(service_id)
        if service is None:
            return self._examine_missing(service_id)
        if dig(service, "spec", "type") == "ExternalName":
            return Health(Status.UP)
        workloads = workloads_behind(self._state, service_id)
        running = {key: body for key, body in workloads.items() if dig(body, "spec", "replicas") != 0}
        ready = bool(self._awaited & running.keys()) or self._was_ready(service_id, workloads)
        if ready:
            return self._examine_rollouts(workloads, running)
        if ready is False:
            return Health(Status.DOWN, f"{service_id} has no ready endpoint")
        arriving = [key for key in running if key in self._pending and self._pending[key].before is None]
        upcoming = () if workloads else self._upcoming_workloads.get(_needed_label(service), ())
        if arriving or any(is_behind(service, body) for body in upcoming):
            return Health(Status.STARTING, f"the pods behind {service_id} arrive in the same apply")
        return Health(Status.UP if self._state.basis is Basis.BASE else Status.UNKNOWN)

    def _examine_missing(self, service_id: ObjectId) -> Health:
        if isinstance(service_id.name, Unknown) or isinstance(service_id.namespace, Unknown):
            return Health(Status.UNKNOWN)
        comes_later = service_id.name in self._upcoming_services
        if self._state.lacks(service_id):
            return Health(Status.DOWN, f"{service_id} does not exist{' yet' if comes_later else ''}")
        if comes_later:
            return Health(Status.STARTING, f"{service_id} comes later in the same apply")
        return Health(Status.UP if self._state.basis is Basis.BASE else Status.UNKNOWN)

    def _examine_rollouts(self, workloads: dict[ObjectId, Json], running: dict[ObjectId, Json]) -> Health:
        written = {key: self._pending[key] for key in workloads if key in self._pending}
        if written and not running:
            return Health(Status.RESTARTING, f"this apply scales {next(iter(written))} to zero")
        gaps = [
            key
            for key, step in written.items()
            if step.restarts and not keeps_a_pod_while_rolling(key, running.get(key))
        ]
        if gaps and running.keys() <= set(gaps):
            return Health(Status.RESTARTING, f"this apply restarts {gaps[0]} with no pod to spare")
        return Health(Status.UP)

    def _was_ready(self, service_id: ObjectId, workloads: dict[ObjectId, Json]) -> bool | None:
        """Whether pods could answer before the apply began; None if the state does not say."""
        initial = self._initial
        existing = [body for key in workloads if (body := initial.get(key))]
        if initial.basis is Basis.BASE:
            return True if existing else None
        if any(map(has_ready_pods, existing)):
            return True
        if (listed := self._endpoints.get(service_id)) is not None:
            return listed
        return False if initial.covers(Scope(*ENDPOINT_SLICE, service_id.namespace)) else None

    @cached_property
    def _upcoming_workloads(self) -> dict[Label | None, list[Json]]:
        by_label: dict[Label | None, list[Json]] = defaultdict(list)
        for body in self._upcoming:
            for label in _pod_labels(body) if id_of(body).group_kind in ROLLING_KINDS else ():
                by_label[label].append(body)
        return by_label

    @cached_property
    def _upcoming_services(self) -> set[str]:
        return {id_of(body).name for body in self._upcoming if body["kind"] == "Service"}

    @cached_property
    def _endpoints(self) -> dict[ObjectId, bool]:
        """Whether each Service that has endpoint objects has a ready address."""
        ready = {
            ObjectId(*SERVICE, key.namespace, key.name): any(
                dig_list(s, "addresses") for s in dig_maps(body, "subsets")
            )
            for key, body in self._initial.of_kind(("", "Endpoints")).items()
        }
        for key, body in self._initial.of_kind(ENDPOINT_SLICE).items():
            service_id = ObjectId(
                *SERVICE, key.namespace, dig_text(labels_of(body), "kubernetes.io/service-name")
            )
            serving = any(
                dig(point, "conditions", "ready") is not False for point in dig_maps(body, "endpoints")
            )
            ready[service_id] = ready.get(service_id, False) or serving
        return ready
