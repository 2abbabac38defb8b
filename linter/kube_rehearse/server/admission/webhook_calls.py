"""What the webhooks make of the writes that their rules and selectors cannot tell apart.

All of those get one answer, so many webhooks cost little more than one.
"""

from functools import reduce
from typing import NamedTuple

from kube_rehearse.model.objects import CRD, NAMESPACE, SERVICE, ObjectId, labels_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json
from kube_rehearse.model.workloads import ROLLING_KINDS
from kube_rehearse.server.admission.backends import Backends, Status
from kube_rehearse.server.admission.webhook_index import LabelClass, WebhookIndex
from kube_rehearse.server.admission.webhooks import (
    ADMISSION_GROUP,
    MUTATING,
    VALIDATING,
    Webhook,
    intercepts_kind,
    meets_conditions,
    namespace_labels,
    selects_namespace,
    selects_object,
)
from kube_rehearse.server.context import Context, Outcome
from kube_rehearse.server.custom.schemas import version_names

# One failing call is enough to refuse a write; a few more show what else must be waited for.
_MOST_REFUSALS = 8
_BACKEND_KINDS = frozenset({SERVICE, *ROLLING_KINDS})
WATCHED_BY_WEBHOOKS = _BACKEND_KINDS | {MUTATING, VALIDATING, NAMESPACE, CRD}


class Call(NamedTuple):
    webhook: Webhook
    installed: bool
    """False for one that has only just been written, and takes a moment to have effect."""
    sure: bool
    """False if the match hangs on something that is not known."""


class Answer(NamedTuple):
    refusals: tuple[Refusal, ...] = ()
    reaches_a_backend: bool = False
    mutator: Webhook | None = None
    """A mutating webhook that may answer."""


class WebhookCalls:
    """Follows the webhooks and their backends through one apply."""

    def __init__(self, state: ClusterState, backends: Backends) -> None:
        self._state, self._backends, self._index = state, backends, WebhookIndex(state)
        self._matches: dict[tuple[str, str, str], bool] = {}
        self._namespace_classes: dict[str | None, tuple[bool, LabelClass]] = {}
        self._alike: dict[tuple[object, ...], _AlikeRequests] = {}

    def observe(self, object_id: ObjectId, outcome: Outcome) -> None:
        kind = object_id[:2]
        if kind in _BACKEND_KINDS:
            self._backends.observe(object_id, outcome)
        elif kind in (MUTATING, VALIDATING) and self._index.update(object_id):
            self._matches.clear()
            self._namespace_classes.clear()
        elif kind == NAMESPACE:
            self._namespace_classes.pop(object_id.name, None)
        elif kind == CRD and outcome.before and version_names(outcome.before) != version_names(outcome.after):
            # A rule for one version of a resource matches its others too.
            self._matches.clear()
            self._alike.clear()

    def settle(self) -> None:
        self._backends.settle()
        if self._index.settle():
            self._alike.clear()

    def may_match(self, operation: str, context: Context) -> bool:
        """Whether any webhook's rules match. None sees its own group, so a broken one can be removed."""
        resource = context.resource
        route = (resource.api_version, resource.kind, operation)
        if route not in self._matches:
            self._matches[route] = resource.group != ADMISSION_GROUP and any(
                intercepts_kind(one, resource, operation, context.version)
                for one in self._index.for_resource(resource)
            )
        return self._matches[route]

    def answer(self, operation: str, new: Json | None, old: Json | None, context: Context) -> Answer:
        labels = (None if body is None else self._index.class_of(labels_of(body)) for body in (new, old))
        key = (context.resource, operation, self._namespace_class(context.id.namespace), *labels)
        if key not in self._alike:
            self._alike[key] = _AlikeRequests(operation, self._index, self._backends)
        return self._alike[key].answer(new, old, context)

    def _namespace_class(self, name: str | None) -> tuple[bool, LabelClass] | None:
        """Whether the state has it, and its labels."""
        if name is not None and name not in self._namespace_classes:
            is_seen = self._state.get(ObjectId(*NAMESPACE, None, name)) is not None
            self._namespace_classes[name] = is_seen, self._index.class_of(namespace_labels(name, self._state))
        return self._namespace_classes.get(name)


class _AlikeRequests:
    """Requests that no webhook's rules or selectors tell apart."""

    def __init__(self, operation: str, index: WebhookIndex, backends: Backends) -> None:
        self._operation, self._index, self._backends = operation, index, backends
        self._matched: dict[Webhook, Call | None] = {}
        self._calls: list[Call] = []
        self._conditional: list[Call] = []
        self._answer = Answer()
        self._index_seen = self._backends_seen = -1

    def answer(self, new: Json | None, old: Json | None, context: Context) -> Answer:
        if self._index_seen != self._index.revision:
            self._select(new, old, context)
            self._index_seen, self._backends_seen = self._index.revision, -1
        if self._backends_seen != self._backends.revision:
            self._answer = reduce(self._extended, self._calls, Answer())
            self._backends_seen = self._backends.revision
        answer = self._answer
        for call in self._conditional:
            if self._extended(answer, call) != answer:
                hold = meets_conditions(call.webhook, self._operation, new, old, context)
                if hold is not False:
                    answer = self._extended(answer, call._replace(sure=call.sure and hold is True))
        return answer

    def _select(self, new: Json | None, old: Json | None, context: Context) -> None:
        namespace = context.id.namespace
        around = None if namespace is None else namespace_labels(namespace, context.state)
        self._calls, self._conditional = [], []
        for webhook in self._index.for_write(context.resource, around, labels_of(new), labels_of(old)):
            if webhook not in self._matched:
                self._matched[webhook] = self._match(webhook, new, old, context)
            if call := self._matched[webhook]:
                (self._conditional if webhook.spec.get("matchConditions") else self._calls).append(call)

    def _match(self, webhook: Webhook, new: Json | None, old: Json | None, context: Context) -> Call | None:
        namespace = context.id.namespace
        selected = namespace is None or selects_namespace(webhook, namespace, context.state)
        if (
            selected is False
            or not selects_object(webhook, context.id, new, old)
            or not intercepts_kind(webhook, context.resource, self._operation, context.version)
        ):
            return None
        return Call(webhook, self._index.is_installed(webhook), selected is True)

    def _extended(self, answer: Answer, call: Call) -> Answer:
        refusals, reaches_a_backend, mutator = answer
        status, why = self._backends.health(call.webhook.service)
        if call.webhook.mutates and call.installed and status is not Status.DOWN:
            mutator = mutator or call.webhook
        if status is Status.UP or status is Status.UNKNOWN:
            return Answer(refusals, True, mutator)
        caveat = _caveat(call, status)
        is_first_certain = not caveat and not any(refusal.force is Force.CERTAIN for refusal in refusals)
        if call.webhook.fails_closed and (len(refusals) < _MOST_REFUSALS or is_first_certain):
            refusals += (_refusal(call.webhook, why, caveat),)
        return Answer(refusals, reaches_a_backend, mutator)


def _caveat(call: Call, status: Status) -> str:
    if not call.sure:
        return "whether the webhook matches hangs on something that is not known"
    if not call.installed:
        return "it is a race with the webhook's registration"
    return "" if status is Status.DOWN else "it is a race with the backend's start"


def _refusal(webhook: Webhook, why: str, caveat: str) -> Refusal:
    configuration, name = webhook.configuration, webhook.name
    refusal = Refusal(
        Reason.WEBHOOK_NOT_READY, (), why, new=webhook.service, culprit=configuration, party=name
    )
    return refusal.only_if(caveat) if caveat else refusal
