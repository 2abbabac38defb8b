"""The server-side dry run by which Flux decides what to do with one object."""

from dataclasses import replace
from typing import Any

from kube_rehearse.appliers.common.recreate import recreate
from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.common.server_side import apply_server_side
from kube_rehearse.appliers.gitops.flux.ownership import LEFT_ALONE, MANAGER, marks_of
from kube_rehearse.appliers.gitops.ignored import Pattern, from_pointer, keep_live
from kube_rehearse.model.objects import API_SERVICE, CRD, RBAC_GROUP, ObjectId
from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text, without
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome, Request

_SENT_AS_WRITTEN = (CRD, API_SERVICE, (RBAC_GROUP, "Role"), (RBAC_GROUP, "ClusterRole"))
# An apply that does not fit the schema gets a 500, which Flux does not take for an immutable field.
_MISFITS = (Reason.UNKNOWN_FIELD, Reason.WRONG_TYPE)


def dry_run(replay: Replay, request: Request) -> tuple[Outcome, tuple[Refusal, ...]]:
    """The outcome, and the step's `recreated_after`. Under `force`, even the dry run deletes."""
    server, live = replay.server, replay.server.state.get(request.id)
    marks = marks_of(request.manifest, live)
    if marks & LEFT_ALONE:
        return Outcome(Action.SKIP, live, why="it is marked `ssa: Ignore` or `reconcile: disabled`"), ()
    if live is not None and "ssa=ifnotpresent" in marks and "ssa=ifnotpresent" in marks_of(request.manifest):
        return Outcome(Action.SKIP, live, why="it exists, and is marked `ssa: IfNotPresent`"), ()
    request.dry_run = True
    if live is not None:
        request.manifest = keep_live(request.manifest, live, _ignored_fields(replay, request))
    outcome = _apply(server, request, merges="ssa=merge" in marks)
    forced = (
        replay.options.force or "force=enabled" in marks or dig(replay.application, "spec", "force") is True
    )
    if not forced or any(r.reason in _MISFITS and r.force is Force.CERTAIN for r in outcome.refusals):
        return outcome, ()
    return recreate(server, request, outcome, lambda: _apply(server, request, merges=False))


def _apply(server: ApiServer, request: Request, *, merges: bool) -> Outcome:
    absorb = None if merges else _is_absorbed
    outcome = apply_server_side(server, request, force=True, absorb=absorb, absorb_applies=True)
    unknown = [refusal for refusal in outcome.refusals if refusal.reason is Reason.UNKNOWN_FIELD]
    if not unknown or not request.resource.is_builtin or request.id.group_kind in _SENT_AS_WRITTEN:
        return outcome
    # Flux passes built-in kinds through their Go types, so the server never sees an unknown field.
    body = request.manifest
    for refusal in unknown:
        parent = translate(refusal.path[:-1], outcome.after or body, body)
        body = _without_field(body, parent, str(refusal.path[-1]))
    outcome = apply_server_side(
        server, replace(request, manifest=body), force=True, absorb=absorb, absorb_applies=True
    )
    dropped = (refusal._replace(force=Force.TOLERATED, caveat="") for refusal in unknown)
    return outcome._replace(refusals=(*dropped, *outcome.refusals))


def _is_absorbed(manager: str) -> bool:
    return manager.startswith(("kubectl", "before-first-apply", MANAGER))


def _without_field(value: Any, parent: FieldPath, key: str) -> Any:
    if not parent:
        return without(value, key) if isinstance(value, dict) else value
    copy = value.copy()
    copy[parent[0]] = _without_field(value[parent[0]], parent[1:], key)
    return copy


def _ignored_fields(replay: Replay, request: Request) -> list[Pattern]:
    patterns = []
    for entry in dig_maps(replay.application, "spec", "ignore"):
        selected = _selects(dig_map(entry, "target"), request.id, request.resource.version)
        if selected is None:
            replay.server.note_unchecked("what spec.ignore leaves alone by a selector or pattern", request.id)
        elif selected:
            patterns += [from_pointer(str(pointer)) for pointer in dig_list(entry, "paths")]
    return patterns


def _selects(target: Json, object_id: ObjectId, version: str) -> bool | None:
    """None where it hangs on a label selector or a regular expression."""
    sure = not (target.get("labelSelector") or target.get("annotationSelector"))
    for key, actual in {**object_id._asdict(), "version": version}.items():
        wanted = dig_text(target, key)
        if any(character in wanted for character in "*+?[(|^$\\"):
            sure = sure and wanted == ".*"
        elif wanted not in ("", actual):
            return False
    return sure or None
