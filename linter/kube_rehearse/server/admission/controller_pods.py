"""Sends a pod that a controller would make through admission, as a dry run."""

from collections.abc import Callable
from typing import NamedTuple

from kube_rehearse.model.objects import ObjectId, Resource, id_of, labels_of
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.shortcuts import shortcut
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json
from kube_rehearse.model.workloads import POD
from kube_rehearse.server import verdicts
from kube_rehearse.server.admission import (
    chain,
    lifecycle,
    pod_security,
    policies,
    quotas,
    webhook_plugins,
)
from kube_rehearse.server.admission.limit_ranges import LIMIT_RANGE
from kube_rehearse.server.admission.plugin import CREATE, Apply, Attempt
from kube_rehearse.server.admission.webhooks import MUTATING, intercepts, webhooks_of
from kube_rehearse.server.builtin import kinds
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.openapi import nearest_version

_PODS = Resource("", "v1", "Pod", "pods", namespaced=True)
# A controller tries again until webhooks answer, and what fits a quota depends on the whole rollout.
_LEFT_OUT = (lifecycle.NAMESPACE_LIFECYCLE, webhook_plugins.WEBHOOKS, quotas.RESOURCE_QUOTA)
_PLUGINS = [plugin for plugin in chain.plugins_for(POD, CREATE) if plugin not in _LEFT_OUT]


class AdmittedPod(NamedTuple):
    pod: Json
    refusals: list[Refusal]
    mutator: str
    """A webhook or policy that may rewrite the pod. Its refusals are then only possible."""


def admit_pod(state: ClusterState, pod: Json, note_unchecked: Callable[[str, ObjectId], None]) -> AdmittedPod:
    context = _context(state, pod, note_unchecked)
    sent = kinds.prepare(kinds.decode(pod, context)[0], None, context)
    attempt = Attempt(
        CREATE, sent, None, context, Apply(state, state, state), mutator=_webhook_on(state, pod)
    )
    for what in chain.unread(chain.plugins_for(POD, CREATE), state, context.id.namespace):
        note_unchecked(what, context.id)
    chain.run(_PLUGINS, attempt)
    # The template was valid, but a LimitRange's default limit may be below its request.
    if state.in_namespace(LIMIT_RANGE, context.id.namespace):
        for refusal in verdicts.despite_unknowns(
            kinds.validate(attempt.body, None, context), attempt.body, None
        ):
            if "resources" in refusal.path:
                attempt.deny(
                    refusal._replace(hint="set a limit, as the LimitRange's default one does not fit")
                )
    return AdmittedPod(attempt.body, attempt.refusals, attempt.mutator)


@shortcut(gives_up=True)
def namespace_may_refuse(state: ClusterState, namespace: str | None) -> bool:
    """A quick test. Where it is false, `admit_pod` can object only to what a pod's spec names."""
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": namespace}}
    context = _context(state, pod)
    attempt = Attempt(CREATE, pod, None, context, Apply(state, state, state))
    return bool(
        state.in_namespace(LIMIT_RANGE, namespace)
        or state.in_namespace(quotas.QUOTA, namespace)
        or pod_security.ENFORCE in labels_of(attempt.namespace)
        or policies.policies_for(CREATE, context, attempt.apply)
        or ((state.gaps or state.served) and chain.unread(chain.plugins_for(POD, CREATE), state, namespace))
    )


def pod_mutator(state: ClusterState, pod: Json) -> str:
    """A mutating webhook or policy that may rewrite the pod, in words; empty if there is none."""
    attempt = Attempt(CREATE, pod, None, _context(state, pod), Apply(state, state, state))
    return _webhook_on(state, pod) or chain.run([policies.MUTATING_POLICIES], attempt).mutator


def _webhook_on(state: ClusterState, pod: Json) -> str:
    webhooks = (one for key, body in state.of_kind(MUTATING).items() for one in webhooks_of(key, body))
    return next(
        (f"webhook {one.name}" for one in webhooks if intercepts(one, _PODS, pod, state) is not False), ""
    )


def _context(
    state: ClusterState, pod: Json, note_unchecked: Callable[[str, ObjectId], None] = lambda *_: None
) -> Context:
    return Context(_PODS, id_of(pod), nearest_version(state.version), state, note_unchecked)
