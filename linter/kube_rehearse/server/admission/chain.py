"""Runs a request past Namespaces, webhooks and conversion, in the cluster as it is at that moment."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kube_rehearse.model.objects import NAMESPACE, SERVICE, ObjectId, Resource
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import ROLLING_KINDS
from kube_rehearse.server.admission import conversion
from kube_rehearse.server.admission.backends import Backends, Status
from kube_rehearse.server.admission.mutation import keep_mutations
from kube_rehearse.server.admission.namespaces import Namespaces
from kube_rehearse.server.admission.webhooks import (
    ADMISSION_GROUP,
    MUTATING,
    VALIDATING,
    Webhook,
    rules_match,
    selects_namespace,
    selects_object,
    webhooks_in,
)
from kube_rehearse.server.cel.conditions import conditions_hold
from kube_rehearse.server.context import Context, KindModel, Outcome, Request

_BACKEND_KINDS = frozenset({SERVICE, *ROLLING_KINDS})
_POLICY_KINDS = ("ValidatingAdmissionPolicy", "MutatingAdmissionPolicy")


class Admitted(NamedTuple):
    object: Json
    refusals: list[Refusal]
    doubt: str = ""


class Call(NamedTuple):
    webhook: Webhook
    sure: bool
    """False if the match hangs on something that is not known."""


class Gate(NamedTuple):
    """What one operation on one resource in one namespace may have to pass."""

    calls: list[Call]
    has_policy: bool


class Admission:
    def __init__(self, initial: ClusterState, state: ClusterState, upcoming: Sequence[Json]) -> None:
        self._state = state
        self._namespaces = Namespaces(initial, upcoming)
        self._backends = Backends(initial, state, upcoming)
        self._gates: dict[tuple[Resource, str, str | None], Gate] = {}
        self._webhooks = webhooks_in(state)
        self._out_of_sight = state.gaps.get(Scope(*VALIDATING)) or state.gaps.get(Scope(*MUTATING))
        self._note_installed()

    def observe(self, object_id: ObjectId, outcome: Outcome) -> None:
        """Take note of a stored or deleted object."""
        if object_id.group_kind in _BACKEND_KINDS:
            self._backends.observe(object_id, outcome)
        elif object_id.group == ADMISSION_GROUP:
            self._webhooks = webhooks_in(self._state)
            self._gates.clear()
        elif object_id.group_kind == NAMESPACE:
            self._gates = {key: gate for key, gate in self._gates.items() if key[2] != object_id.name}

    def settle(self) -> None:
        self._backends.settle()
        self._note_installed()

    def refuse_read(self, stored: Json, context: Context) -> Refusal | None:
        return conversion.refuse_read(stored, context, self._backends)

    def refuse_delete(self, live: Json, context: Context) -> list[Refusal]:
        return self._call(list(self._calls("DELETE", None, live, context)), context)[0]

    def admit(
        self, request: Request, new: Json, old: Json | None, context: Context, model: KindModel
    ) -> Admitted:
        calls = list(self._calls("CREATE" if old is None else "UPDATE", new, old, context))
        refusals, mutator = self._call(calls, context) if calls else ([], None)
        if old is None and (refusal := self._namespaces.refuse_create(context)):
            refusals.insert(0, refusal)
        if context.resource.crd and (refusal := conversion.refuse_write(context, self._backends)):
            refusals.append(refusal)
        if old is None or mutator is None:
            return Admitted(new, refusals)
        previous = model.decode(request.previous, context)[0] if request.previous else None
        kept = keep_mutations(old, new, model.decode(request.manifest, context)[0], previous)
        doubt = f"it differs from the live object where webhook {mutator.name} may rewrite it"
        return Admitted(kept, refusals, doubt if kept != new else "")

    def _note_installed(self) -> None:
        """A webhook that has only just been written takes a moment to have effect."""
        self._installed = {(webhook.configuration, webhook.name) for webhook in self._webhooks}

    def _calls(self, operation: str, new: Json | None, old: Json | None, context: Context) -> Iterator[Call]:
        key = (context.resource, operation, context.id.namespace)
        gate = self._gates.get(key) or self._gates.setdefault(key, self._gate(operation, context))
        if self._out_of_sight:
            context.unchecked(
                f"whether an admission webhook is in the way, as {self._out_of_sight}", context.id
            )
        if gate.has_policy:
            context.unchecked("what an admission policy will say", context.id)
        for webhook, sure in gate.calls:
            if not selects_object(webhook, context.id, new, old):
                continue
            conditions = dig_maps(webhook.spec, "matchConditions")
            hold = not conditions or conditions_hold(
                conditions, new=new, old=old, operation=operation, context=context
            )
            if hold is not False:
                yield Call(webhook, sure and hold is True)

    def _gate(self, operation: str, context: Context) -> Gate:
        def matches(spec: Json, key: str) -> bool:
            return rules_match(
                dig_maps(spec, key), spec.get("matchPolicy"), context.resource, operation, context.version
            )

        calls, namespace = [], context.id.namespace
        for webhook in self._webhooks:
            if matches(webhook.spec, "rules"):
                selected = namespace is None or selects_namespace(webhook, namespace, self._state)
                if selected is not False:
                    calls.append(Call(webhook, selected is True))
        return Gate(calls, any(matches(spec, "resourceRules") for spec in self._bound_policies()))

    def _bound_policies(self) -> Iterator[Json]:
        for kind in _POLICY_KINDS:
            for binding in self._state.of_kind((ADMISSION_GROUP, f"{kind}Binding")).values():
                policy = self._state.get(
                    ObjectId(ADMISSION_GROUP, kind, None, dig_text(binding, "spec", "policyName"))
                )
                yield dig_map(policy, "spec", "matchConstraints")

    def _call(self, calls: list[Call], context: Context) -> tuple[list[Refusal], Webhook | None]:
        """The calls that fail, and a mutating webhook that may answer."""
        refusals, mutator, unchecked = [], None, ""
        for webhook, sure in calls:
            status, why = self._backends.health(webhook.service)
            installed = (webhook.configuration, webhook.name) in self._installed
            if status is Status.UP or status is Status.UNKNOWN:
                unchecked = "what an admission webhook will say"
            elif webhook.fails_closed:
                refusals.append(_refusal(webhook, why, _caveat(status, installed, sure)))
            if webhook.mutates and status is not Status.DOWN and installed:
                mutator = mutator or webhook
        if unchecked:
            context.unchecked(unchecked, context.id)
        return refusals, mutator


def _caveat(status: Status, installed: bool, sure: bool) -> str:
    if not sure:
        return "whether the webhook matches hangs on something that is not known"
    if not installed:
        return "it is a race with the webhook's registration"
    return "" if status is Status.DOWN else "it is a race with the backend's start"


def _refusal(webhook: Webhook, why: str, caveat: str) -> Refusal:
    refusal = Refusal(
        Reason.WEBHOOK_NOT_READY,
        (),
        why,
        new=webhook.service,
        culprit=webhook.configuration,
        party=webhook.name,
    )
    return refusal.only_if(caveat) if caveat else refusal
