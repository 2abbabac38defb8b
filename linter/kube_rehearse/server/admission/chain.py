"""Admission: the plugins that a request passes, in order, in the cluster as it is at that moment."""

from collections.abc import Iterable, Sequence
from functools import cache

from kube_rehearse.model.objects import CRD, NAMESPACE, RBAC_GROUP, GroupKind, ObjectId
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json
from kube_rehearse.server.admission import (
    authorization,
    conversion,
    default_classes,
    lifecycle,
    limit_ranges,
    pod_security,
    pods,
    policies,
    quotas,
    webhook_plugins,
)
from kube_rehearse.server.admission.plugin import CREATE, DELETE, NAMESPACED, UPDATE, Apply, Attempt, Plugin
from kube_rehearse.server.admission.webhook_calls import WATCHED_BY_WEBHOOKS
from kube_rehearse.server.context import Context, Outcome, Request
from kube_rehearse.server.rbac import User
from kube_rehearse.server.unknowns import unless_unknown

PLUGINS = (
    authorization.RBAC,
    authorization.ESCALATION,
    lifecycle.NAMESPACE_LIFECYCLE,
    lifecycle.CRD_LIFECYCLE,
    lifecycle.PROTECTED_OBJECTS,
    # These change the object.
    limit_ranges.DEFAULTS,
    pods.SERVICE_ACCOUNT_PLUGIN,
    pods.PRIORITY,
    pods.DEFAULT_TOLERATIONS,
    pods.RUNTIME_CLASS_PLUGIN,
    default_classes.DEFAULT_STORAGE_CLASS,
    default_classes.DEFAULT_INGRESS_CLASS,
    policies.MUTATING_POLICIES,
    webhook_plugins.WEBHOOKS,
    # These judge the result.
    limit_ranges.LIMITS,
    pods.ONE_DEFAULT_PRIORITY,
    pod_security.NAMESPACE_LABELS,
    pod_security.POD_SECURITY,
    policies.VALIDATING_POLICIES,
    quotas.REQUIRED_RESOURCES,
    quotas.RESOURCE_QUOTA,
    webhook_plugins.CONVERSION,
)

_SETTINGS = {kind for plugin in PLUGINS if plugin.is_configured for kind in plugin.reads}


@cache
def plugins_for(kind: GroupKind, operation: str, has_deployer: bool = False) -> list[Plugin]:
    usable = (plugin for plugin in PLUGINS if has_deployer or not plugin.needs_deployer)
    return [plugin for plugin in usable if plugin.sees(kind) and operation in plugin.operations]


@cache
def _filling_in(kind: GroupKind, operation: str) -> list[Plugin]:
    return [plugin for plugin in plugins_for(kind, operation) if plugin.fills_in]


def run(plugins: Iterable[Plugin], attempt: Attempt) -> Attempt:
    for plugin in plugins:
        unless_unknown(attempt.context, plugin.admit, attempt)
    return attempt


def unread(plugins: Iterable[Plugin], state: ClusterState, namespace: str | None) -> list[str]:
    """The plugins whose objects a cluster did not give, in words. A base or a dump never claims them all."""
    notes = {}
    for plugin in plugins:
        for kind in plugin.reads:
            scope = Scope(*kind, namespace)
            if (namespace or not NAMESPACED[kind]) and not state.covers(scope):
                gaps = [state.gaps[wider] for wider in scope.widenings() if wider in state.gaps]
                if gaps or state.served is not None:
                    why = gaps[0] if gaps else f"the snapshot lacks {kind[1]} objects; take it again"
                    notes[plugin.name] = f"admission by {plugin.name}, as {why}"
    return list(notes.values())


class Admission:
    """The admission of one apply's requests."""

    def __init__(self, initial: ClusterState, state: ClusterState, upcoming: Sequence[Json]) -> None:
        self._apply = Apply(initial, state, initial, upcoming)
        self._apply.webhooks.settle()
        self._plugins: dict[tuple[GroupKind, str], list[Plugin]] = {}
        self._unread: dict[tuple[GroupKind, str | None, str], list[str]] = {}

    def act_as(self, deployer: User | None) -> None:
        self._apply.deployer = deployer
        self._apply.grants.clear()
        self._plugins.clear()
        self._unread.clear()

    def admit(
        self, request: Request, verbs: tuple[str, ...], new: Json, old: Json | None, context: Context
    ) -> Attempt:
        return self._run(
            Attempt(CREATE if old is None else UPDATE, new, old, context, self._apply, request, verbs)
        )

    def refuse_delete(self, live: Json, context: Context) -> list[Refusal]:
        return self._run(Attempt(DELETE, live, live, context, self._apply, None, ("delete",))).refusals

    def refuse_read(self, stored: Json, context: Context) -> Refusal | None:
        return conversion.refuse_read(stored, context, self._apply.backends) if context.resource.crd else None

    def fill_in(self, new: Json, old: Json | None, context: Context) -> Json:
        """The object with the defaults that admission gives it."""
        operation = CREATE if old is None else UPDATE
        plugins = _filling_in(context.id[:2], operation)
        return run(plugins, Attempt(operation, new, old, context, self._apply)).body if plugins else new

    def may_intercept_update(self, context: Context) -> bool:
        """Whether an update that changes nothing may still be refused or rewritten."""
        apply = self._apply
        return bool(
            apply.deployer
            or apply.webhooks.may_match(UPDATE, context)
            or policies.policies_for(UPDATE, context, apply)
            or self._unread_for(UPDATE, context)
        )

    def observe(self, object_id: ObjectId, replaced: Json | None, outcome: Outcome) -> None:
        """Take note of a stored or deleted object."""
        apply, kind = self._apply, object_id[:2]
        if kind in WATCHED_BY_WEBHOOKS:
            apply.webhooks.observe(object_id, outcome)
        if apply.state.table.has_held(quotas.QUOTA):
            self.count(object_id, replaced, outcome.after)
        if kind in _SETTINGS or kind == CRD:
            self._plugins.clear()
            apply.policies.clear()
        elif kind == NAMESPACE:
            apply.namespaces.pop(object_id.name, None)
        elif object_id.group == RBAC_GROUP:
            apply.grants.clear()

    def count(self, object_id: ObjectId, before: Json | None, after: Json | None) -> None:
        quotas.account_for(object_id, before, after, self._apply)

    def settle(self) -> None:
        """All that has been written so far is ready and in effect."""
        self._apply.in_effect = self._apply.state.copy()
        self._apply.webhooks.settle()

    def start_afresh(self) -> None:
        """Forget all that was worked out from the state, which has been put back."""
        old = self._apply
        self._apply = Apply(old.initial, old.state, old.initial, old.upcoming, old.deployer)
        self.settle()

    def _run(self, attempt: Attempt) -> Attempt:
        context = attempt.context
        if context.state.gaps or context.state.served is not None:
            for what in self._unread_for(attempt.operation, context):
                context.unchecked(what, context.id)
        if (key := (context.id[:2], attempt.operation)) not in self._plugins:
            holds = context.state.table.has_held
            plugins = plugins_for(*key, self._apply.deployer is not None)
            self._plugins[key] = [
                one for one in plugins if not one.is_configured or any(map(holds, one.reads))
            ]
        return run(self._plugins[key], attempt)

    def _unread_for(self, operation: str, context: Context) -> list[str]:
        kind, namespace, _ = key = context.id[:2], context.id.namespace, operation
        if key not in self._unread:
            plugins = plugins_for(kind, operation, self._apply.deployer is not None)
            self._unread[key] = unread(plugins, context.state, namespace)
        return self._unread[key]
