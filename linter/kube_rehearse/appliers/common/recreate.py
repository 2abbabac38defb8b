"""Getting past a refusal by deleting the object and creating it again."""

from collections.abc import Callable

from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import dig
from kube_rehearse.model.workloads import JOB, ROLLING_KINDS, TEMPLATE
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome, Request

# What the server answers with 409 or 422 to a patch. Clients take any of these for an immutable field.
_INVALID_OR_CONFLICTING = (
    Reason.UNKNOWN_FIELD,
    Reason.WRONG_TYPE,
    Reason.REQUIRED,
    Reason.INVALID,
    Reason.INVALID_AFTER_MERGE,
    Reason.IMMUTABLE,
    Reason.SELECTOR_MISMATCH,
    Reason.TOO_LARGE,
    Reason.STORED_VERSION_REMOVED,
    Reason.CONFLICT,
)


def grounds_to_recreate(outcome: Outcome) -> tuple[Refusal, ...]:
    """The refusals of an update that make a forcing client delete the object.

    A Job that may be gone by now counts too: either way it ends up created.
    """
    if outcome.before is None:
        return ()
    is_job = id_of(outcome.before).group_kind == JOB
    return tuple(
        refusal
        for refusal in outcome.refusals
        if (refusal.force is Force.CERTAIN and refusal.reason in _INVALID_OR_CONFLICTING)
        or (refusal.force is Force.POSSIBLE and refusal.reason is Reason.IMMUTABLE and is_job)
    )


def recreate(
    server: ApiServer,
    request: Request,
    refused: Outcome,
    create: Callable[[], Outcome],
    *,
    restore: bool = False,
) -> tuple[Outcome, tuple[Refusal, ...]]:
    """The outcome, and the step's `recreated_after`. A refusal that gives no grounds comes back as it is.

    With `restore`, the old object is created again if the new one is refused too.
    """
    grounds, old = grounds_to_recreate(refused), refused.before
    if not grounds or old is None:
        return refused, ()
    deletion = server.delete(request.id, request.resource.api_version)
    if deletion.action is Action.REJECT:
        return deletion, ()
    created = create()._replace(before=old)
    if created.action is Action.REJECT:
        if restore:
            server.commit(request.id, Outcome(Action.UNCHANGED, old, old))
        return created, grounds
    restarts = request.id.group_kind in ROLLING_KINDS and dig(old, *TEMPLATE) != dig(created.after, *TEMPLATE)
    action = Action.UPDATE if created.action is Action.CREATE else created.action
    return created._replace(action=action, restarts=restarts), grounds
