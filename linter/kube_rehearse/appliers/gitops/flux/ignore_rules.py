"""The fields of an object that a Kustomization's `spec.ignore` leaves as they are in the cluster."""

from kube_rehearse.appliers.common.label_query import parse_label_query
from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.gitops.ignored import Pattern, from_pointer
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import annotations_of, labels_of
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.server.cel import patterns
from kube_rehearse.server.cel.allowance import TooCostlyError
from kube_rehearse.server.context import Request


def ignored_fields(replay: Replay, request: Request) -> list[Pattern]:
    fields = []
    for rule in dig_maps(replay.application, "spec", "ignore"):
        try:
            if _is_target(dig_map(rule, "target"), request):
                fields += [from_pointer(str(pointer)) for pointer in dig_list(rule, "paths")]
        except (CannotRunError, TooCostlyError):
            what = "what spec.ignore leaves alone, as a selector or pattern of its target cannot be read"
            replay.server.note_unchecked(what, request.id)
    return fields


def _is_target(target: Json, request: Request) -> bool:
    names = {**request.id._asdict(), "version": request.resource.version}
    selectors = {"labelSelector": labels_of, "annotationSelector": annotations_of}
    return all(_matches(dig_text(target, key), name or "") for key, name in names.items()) and all(
        selects(parse_label_query(query), entries_of(request.manifest))
        for key, entries_of in selectors.items()
        if (query := dig_text(target, key))
    )


def _matches(pattern: str, text: str) -> bool:
    if pattern in ("", text):
        return True
    return bool(patterns.matcher_for(pattern, text).fullmatch(patterns.utf8(text)))
