"""Turns what the model refuses, and the deadlocks that it finds, into edges."""

from collections.abc import Iterator
from dataclasses import replace

from kube_rehearse.controllers.webhook_deadlocks import admission_deadlocks, conversion_deadlocks
from kube_rehearse.model.objects import NAMESPACE, ObjectId
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import dig_maps, with_value
from kube_rehearse.server.admission.backends import Backends, Status
from kube_rehearse.server.admission.webhooks import webhooks_in
from kube_rehearse.server.catalog import kind_defined_by
from kube_rehearse.server.custom.schemas import storage_version
from kube_rehearse.staging.graph import Edge, Node, Strength, Until
from kube_rehearse.staging.prerequisites import prerequisites
from kube_rehearse.staging.race_free import RaceFreeApply


class Dependencies:
    def __init__(self, apply: RaceFreeApply) -> None:
        self._apply = apply
        self._installed = webhooks_in(apply.rehearsal.before)
        self._installed_keys = {(w.configuration, w.name, w.service) for w in self._installed}
        self.manifests = {Node(key): manifests for key, manifests in apply.manifests.items()}
        self.edges = dict.fromkeys([*self._prerequisites(), *self._storage_moves(), *self._own_pods()])
        self.learn_from(apply.with_every_race_lost(), old_webhooks=False)

    def learn_from(self, rehearsal: Rehearsal, *, old_webhooks: bool = True) -> bool:
        """Whether its refusals show anything new. With `old_webhooks`, it began with the cluster's own."""
        found: list[Edge] = []
        reasons = (Reason.CRD_NOT_ESTABLISHED, Reason.WEBHOOK_NOT_READY, Reason.CONVERSION_NOT_READY)
        for step, refusal in rehearsal.refused(*reasons):
            if step.manifest and (key := self._apply.id_of.get(step.manifest)) and refusal.culprit:
                found += self._edges_for(key, refusal, refusal.culprit, old_webhooks)
        known = len(self.edges)
        self.edges.update(dict.fromkeys(found))
        return len(self.edges) > known

    def _prerequisites(self) -> Iterator[Edge]:
        """Edges that cost no stage, and keep an object from going ahead of what it needs."""
        apply = self._apply
        needs = list(prerequisites({key: manifests[-1].body for key, manifests in apply.manifests.items()}))
        needs += [(service, key) for service, workloads in apply.backends.items() for key in workloads]
        needs += [
            (ObjectId(*NAMESPACE, None, key.namespace), key) for key in apply.manifests if key.namespace
        ]
        for needed, key in needs:
            if needed in apply.manifests:
                strength = Strength.REQUIRED if apply.is_new(needed) else Strength.ADVISABLE
                yield Edge(Node(needed), Node(key), "it needs it", strength=strength)

    def _edges_for(
        self, key: ObjectId, refusal: Refusal, cause: ObjectId, old_webhooks: bool
    ) -> Iterator[Edge]:
        node = Node(key)
        after_update = Edge(
            Node(cause), node, "its update may let it through", Until.REGISTERED, Strength.ADVISABLE
        )
        if refusal.reason is Reason.CRD_NOT_ESTABLISHED:
            first = next((n for n in (Node(cause, interim=True), Node(cause)) if n in self.manifests), None)
            yield from [Edge(first, node, "that defines its kind", Until.ESTABLISHED)] if first else ()
        elif refusal.reason is Reason.CONVERSION_NOT_READY:
            yield from self._after_backend(key, refusal, "that must convert it")
        elif (cause, refusal.party, refusal.new) not in self._installed_keys:
            yield from self._after_new_webhook(key, refusal, cause)
        elif old_webhooks and self._changes(cause) and after_update not in self.edges:
            yield after_update
        else:
            yield from self._after_backend(key, refusal, f"webhook {refusal.party} intercepts it")

    def _after_backend(self, key: ObjectId, refusal: Refusal, why: str) -> Iterator[Edge]:
        """What a restarting backend needs can go ahead of it instead, while the old pod still answers."""
        is_down = refusal.force is Force.CERTAIN
        strength = Strength.REQUIRED if is_down else Strength.PREFERRED
        for first, wait in self._readiness_of(refusal.new):
            yield Edge(first, Node(key), why, wait, strength, refusal.culprit)

    def _after_new_webhook(self, key: ObjectId, refusal: Refusal, configuration: ObjectId) -> Iterator[Edge]:
        """What its backend needs goes ahead of a new webhook, and so is not intercepted."""
        if configuration in self._apply.manifests and (readiness := self._readiness_of(refusal.new)):
            node = Node(configuration)
            yield from (Edge(first, node, "that is its backend", wait) for first, wait in readiness)
            yield Edge(node, Node(key), "that intercepts it", Until.REGISTERED, Strength.PREFERRED)

    def _readiness_of(self, service: ObjectId) -> list[tuple[Node, Until]]:
        if workloads := self._apply.backends.get(service):
            return [(Node(key), Until.ROLLED_OUT) for key in workloads]
        return [(Node(service), Until.ANSWERING)] if service in self._apply.manifests else []

    def _changes(self, key: ObjectId) -> bool:
        return any(step.action is Action.UPDATE for step in self._apply.outcome.steps_by_object.get(key, ()))

    def _storage_moves(self) -> Iterator[Edge]:
        """Such a CRD is applied twice: with the old storage version, and again after its backend."""
        for crd, restart, *_ in conversion_deadlocks(self._apply.rehearsal):
            interim, final, backend = Node(crd.id, interim=True), Node(crd.id), Node(restart.id)
            last = self.manifests[final][-1]
            self.manifests = {interim: [_stored_as(last, storage_version(crd.before))], **self.manifests}
            yield Edge(interim, backend, "it may need the new version")
            yield Edge(backend, final, "that converts its objects", Until.ROLLED_OUT, webhook=crd.id)
            for key in self._apply.outcome.after.of_kind(kind_defined_by(last.body)):
                if key in self._apply.manifests:
                    yield Edge(
                        final, Node(key), "the old backend may not convert it", None, Strength.PREFERRED
                    )

    def _own_pods(self) -> Iterator[Edge]:
        """A backend whose pods its own webhook intercepts can start only while that is not installed."""
        apply, before = self._apply, self._apply.rehearsal.before
        health = Backends(before, before, ()).health
        down = {
            key: webhook.configuration
            for webhook in self._installed
            if webhook.service and webhook.fails_closed and health(webhook.service).status is Status.DOWN
            for key in apply.backends[webhook.service]
        }
        for deadlock in admission_deadlocks(apply.outcome):
            backend, configuration = Node(deadlock.backend), Node(deadlock.webhook.configuration)
            if backend.id in down:
                yield Edge(backend, backend, str(deadlock), Until.ROLLED_OUT, webhook=down[backend.id])
            elif {backend, configuration} <= self.manifests.keys() and apply.is_new(backend.id):
                yield Edge(backend, configuration, "that is its backend", Until.ROLLED_OUT)


def _stored_as(crd: Manifest, name: str) -> Manifest:
    versions = [{**v, "storage": v.get("name") == name} for v in dig_maps(crd.body, "spec", "versions")]
    return replace(crd, body=with_value(crd.body, ("spec", "versions"), versions))
