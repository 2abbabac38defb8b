"""What the webhooks make of one operation on one resource, in the namespaces that they select alike.

Objects whose selected labels agree get the same answer, so many webhooks cost little more than one.
"""

from typing import NamedTuple

from kube_rehearse.model.objects import ObjectId, labels_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.values import Json, dig_maps
from kube_rehearse.server.admission.backends import Backends, Status
from kube_rehearse.server.admission.webhooks import Webhook, selects_object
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
    def __init__(self, operation: str, calls: tuple[Call, ...], backends: Backends) -> None:
        self._operation, self._calls, self._backends = operation, calls, backends
        self._selected_labels = {key for call in calls for key in call.webhook.selected_labels}
        self._answers: dict[tuple[object, ...], tuple[list[Call], Answer]] = {}

    def answer(self, new: Json | None, old: Json | None, context: Context) -> Answer:
        key = (self._backends.revision, self._relevant(new), self._relevant(old))
        if key not in self._answers:
            self._answers[key] = self._select(context.id, new, old)
        conditional, answer = self._answers[key]
        for call in conditional:
            if self._extended(answer, call) != answer:
                conditions = dig_maps(call.webhook.spec, "matchConditions")
                hold = conditions_hold(
                    conditions, new=new, old=old, operation=self._operation, context=context
                )
                if hold is not False:
                    answer = self._extended(answer, call._replace(sure=call.sure and hold is True))
        return answer

    def _relevant(self, body: Json | None) -> object:
        if not body:
            return None
        labels = labels_of(body)
        selected = self._selected_labels.intersection(labels)
        return repr(sorted((key, labels[key]) for key in selected)) if selected else ""

    def _select(self, object_id: ObjectId, new: Json | None, old: Json | None) -> tuple[list[Call], Answer]:
        """The calls that hang on match conditions, and the answer of the others."""
        conditional, answer = [], Answer()
        for call in self._calls:
            if not selects_object(call.webhook, object_id, new, old):
                continue
            if call.webhook.spec.get("matchConditions"):
                conditional.append(call)
            else:
                answer = self._extended(answer, call)
        return conditional, answer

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
