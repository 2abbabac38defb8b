"""Whether the admission and conversion webhooks that a request needs can answer at all."""

from kube_rehearse.server.admission import conversion
from kube_rehearse.server.admission.mutation import keep_mutations
from kube_rehearse.server.admission.plugin import CREATE, CUSTOM_KINDS, DELETE, UPDATE, Attempt, Plugin
from kube_rehearse.server.admission.webhooks import MUTATING, VALIDATING
from kube_rehearse.server.kind_models import model_of


def _call_webhooks(attempt: Attempt) -> None:
    context, request, old = attempt.context, attempt.request, attempt.old
    if not attempt.apply.webhooks.may_match(attempt.operation, context):
        return
    answer = attempt.apply.webhooks.answer(attempt.operation, attempt.new, old, context)
    attempt.refusals += answer.refusals
    if answer.reaches_a_backend:
        context.unchecked("what an admission webhook will say", context.id)
    if answer.mutator is None or request is None:
        return
    attempt.mutator = f"webhook {answer.mutator.name}"
    # With no last manifest to go by, no edit of a custom resource could be told from a rewrite.
    if old is not None and (request.previous or not context.resource.crd):
        decode = model_of(context.resource).decode
        previous = decode(request.previous, context)[0] if request.previous else None
        kept = keep_mutations(old, attempt.body, decode(request.manifest, context)[0], previous)
        if kept != attempt.body:
            attempt.body = kept
            attempt.doubt = f"it differs from the live object where {attempt.mutator} may rewrite it"


def _convert(attempt: Attempt) -> None:
    context, request, backends = attempt.context, attempt.request, attempt.apply.backends
    if request is None or context.resource.crd is None:
        return
    if refusal := conversion.refuse_write(request.manager, attempt.body, attempt.old, context, backends):
        attempt.refusals.append(refusal)


WEBHOOKS = Plugin(
    "webhooks", _call_webhooks, None, (CREATE, UPDATE, DELETE), (VALIDATING, MUTATING), is_configured=True
)
CONVERSION = Plugin("conversion webhooks", _convert, CUSTOM_KINDS)
