"""The requests by which Helm creates and changes one object."""

from dataclasses import replace

from kube_rehearse.appliers.common.preconditions import check_preconditions
from kube_rehearse.appliers.common.server_side import apply_server_side
from kube_rehearse.appliers.helm.run import RECORDS_NOT_KNOWN, Run
from kube_rehearse.model.objects import API_SERVICE, Resource
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json
from kube_rehearse.server.context import Outcome, Request
from kube_rehearse.server.merge import json_merge, strategic
from kube_rehearse.server.merge.errors import MergeError

_CURED_BY_DELETIONS = (Reason.INVALID_AFTER_MERGE, Reason.SELECTOR_MISMATCH, Reason.TOO_LARGE)


def create(run: Run, request: Request, *, force_conflicts: bool = False) -> Outcome:
    """Server-side, a create is an apply, and an object that exists is no obstacle."""
    if not run.server_side:
        return run.server.create(request, request.manifest)
    return apply_server_side(run.server, request, force=force_conflicts)


def update(run: Run, request: Request, live: Json, original: Json | None) -> Outcome:
    """`original` is the manifest that Helm takes for the last one; None if we do not know it."""
    options, base = run.options, run.history.base
    if run.server_side:
        migrating = not run.upgrading or (base is not None and not base.server_side)
        absorb = (lambda manager: manager == run.manager) if migrating else None
        return apply_server_side(run.server, request, force=options.force_conflicts, absorb=absorb)
    if options.force:
        return run.server.replace(
            replace(request, validate="strict") if run.major == 4 else request, live, request.manifest
        )
    try:
        patch = _patch(run, request, live, original)
    except MergeError as error:
        return Outcome(Action.REJECT, live, None, (error.refusal,))
    outcome = Outcome(Action.UNCHANGED, live, live)
    if patch:
        outcome = check_preconditions(
            run.server, request, live, patch, lambda: run.server.patch(request, live, patch)
        )
    return _without_the_record(outcome) if original is None else outcome


def _patch(run: Run, request: Request, live: Json, original: Json | None) -> Json:
    if _is_compiled_into_helm(request.resource):
        schema = run.server.schema(request.resource) or {}
        return strategic.three_way_patch(original, request.manifest, live, schema)
    if original is None or (run.options.take_ownership and not run.upgrading):
        return json_merge.three_way_patch(original, request.manifest, live)
    return json_merge.two_way_patch(original, request.manifest)


def _is_compiled_into_helm(resource: Resource) -> bool:
    return resource.is_builtin and resource.group_kind != API_SERVICE


def _without_the_record(outcome: Outcome) -> Outcome:
    """Our patch lacks Helm's deletions, which may change the object or make the merge valid."""
    caveat = f"{RECORDS_NOT_KNOWN}, nor therefore the fields that Helm would remove"
    refusals = tuple(
        refusal if refusal.reason not in _CURED_BY_DELETIONS else refusal.only_if(caveat)
        for refusal in outcome.refusals
    )
    refused = any(refusal.force is Force.CERTAIN for refusal in refusals)
    if outcome.action in (Action.UNCHANGED, Action.REJECT) and not refused:
        return outcome._replace(action=Action.UNKNOWN, refusals=refusals, why=caveat)
    return outcome._replace(refusals=refusals)
