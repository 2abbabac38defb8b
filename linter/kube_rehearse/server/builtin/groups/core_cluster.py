"""Namespaces, Nodes and ServiceAccounts."""

from kube_rehearse.model.objects import KubeVersion, labels_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, with_value, without
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.addresses import ONE_PER_FAMILY, check_cidr
from kube_rehearse.server.builtin.checks import all_of, each, holds, one_of, shape, unique
from kube_rehearse.server.builtin.metadata import FINALIZER_HAS_DOMAIN
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import changed, immutable
from kube_rehearse.server.context import Context

_NAME_LABEL = ("metadata", "labels", "kubernetes.io/metadata.name")
_POD_SECURITY = "pod-security.kubernetes.io/"
_NOT_READY = {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}

_LEVEL = one_of("privileged", "baseline", "restricted")
_LEVEL_VERSION = holds(formats.matcher(r"latest|v1\.(?:0|[1-9][0-9]*)"), "must be latest, or such as v1.34")
_POD_SECURITY_LABELS = {
    f"{_POD_SECURITY}{mode}{suffix}": check
    for mode in ("enforce", "audit", "warn")
    for suffix, check in (("", _LEVEL), ("-version", _LEVEL_VERSION))
}


def _label_with_name(namespace: Json, _version: KubeVersion) -> None:
    if name := dig(namespace, "metadata", "name"):
        namespace.update(with_value(namespace, _NAME_LABEL, name))


def _prepare_namespace(new: Json, old: Json | None, _context: Context) -> Json:
    if old is not None:
        return {**new, "spec": dig_map(old, "spec")}
    finalizers = dig_list(new, "spec", "finalizers")
    spec = {"finalizers": finalizers if "kubernetes" in finalizers else [*finalizers, "kubernetes"]}
    return {**new, "spec": spec, "status": {"phase": "Active"}}


def _pod_security_labels(namespace: Json, _path: FieldPath, review: Review) -> None:
    for key, value in labels_of(namespace).items():
        if key in _POD_SECURITY_LABELS:
            _POD_SECURITY_LABELS[key](value, ("metadata", "labels", key), review)


def _prepare_account(new: Json, _old: Json | None, _context: Context) -> Json:
    """Of a reference to a Secret, only the name is kept."""
    if "secrets" not in new:
        return new
    return {**new, "secrets": [{"name": ref["name"]} if "name" in ref else {} for ref in new["secrets"]]}


def _align_pod_ranges(spec: Json, _version: KubeVersion) -> None:
    if "podCIDR" in spec and dig(spec, "podCIDRs", 0) != spec["podCIDR"]:
        spec["podCIDRs"] = [spec["podCIDR"]]
    elif dig(spec, "podCIDRs", 0):
        spec["podCIDR"] = spec["podCIDRs"][0]


def _prepare_node(new: Json, old: Json | None, _context: Context) -> Json:
    spec = new["spec"] if dig(old, "spec", "configSource") else without(new["spec"], "configSource")
    taints = spec.get("taints", [])
    if old is None and not any(taint.items() >= _NOT_READY.items() for taint in taints):
        spec = {**spec, "taints": [*taints, _NOT_READY]}
    return {**new, "spec": spec}


def _set_once(_new: Json, old: Json, review: Review) -> None:
    for key in ("podCIDRs", "providerID"):
        if dig(old, "spec", key) and changed(("spec", key), review):
            review.refuse_change(("spec", key), "cannot be changed once it is set")


_TAINT = shape(
    {
        "key": formats.QUALIFIED_NAME,
        "value": formats.LABEL_VALUE,
        "effect": one_of("NoSchedule", "PreferNoSchedule", "NoExecute"),
    },
    required=("key", "effect"),
)

DEFAULTERS = {"Namespace": _label_with_name, "NodeSpec": _align_pod_ranges}
KINDS = {
    "Namespace": Kind(
        check=shape(
            {"spec": shape({"finalizers": each(all_of(formats.QUALIFIED_NAME, FINALIZER_HAS_DOMAIN))})},
            _pod_security_labels,
        ),
        name=formats.DNS_LABEL,
        prepare=_prepare_namespace,
    ),
    "ServiceAccount": Kind(prepare=_prepare_account),
    "Node": Kind(
        check=shape(
            {
                "spec": shape(
                    {
                        "taints": each(_TAINT, unique("key", "effect")),
                        "podCIDRs": each(check_cidr, ONE_PER_FAMILY),
                    }
                )
            }
        ),
        update=[_set_once, immutable("spec.externalID")],
        prepare=_prepare_node,
        created_with_status=True,
    ),
}
