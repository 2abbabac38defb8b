"""Turns what the models of the kinds found into a verdict, allowing for what is not known."""

from collections.abc import Iterable
from typing import NamedTuple

from kube_rehearse.model.changes import changes
from kube_rehearse.model.objects import ObjectId, content_of, id_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json, Unknown, dig, holds_unknown
from kube_rehearse.model.workloads import ROLLING_KINDS, TEMPLATE
from kube_rehearse.server.context import Context, KindModel, Outcome, Request
from kube_rehearse_schemas.openapi import NEWEST

HIDDEN_VALUE = "it holds a value that cannot be seen"
_MAY_COME_FROM_MERGING = (Reason.INVALID, Reason.REQUIRED)


def any_certain(refusals: Iterable[Refusal]) -> bool:
    return any(refusal.force is Force.CERTAIN for refusal in refusals)


def refused(before: Json | None, attempt: Json | None, refusals: list[Refusal]) -> Outcome:
    if any_certain(refusals):
        return Outcome(Action.REJECT, before, attempt, tuple(refusals))
    return Outcome(Action.UNKNOWN, before, attempt, tuple(refusals), why=refusals[0].caveat)


def weigh_unknown_fields(refusals: list[Refusal], validation: str, context: Context) -> list[Refusal]:
    """Whether an unknown field fails a write hangs on the client's --validate and on the server's version."""
    running = context.state.version
    may_know_more = context.resource.crd is None and (running is None or running > NEWEST)
    weighed = []
    for refusal in refusals:
        if refusal.reason is not Reason.UNKNOWN_FIELD:
            weighed.append(refusal)
        elif validation == "warn":
            weighed.append(refusal._replace(force=Force.TOLERATED))
        elif validation == "strict":
            weighed.append(refusal.only_if("a newer server may know it") if may_know_more else refusal)
    return weighed


def validate(
    model: KindModel, request: Request, new: Json, old: Json | None, context: Context
) -> list[Refusal]:
    found = model.validate(new, old, context)
    if not found:
        return found
    refusals = despite_unknowns(found, new, old)
    if old is None or not any(refusal.reason in _MAY_COME_FROM_MERGING for refusal in refusals):
        return refusals
    alone = model.prepare(model.decode(request.manifest, context)[0], None, context)
    own = set(map(_fault, model.validate(alone, None, context)))
    # Of two fields that exclude each other, a create and an update may blame different ones.
    spoilt = {fault.parent for fault in map(_fault, model.validate(new, None, context)) if fault not in own}
    return [
        refusal._replace(reason=Reason.INVALID_AFTER_MERGE)
        if refusal.reason in _MAY_COME_FROM_MERGING
        and _fault(refusal) not in own
        and _fault(refusal).parent in spoilt
        else refusal
        for refusal in refusals
    ]


class _Fault(NamedTuple):
    """A refusal without its list indexes, which merging moves."""

    parent: tuple[str, ...]
    key: tuple[str, ...]
    message: str


def _fault(refusal: Refusal) -> _Fault:
    keys = tuple(part for part in refusal.path if isinstance(part, str))
    return _Fault(keys[:-1], keys[-1:], refusal.message)


def despite_unknowns(refusals: list[Refusal], new: Json, old: Json | None) -> list[Refusal]:
    return [kept for refusal in refusals if (kept := _despite_unknowns(refusal, new, old))]


def _despite_unknowns(refusal: Refusal, new: Json, old: Json | None) -> Refusal | None:
    holders = (
        dig(side, *refusal.path[:depth]) for side in (new, old) for depth in range(1, len(refusal.path))
    )
    if any(isinstance(holder, Unknown) for holder in holders):
        return None
    if refusal.culprit and _may_be_itself(refusal.culprit, id_of(new)):
        return refusal.only_if(f"{refusal.culprit} is another object")
    value = dig(new, *refusal.path)
    if refusal.reason is Reason.IMMUTABLE:
        differences = list(changes(dig(old, *refusal.path), value))
        return None if differences and not any(change.certain for change in differences) else refusal
    if isinstance(value, Unknown):
        return None
    if refusal.reason is not Reason.TOO_LARGE and holds_unknown(value):
        return refusal.only_if(HIDDEN_VALUE)
    return refusal


def _may_be_itself(other: ObjectId, own: ObjectId) -> bool:
    """Under a name or in a namespace that is still a variable."""
    return other != own and not any(change.certain for change in changes([*other], [*own]))


def accepted(context: Context, old: Json | None, new: Json, refusals: list[Refusal], doubt: str) -> Outcome:
    """The outcome of a write that nothing is certain to refuse."""
    state, object_id = context.state, context.id
    if old is not None:
        outcome = compare(object_id, old, new, doubt)
    elif state.basis is Basis.BASE or state.covers(object_id):
        outcome = Outcome(Action.CREATE, None, new)
    else:
        outcome = Outcome(Action.UNKNOWN, None, new, why=why_not_known(state, object_id))
    if not refusals:
        return outcome
    caveat = next((refusal.caveat for refusal in refusals if refusal.force is Force.POSSIBLE), None)
    outcome = outcome._replace(refusals=tuple(refusals))
    return outcome if caveat is None else outcome._replace(action=Action.UNKNOWN, why=caveat)


def compare(object_id: ObjectId, old: Json, new: Json, doubt: str) -> Outcome:
    """What an accepted update amounts to. `doubt` says why more may change than `new` shows."""
    differences = list(changes(content_of(old), content_of(new)))
    certain = [change for change in differences if change.certain]
    if certain:
        restarts = object_id.group_kind in ROLLING_KINDS and any(c.path[:2] == TEMPLATE for c in certain)
        return Outcome(Action.UPDATE, old, new, restarts=restarts)
    if differences or doubt:
        return Outcome(Action.UNKNOWN, old, new, why=doubt or HIDDEN_VALUE)
    return Outcome(Action.UNCHANGED, old, new)


def why_not_known(state: ClusterState, object_id: ObjectId) -> str:
    if state.basis is Basis.OFFLINE:
        return "there is no cluster state to compare with (give --snapshot, --base or --context)"
    gap = next((state.gaps[scope] for scope in Scope(*object_id).widenings() if scope in state.gaps), None)
    return (
        gap
        or "the state does not say whether it exists (--assume-complete takes what a dump lacks as absent)"
    )
