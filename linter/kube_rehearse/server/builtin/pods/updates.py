"""The little that may change in a bare Pod."""

from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, holds_unknown, without
from kube_rehearse.model.workloads import containers_of
from kube_rehearse.server.builtin.pods import annotations
from kube_rehearse.server.builtin.pods.affinity import REQUIRED
from kube_rehearse.server.builtin.pods.defaults import CONTAINER_LISTS
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import differences, differs
from kube_rehearse.server.unknowns import known, known_maps

_OWN_RULES = ("activeDeadlineSeconds", "tolerations", "schedulingGates", "serviceAccount")
_FILLED_IN_OTHERWISE = "a value that cannot be seen differs from the Pod's"
_NODE_TERMS = ("affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")


def check_pod_update(new: Json, old: Json, review: Review) -> None:
    spec, stored = new["spec"], old["spec"]
    fixed, was = without(spec, *_OWN_RULES), without(stored, *_OWN_RULES)
    if stored.get("schedulingGates"):
        _check_narrowing(spec, stored, review)
        fixed, was = without_placement(fixed), without_placement(was)
    sources = [_what_the_server_builds_on(one) for one in (spec, stored)]
    only_if = _FILLED_IN_OTHERWISE if sources[0] != sources[1] and holds_unknown(sources) else ""
    for change in differences(fixed, was, ("spec",)):
        if not (len(change.path) == 4 and change.path[1] in CONTAINER_LISTS and change.path[3] == "image"):
            review.refuse_change(change.path, "cannot be changed in a Pod", only_if=only_if)
    deadline, longest = spec.get("activeDeadlineSeconds"), stored.get("activeDeadlineSeconds")
    if longest is not None and (deadline is None or deadline > longest):
        review.refuse_change(("spec", "activeDeadlineSeconds"), "can only be lowered")
    kept = [without(one, "tolerationSeconds") for one in spec.get("tolerations", ())]
    for toleration in stored.get("tolerations", ()):
        if all(differs(without(toleration, "tolerationSeconds"), one) for one in kept):
            review.refuse_change(("spec", "tolerations"), "can only be added to")
            break
    gates, before = (
        [known(gate, "name") for gate in known_maps(one, "schedulingGates")] for one in (spec, stored)
    )
    if not set(gates) <= set(before):
        review.refuse_change(("spec", "schedulingGates"), "can only be removed")


def _what_the_server_builds_on(spec: Json) -> list[object]:
    """A new Pod gets a token mounted beside these volumes and mounts, and requests from these limits."""
    parts: list[object] = [dig(volume, "name") for volume in dig_list(spec, "volumes")]
    for container in containers_of(spec):
        parts += [container.get("name"), dig(container, "resources", "limits")]
        parts += [dig(mount, "mountPath") for mount in dig_list(container, "volumeMounts")]
    return parts


def check_fixed_annotations(new: Json, old: Json, review: Review) -> None:
    for change in differences(annotations_of(old), annotations_of(new)):
        if str(change.path[0]).startswith((annotations.APP_ARMOR, annotations.MIRROR)):
            review.refuse_change(("metadata", "annotations", *change.path))


def without_placement(spec: Json) -> Json:
    """A pod spec less its node selector and node affinity."""
    rest = without(spec, "nodeSelector", "affinity")
    affinity = without(dig_map(spec, "affinity"), "nodeAffinity")
    return {**rest, "affinity": affinity} if affinity else rest


def _check_narrowing(spec: Json, stored: Json, review: Review) -> None:
    """While a Pod is gated, its choice of nodes may be narrowed."""
    for key, value in dig_map(stored, "nodeSelector").items():
        if differs(value, dig(spec, "nodeSelector", key)):
            review.refuse_change(("spec", "nodeSelector", key))
    if (stored.get("affinity"), spec.get("affinity")) in (({}, None), (None, {})):
        review.refuse_change(("spec", "affinity"), "cannot be changed in a Pod")
    terms, old_terms = dig_list(spec, *_NODE_TERMS), dig_list(stored, *_NODE_TERMS)
    path: FieldPath = ("spec", *_NODE_TERMS)
    if old_terms and len(terms) != len(old_terms):
        review.refuse_change(path, "cannot gain or lose terms")
        return
    for index, old_term in enumerate(old_terms):
        for key, requirements in old_term.items():
            if differs(requirements, dig_list(terms[index], key)[: len(requirements)]):
                review.refuse_change((*path, index, key), "can only be added to")
