"""One object's client-side apply, as kubectl does it."""

from kube_rehearse.appliers.common.preconditions import check_preconditions
from kube_rehearse.model.objects import LAST_APPLIED, annotations_of
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json, Unknown, without
from kube_rehearse.server import verdicts
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome, Request
from kube_rehearse.server.merge import json_merge, last_applied, strategic
from kube_rehearse.server.merge.errors import MergeError

_EDITED_SINCE = "was changed in the cluster after the last apply"


def apply_client_side(server: ApiServer, request: Request, *, overwrite: bool = True) -> Outcome:
    if repeat := server.repeats(request, is_sent=False):
        return repeat
    live = server.get(request.resource, request.id)
    if isinstance(live, Outcome):
        return live
    if live is None:
        return server.create(request, body_to_create(request.manifest))
    modified, text = last_applied.stamped(request.manifest)
    repeated = annotations_of(live).get(LAST_APPLIED) == text
    if repeated and server.state.basis is Basis.BASE:  # in which nobody else has written since
        return Outcome(Action.UNCHANGED, live, live)
    try:
        request.previous = request.manifest if repeated else last_applied.read(live)
        if request.resource.is_builtin:
            schema = server.schema(request.resource) or {}
            patch = strategic.three_way_patch(request.previous, modified, live, schema)
            if not overwrite and (edits := _edits_in_the_way(request, live, patch, schema)):
                return verdicts.refused(live, None, edits)
        else:
            patch = json_merge.three_way_patch(request.previous, modified, live)
    except MergeError as error:
        return verdicts.refused(live, None, [error.refusal])
    if not patch:
        return Outcome(Action.UNCHANGED, live, live)
    return check_preconditions(server, request, live, patch, lambda: server.patch(request, live, patch))


def body_to_create(manifest: Json) -> Json:
    """What kubectl sends for an object that does not exist."""
    body, text = last_applied.stamped(manifest)
    if "resourceVersion" in body["metadata"]:
        body = {**body, "metadata": without(body["metadata"], "resourceVersion")}
    return json_merge.without_nulls(body) if ":null" in text else body


def _edits_in_the_way(request: Request, live: Json, patch: Json, schema: Json) -> list[Refusal]:
    """What `--overwrite=false` refuses to undo."""
    refusals = []
    redacted = isinstance(annotations_of(live).get(LAST_APPLIED), Unknown)
    for edit in strategic.edits_overwritten(request.previous, live, patch, schema):
        refusal = Refusal(
            Reason.CONFLICT, edit.path, _EDITED_SINCE, edit.old, edit.new, cause=Cause.EDITED_SINCE
        )
        refusals.append(refusal.only_if(verdicts.HIDDEN_VALUE) if redacted or not edit.certain else refusal)
    return refusals
