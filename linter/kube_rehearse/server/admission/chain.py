"""Runs a request past Namespaces, webhooks and conversion, in the cluster as it is at that moment."""

from collections.abc import Iterator, Sequence

from kube_rehearse.model.objects import NAMESPACE, SERVICE, ObjectId
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import ROLLING_KINDS
from kube_rehearse.server.admission import conversion
from kube_rehearse.server.admission.backends import Backends
from kube_rehearse.server.admission.gates import Answer, Call, Gate
from kube_rehearse.server.admission.mutation import keep_mutations
from kube_rehearse.server.admission.namespaces import Namespaces
from kube_rehearse.server.admission.webhooks import (
    ADMISSION_GROUP,
    MUTATING,
    VALIDATING,
    Webhook,
    rules_match,
    selects_namespace,
    webhooks_in,
)
from kube_rehearse.server.context import Context, KindModel, Outcome, Request

_BACKEND_KINDS = frozenset({SERVICE, *ROLLING_KINDS})
_NO_WEBHOOK = Answer()
_POLICY_KINDS = ("ValidatingAdmissionPolicy", "MutatingAdmissionPolicy")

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
        self._matches: dict[Route, tuple[list[Webhook], bool]] = {}
        self._webhooks: list[Webhook] | None = None
        self._calls: dict[str | None, dict[Webhook, Call]] = {}
        self._gates: dict[str | None, dict[Route, Gate]] = {}
        self._shared_gates: dict[tuple[Route, tuple[Call, ...]], Gate] = {}
        self._note_installed()

    def observe(self, object_id: ObjectId, outcome: Outcome) -> None:
        """Take note of a stored or deleted object."""
        kind = object_id[:2]
        if kind in _BACKEND_KINDS:
            self._backends.observe(object_id, outcome)
        elif object_id.group == ADMISSION_GROUP:
            self._forget_webhooks()
        elif kind == NAMESPACE:
            self._calls.pop(object_id.name, None)
            self._gates.pop(object_id.name, None)
            self._namespaces.forget(object_id.name)

    def settle(self) -> None:
        self._backends.settle()
        self._note_installed()

    def refuse_read(self, stored: Json, context: Context) -> Refusal | None:
        return conversion.refuse_read(stored, context, self._backends)

    def may_intercept(self, operation: str, context: Context) -> bool:
        route = (context.resource.api_version, context.resource.kind, operation)
        return bool(self._out_of_sight) or any(self._matches.get(route) or self._match(route, context))

    def lets_through(self, operation: str, context: Context) -> bool:
        if self.may_intercept(operation, context):
            return False
        return operation != "CREATE" or self._namespaces.refuse_create(context) is None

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

    def _note_installed(self) -> None:
        self._installed = {(webhook.configuration, webhook.name) for webhook in webhooks_in(self._state)}
        self._forget_webhooks()

    def _forget_webhooks(self) -> None:
        self._webhooks = None
        for remembered in (self._matches, self._calls, self._gates, self._shared_gates):
            remembered.clear()

    def _all_webhooks(self) -> list[Webhook]:
        if self._webhooks is None:
            self._webhooks = webhooks_in(self._state)
        return self._webhooks

    def _ask(self, operation: str, new: Json | None, old: Json | None, context: Context) -> Answer:
        resource, object_id = context.resource, context.id
        route = (resource.api_version, resource.kind, operation)
        webhooks, has_policy = self._matches.get(route) or self._match(route, context)
        if self._out_of_sight:
            context.unchecked(
                f"whether an admission webhook is in the way, as {self._out_of_sight}", object_id
            )
        if has_policy:
            context.unchecked("what an admission policy will say", object_id)
        if not webhooks:
            return _NO_WEBHOOK
        gates = self._gates.setdefault(object_id.namespace, {})
        if route not in gates:
            selected = self._calls_in(object_id.namespace)
            calls = tuple(selected[webhook] for webhook in webhooks if webhook in selected)
            if (route, calls) not in self._shared_gates:
                self._shared_gates[route, calls] = Gate(operation, calls, self._backends)
            gates[route] = self._shared_gates[route, calls]
        answer = gates[route].answer(new, old, context)
        if answer.reaches_a_backend:
            context.unchecked("what an admission webhook will say", object_id)
        return answer

    def _match(self, route: Route, context: Context) -> tuple[list[Webhook], bool]:
        """Works out and notes the webhooks whose rules match, and whether a policy's do."""

        def matches(spec: Json, key: str) -> bool:
            return rules_match(
                dig_maps(spec, key), spec.get("matchPolicy"), context.resource, route[-1], context.version
            )

        exempt = context.resource.group == ADMISSION_GROUP  # so that a broken webhook can always be removed
        self._matches[route] = (
            [] if exempt else [webhook for webhook in self._all_webhooks() if matches(webhook.spec, "rules")],
            not exempt and any(matches(spec, "resourceRules") for spec in self._bound_policies()),
        )
        return self._matches[route]

    def _calls_in(self, namespace: str | None) -> dict[Webhook, Call]:
        """The webhooks that select a namespace."""
        if namespace not in self._calls:
            calls = self._calls[namespace] = {}
            for webhook in self._all_webhooks():
                selected = namespace is None or selects_namespace(webhook, namespace, self._state)
                if selected is not False:
                    installed = (webhook.configuration, webhook.name) in self._installed
                    calls[webhook] = Call(webhook, installed, selected is True)
        return self._calls[namespace]

    def _bound_policies(self) -> Iterator[Json]:
        for kind in _POLICY_KINDS:
            for binding in self._state.of_kind((ADMISSION_GROUP, f"{kind}Binding")).values():
                name = dig_text(binding, "spec", "policyName")
                yield dig_map(
                    self._state.get(ObjectId(ADMISSION_GROUP, kind, None, name)), "spec", "matchConstraints"
                )
