"""`kubectl apply --prune`: delete what an earlier apply wrote and this one leaves out."""

from kube_rehearse.appliers.common.label_query import parse_label_query
from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import LAST_APPLIED, ObjectId, Resource, annotations_of, labels_of
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.state import Basis, Scope
from kube_rehearse.model.steps import Action
from kube_rehearse_schemas.pruning import DEFAULT_ALLOWLIST

_NOT_LISTED = "what --prune deletes, as the state does not list every object of these kinds"


def prunable_resources(replay: Replay) -> list[Resource]:
    resources = []
    for entry in replay.options.prune_allowlist or DEFAULT_ALLOWLIST:
        if entry.count("/") != 2:
            raise CannotRunError(
                f"--prune-allowlist takes GROUP/VERSION/KIND, such as core/v1/Secret, not {entry!r}"
            )
        api_version, _, kind = entry.removeprefix("core/").lstrip("/").rpartition("/")
        if resource := replay.server.catalog.map(api_version, kind).resource:
            resources.append(resource)
        elif replay.options.prune_allowlist and not replay.server.accepts_all:
            raise CannotRunError(f"--prune-allowlist names {entry}, which the server does not serve")
    return resources


def prune(replay: Replay, resources: list[Resource]) -> None:
    """Any error before it cancels the pruning."""
    if replay.failed:
        return
    options, state = replay.options, replay.server.state
    selector = parse_label_query(options.selector) if options.selector else {}
    visited = {step.id for step in replay.steps if step.action is not Action.SKIP}
    namespaces = {object_id.namespace for object_id in visited} | {options.namespace, None}
    why = "--prune: an earlier apply wrote it, and this one leaves it out"
    for resource in resources:
        for namespace in sorted(filter(None, namespaces)) if resource.namespaced else [None]:
            if state.basis is not Basis.BASE and not state.covers(Scope(*resource.group_kind, namespace)):
                replay.server.note_unchecked(_NOT_LISTED, ObjectId(*resource.group_kind, namespace, "*"))
        for object_id, body in list(state.of_kind(resource.group_kind).items()):
            left_out = object_id not in visited and object_id.namespace in namespaces
            if left_out and LAST_APPLIED in annotations_of(body) and selects(selector, labels_of(body)):
                replay.delete(object_id, resource.api_version, why)
