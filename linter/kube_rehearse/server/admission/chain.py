"""Runs a request past Namespaces, webhooks and conversion, in the cluster as it is at that moment."""

from collections.abc import Sequence

from kube_rehearse.model.objects import CRD, NAMESPACE, SERVICE, ObjectId, labels_of
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json
from kube_rehearse.model.workloads import ROLLING_KINDS
from kube_rehearse.server.admission import conversion
from kube_rehearse.server.admission.backends import Backends
from kube_rehearse.server.admission.directory import Directory, LabelClass
from kube_rehearse.server.admission.gates import Answer, Gate
from kube_rehearse.server.admission.mutation import keep_mutations
from kube_rehearse.server.admission.namespaces import Namespaces
from kube_rehearse.server.admission.policies import any_policy_matches
from kube_rehearse.server.admission.webhooks import (
    ADMISSION_GROUP,
    MUTATING,
    VALIDATING,
    intercepts_kind,
    namespace_labels,
)
from kube_rehearse.server.context import Context, KindModel, Outcome, Request
from kube_rehearse.server.custom.schemas import version_names

_BACKEND_KINDS = frozenset({SERVICE, *ROLLING_KINDS})
_NO_WEBHOOK = Answer()

Route = tuple[str, str, str]
"""API version, kind and operation."""


Admitted = tuple[Json, list[Refusal], str]
"""The object as webhooks would leave it, the refusals, and why more may change than the object shows."""


class Admission:
    def __init__(self, initial: ClusterState, state: ClusterState, upcoming: Sequence[Json]) -> None:
        self._state = state
        self._namespaces = Namespaces(initial, upcoming)
        self._backends = Backends(initial, state, upcoming)
        self._out_of_sight = state.gaps.get(Scope(*VALIDATING)) or state.gaps.get(Scope(*MUTATING))
        self._directory = Directory(state)
        self._directory.settle()
        self._matches: dict[Route, tuple[bool, bool]] = {}
        self._namespace_classes: dict[str | None, tuple[bool, LabelClass]] = {}
        self._gates: dict[tuple[object, ...], Gate] = {}

    def observe(self, object_id: ObjectId, outcome: Outcome) -> None:
        """Take note of a stored or deleted object."""
        kind = object_id[:2]
        if kind in _BACKEND_KINDS:
            self._backends.observe(object_id, outcome)
        elif object_id.group == ADMISSION_GROUP:
            self._matches.clear()
            if kind in (MUTATING, VALIDATING) and self._directory.refile(object_id):
                self._namespace_classes.clear()
        elif kind == NAMESPACE:
            self._namespace_classes.pop(object_id.name, None)
            self._namespaces.forget(object_id.name)
        elif kind == CRD and outcome.before and version_names(outcome.before) != version_names(outcome.after):
            # A rule for one version of a resource matches its others too.
            self._matches.clear()
            self._gates.clear()

    def settle(self) -> None:
        self._backends.settle()
        self._matches.clear()
        self._namespace_classes.clear()
        if self._directory.settle():
            self._gates.clear()

    def refuse_read(self, stored: Json, context: Context) -> Refusal | None:
        return conversion.refuse_read(stored, context, self._backends)

    def may_intercept(self, operation: str, context: Context) -> bool:
        route = (context.resource.api_version, context.resource.kind, operation)
        return bool(self._out_of_sight) or any(self._matches.get(route) or self._match(route, context))

    def refuse_delete(self, live: Json, context: Context) -> list[Refusal]:
        return list(self._ask("DELETE", None, live, context).refusals)

    def admit(
        self, request: Request, new: Json, old: Json | None, context: Context, model: KindModel
    ) -> Admitted:
        answer = self._ask("CREATE" if old is None else "UPDATE", new, old, context)
        refusals = list(answer.refusals)
        if old is None and (refusal := self._namespaces.refuse_create(context)):
            refusals.insert(0, refusal)
        if context.resource.crd and (
            refusal := conversion.refuse_write(request.manager, new, old, context, self._backends)
        ):
            refusals.append(refusal)
        # With no last manifest to go by, no edit of a custom resource could be told from a rewrite.
        if old is None or answer.mutator is None or (context.resource.crd and not request.previous):
            return new, refusals, ""
        previous = model.decode(request.previous, context)[0] if request.previous else None
        kept = keep_mutations(old, new, model.decode(request.manifest, context)[0], previous)
        doubt = f"it differs from the live object where webhook {answer.mutator.name} may rewrite it"
        return kept, refusals, doubt if kept != new else ""

    def _ask(self, operation: str, new: Json | None, old: Json | None, context: Context) -> Answer:
        resource, object_id = context.resource, context.id
        route = (resource.api_version, resource.kind, operation)
        has_webhook, has_policy = self._matches.get(route) or self._match(route, context)
        if self._out_of_sight:
            context.unchecked(
                f"whether an admission webhook is in the way, as {self._out_of_sight}", object_id
            )
        if has_policy:
            context.unchecked("what an admission policy will say", object_id)
        if not has_webhook:
            return _NO_WEBHOOK
        class_of = self._directory.class_of
        alike = (
            route,
            self._namespace_class(object_id.namespace),
            None if new is None else class_of(labels_of(new)),
            None if old is None else class_of(labels_of(old)),
        )
        if alike not in self._gates:
            self._gates[alike] = Gate(operation, self._directory, self._backends)
        answer = self._gates[alike].answer(new, old, context)
        if answer.reaches_a_backend:
            context.unchecked("what an admission webhook will say", object_id)
        return answer

    def _match(self, route: Route, context: Context) -> tuple[bool, bool]:
        """Works out and notes whether the rules of any webhook match, and whether a policy's do."""
        resource, operation = context.resource, route[-1]
        webhooks = self._directory.for_resource(resource)
        exempt = resource.group == ADMISSION_GROUP  # so that a broken webhook can always be removed
        self._matches[route] = (
            not exempt
            and any(intercepts_kind(one, resource, operation, context.version) for one in webhooks),
            not exempt and any_policy_matches(operation, context),
        )
        return self._matches[route]

    def _namespace_class(self, name: str | None) -> tuple[bool, LabelClass] | None:
        """Whether the state has it, and its labels."""
        if name is not None and name not in self._namespace_classes:
            is_seen = self._state.get(ObjectId(*NAMESPACE, None, name)) is not None
            labels = namespace_labels(name, self._state)
            self._namespace_classes[name] = is_seen, self._directory.class_of(labels)
        return self._namespace_classes.get(name)
