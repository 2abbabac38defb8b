"""`kubectl apply --server-side`, with its move from client-side apply."""

from functools import partial

from kube_rehearse.appliers.common.kubectl_input import check_flags, send_input
from kube_rehearse.appliers.common.replay import Applier, Replay
from kube_rehearse.appliers.common.server_side import apply_server_side
from kube_rehearse.model.objects import LAST_APPLIED, annotations_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json
from kube_rehearse.server import verdicts
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome, Request
from kube_rehearse.server.fields import entries, ownership, sets

_ANNOTATION = sets.of(("f:metadata", "f:annotations", f"f:{LAST_APPLIED}"))
_ANNOTATION_KEEPER = "kubectl-last-applied"
_SECOND_APPLY = "kubectl applies it again, to remove what only client-side apply had set"


def _replay(replay: Replay) -> None:
    force = replay.options.force_conflicts
    check_flags(replay.options, server_side=True)
    for write, outcome in send_input(replay, partial(apply_server_side, force=force)):
        migrates = outcome.action is not Action.REJECT and LAST_APPLIED in annotations_of(outcome.after)
        for each in _migrate(replay.server, write.request, outcome, force=force) if migrates else [outcome]:
            replay.record(write, each)


def _migrate(server: ApiServer, request: Request, first: Outcome, *, force: bool) -> list[Outcome]:
    """Take over what client-side apply set, and apply again so that what the manifest dropped is removed.

    kubectl only warns if the second apply fails. The two count as one, unless each restarts the pods.
    """
    stored = first.after
    if stored is None or first.before is None or not ownership.is_tracked(stored):
        return [first]
    if request.manager == ownership.KUBECTL and not _owners_of_annotation(stored, entries.APPLY):
        keeper = entries.Entry(_ANNOTATION_KEEPER, entries.APPLY, request.resource.api_version, _ANNOTATION)
        stored = entries.write(stored, [*entries.read(stored), keeper])
    client_side = _owners_of_annotation(stored, entries.UPDATE)
    migrated = ownership.absorb(stored, client_side.__contains__, request.manager)
    server.overwrite(request.id, migrated)
    second = server.apply(request, migrated, force=force) if migrated is not stored else None
    if second is None or second.after is None or second.action in (Action.REJECT, Action.UNCHANGED):
        refusals = (*first.refusals, *_only_warned_of(second))
        return [first._replace(after=server.state.get(request.id), refusals=refusals)]
    if first.action is Action.UNKNOWN and first.refusals:
        return [first._replace(after=second.after)]
    if first.restarts and second.restarts:
        return [first, second._replace(refusals=(), why=_SECOND_APPLY)]
    both = verdicts.compare(request.id, first.before, second.after, first.why)
    return [both._replace(refusals=first.refusals)]


def _only_warned_of(second: Outcome | None) -> list[Refusal]:
    """A dropped field that cannot change stays for now, and the next apply is refused for it."""
    refusals = second.refusals if second and second.action is Action.REJECT else ()
    return [
        refusal._replace(force=Force.TOLERATED) for refusal in refusals if refusal.reason is Reason.IMMUTABLE
    ]


def _owners_of_annotation(body: Json, operation: str) -> set[str]:
    owners = (entry for entry in entries.read(body) if entry.operation == operation)
    return {entry.manager for entry in owners if sets.intersection(_ANNOTATION, entry.fields)}


APPLIER = Applier(_replay)
