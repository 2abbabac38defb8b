"""What Flux does with one object: a server-side dry run, and then a write if that shows drift."""

from dataclasses import replace
from typing import NamedTuple

from kube_rehearse.appliers.common.recreate import recreate
from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.common.server_side import apply_server_side
from kube_rehearse.appliers.gitops.flux.go_types import through_go_type
from kube_rehearse.appliers.gitops.flux.ignore_rules import ignored_fields
from kube_rehearse.appliers.gitops.flux.ownership import LEFT_ALONE, MANAGER, marks_of
from kube_rehearse.appliers.gitops.ignored import keep_live
from kube_rehearse.model.objects import LAST_APPLIED, annotations_of, labels_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json, dig, dig_maps, dig_text, without
from kube_rehearse.server import verdicts
from kube_rehearse.server.context import Outcome, Request

# An apply that does not fit the schema gets a 500, which Flux does not take for an immutable field.
_MISFITS = (Reason.UNKNOWN_FIELD, Reason.WRONG_TYPE)
_TAKEN_OVER = ("kubectl", "before-first-apply")


class Tried(NamedTuple):
    outcome: Outcome
    recreated_after: tuple[Refusal, ...] = ()
    passed_dry_run: bool = False
    """If it is refused all the same, Flux has by then written the objects before it."""


def dry_run(replay: Replay, request: Request) -> Tried:
    """Under `force`, even the dry run deletes."""
    live = replay.server.state.get(request.id)
    marks = marks_of(request.manifest, live)
    if marks & LEFT_ALONE:
        return Tried(Outcome(Action.SKIP, live, why="it is marked `ssa: Ignore` or `reconcile: disabled`"))
    if live is not None and "ssa=ifnotpresent" in marks_of(request.manifest):
        return Tried(Outcome(Action.SKIP, live, why="it exists, and is marked `ssa: IfNotPresent`"))
    request.dry_run = True
    request.manifest, dropped = through_go_type(request.manifest, request.resource, replay.server.version)
    tried = _tried(replay, request, live, marks)
    return tried._replace(outcome=tried.outcome._replace(refusals=(*dropped, *tried.outcome.refusals)))


def _tried(replay: Replay, request: Request, live: Json | None, marks: set[str]) -> Tried:
    """The dry run sends ignored fields too, and comes before Flux takes over kubectl's fields."""

    def attempt() -> Outcome:
        return apply_server_side(replay.server, request, force=True)

    outcome = attempt()
    forces = (
        replay.options.force or "force=enabled" in marks or dig(replay.application, "spec", "force") is True
    )
    if forces and not any(r.reason in _MISFITS and r.force is Force.CERTAIN for r in outcome.refusals):
        outcome, recreated_after = recreate(replay.server, request, outcome, attempt)
        if recreated_after:
            return Tried(outcome, recreated_after)
    if live is None or outcome.action is Action.REJECT:
        return Tried(outcome)
    cleans_up = "ssa=merge" not in marks and _is_untidy(live)
    return Tried(_written(replay, request, live, outcome, cleans_up=cleans_up), passed_dry_run=True)


def _written(replay: Replay, request: Request, live: Json, tried: Outcome, *, cleans_up: bool) -> Outcome:
    outcome, patterns = tried, ignored_fields(replay, request)
    if cleans_up or patterns:
        kept = replace(request, manifest=keep_live(request.manifest, live, patterns))
        absorb = _is_absorbed if cleans_up else None
        outcome = apply_server_side(replay.server, kept, force=True, absorb=absorb, absorb_applies=True)
    before, after = outcome.before, outcome.after
    if (
        cleans_up
        or before is None
        or after is None
        or outcome.action not in (Action.UPDATE, Action.UNCHANGED)
    ):
        return outcome
    if outcome.action is Action.UPDATE:
        compared = verdicts.compare(request.id, _compared(before), _compared(after), "")
        if compared.action is not Action.UNCHANGED:
            return outcome
    # With no drift, Flux sends nothing, so not even the field managers change.
    return outcome._replace(action=Action.UNCHANGED, after=before)


def _compared(body: Json) -> Json:
    """Of the metadata, only labels and annotations count as drift."""
    metadata = {"labels": labels_of(body), "annotations": annotations_of(body)}
    return {**without(body, "status"), "metadata": metadata}


def _is_untidy(live: Json) -> bool:
    """Whether Flux has a manager to take over, or kubectl's annotation to remove."""
    return LAST_APPLIED in annotations_of(live) or any(
        dig_text(entry, "manager").startswith(_TAKEN_OVER)
        or (entry.get("manager") == MANAGER and entry.get("operation") == "Update")
        for entry in dig_maps(live, "metadata", "managedFields")
        if not entry.get("subresource")
    )


def _is_absorbed(manager: str) -> bool:
    return manager.startswith((*_TAKEN_OVER, MANAGER))
