"""What the webhooks make of the writes that their rules and selectors cannot tell apart.

All of those get one answer, so many webhooks cost little more than one.
"""

from functools import reduce
from typing import NamedTuple

from kube_rehearse.model.objects import labels_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.values import Json, dig_maps
from kube_rehearse.server.admission.backends import Backends, Status
from kube_rehearse.server.admission.directory import Directory
from kube_rehearse.server.admission.webhooks import (
    Webhook,
    intercepts_kind,
    namespace_labels,
    selects_namespace,
    selects_object,
)
from kube_rehearse.server.cel.conditions import conditions_hold
from kube_rehearse.server.context import Context

# One failing call is enough to refuse a write; a few more show what else must be waited for.
_MOST_REFUSALS = 8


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


class Gate:
    def __init__(self, operation: str, directory: Directory, backends: Backends) -> None:
        self._operation, self._directory, self._backends = operation, directory, backends
        self._matched: dict[Webhook, Call | None] = {}
        self._calls: list[Call] = []
        self._conditional: list[Call] = []
        self._answer = Answer()
        self._directory_seen = self._backends_seen = -1

    def answer(self, new: Json | None, old: Json | None, context: Context) -> Answer:
        if self._directory_seen != self._directory.revision:
            self._select(new, old, context)
            self._directory_seen, self._backends_seen = self._directory.revision, -1
        if self._backends_seen != self._backends.revision:
            self._answer = reduce(self._extended, self._calls, Answer())
            self._backends_seen = self._backends.revision
        answer = self._answer
        for call in self._conditional:
            if self._extended(answer, call) != answer:
                conditions = dig_maps(call.webhook.spec, "matchConditions")
                hold = conditions_hold(
                    conditions, new=new, old=old, operation=self._operation, context=context
                )
                if hold is not False:
                    answer = self._extended(answer, call._replace(sure=call.sure and hold is True))
        return answer

    def _select(self, new: Json | None, old: Json | None, context: Context) -> None:
        namespace = context.id.namespace
        around = None if namespace is None else namespace_labels(namespace, context.state)
        self._calls, self._conditional = [], []
        for webhook in self._directory.for_write(context.resource, around, labels_of(new), labels_of(old)):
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
        return Call(webhook, self._directory.is_installed(webhook), selected is True)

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
