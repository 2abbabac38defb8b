"""What the server itself adds to a new Pod."""

from kube_rehearse.model.objects import labels_of
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, with_value
from kube_rehearse.server.builtin.pods import annotations
from kube_rehearse.server.builtin.pods.affinity import PREFERRED, REQUIRED
from kube_rehearse.server.builtin.pods.defaults import CONTAINER_LISTS
from kube_rehearse.server.context import Context


def prepare_new_pod(pod: Json, old: Json | None, context: Context) -> Json:
    if old is not None:
        return pod
    spec = dict(pod["spec"])
    _merge_label_keys(spec, labels_of(pod), context)
    if context.version >= (1, 30):
        _apply_app_armor_annotations(spec, dig_map(pod, "metadata", "annotations"))
    return {**pod, "spec": spec, "status": {"phase": "Pending"}}


def _merge_label_keys(spec: Json, labels: Json, context: Context) -> None:
    """The keys that a term lists become expressions in its selector, with the pod's own values."""
    if "topologySpreadConstraints" in spec and context.version >= (1, 34):
        spec["topologySpreadConstraints"] = [
            _merged(term, labels) for term in spec["topologySpreadConstraints"]
        ]
    for side in ("podAffinity", "podAntiAffinity"):
        if terms := dig_list(spec, "affinity", side, REQUIRED):
            spec["affinity"] = with_value(
                spec["affinity"], (side, REQUIRED), [_merged(one, labels) for one in terms]
            )
        if terms := dig_list(spec, "affinity", side, PREFERRED):
            weighted = [{**one, "podAffinityTerm": _merged(one["podAffinityTerm"], labels)} for one in terms]
            spec["affinity"] = with_value(spec["affinity"], (side, PREFERRED), weighted)


def _merged(term: Json, labels: Json) -> Json:
    added = [
        {"key": key, "operator": operator, "values": [labels[key]]}
        for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn"))
        for key in term.get(field, ())
        if key in labels
    ]
    if not added or "labelSelector" not in term:
        return term
    place = ("labelSelector", "matchExpressions")
    return with_value(term, place, dig_list(term, *place) + added)


def _apply_app_armor_annotations(spec: Json, own: Json) -> None:
    def with_profile(container: Json) -> Json:
        profile = annotations.profile_of(own.get(annotations.APP_ARMOR + container["name"], ""))
        place = ("securityContext", "appArmorProfile")
        if profile is None or dig(container, *place) or profile == dig(spec, *place):
            return container
        return with_value(container, place, profile)

    if dig(spec, "os", "name") != "windows":
        spec.update({key: list(map(with_profile, spec[key])) for key in CONTAINER_LISTS if key in spec})
