"""The pod spec as a whole, and the template that holds it."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.selectors import keys_of, selects
from kube_rehearse.model.values import Json, Unknown, dig_maps, holds_unknown
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    all_of,
    at_most_bytes,
    at_most_items,
    between,
    each,
    exactly_one,
    forbidden,
    holds,
    needs,
    one_of,
    remembered,
    shape,
    since,
    unique,
)
from kube_rehearse.server.builtin.metadata import check_annotation_map
from kube_rehearse.server.builtin.pods import affinity, containers, references, resources, security, volumes
from kube_rehearse.server.builtin.pods.annotations import check_annotations
from kube_rehearse.server.builtin.review import Check, Review

_SEARCH_PART = r"_?[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?"
_is_search_domain = formats.matcher(rf"{_SEARCH_PART}(?:\.{_SEARCH_PART})*", 253)
_SEARCH_DOMAIN = since(
    (1, 33),
    holds(lambda name: name == "." or _is_search_domain(name.removesuffix(".")), "must be a domain name"),
    holds(lambda name: formats.is_dns_subdomain(name.removesuffix(".")), "must be a domain name"),
)


def _searches(most: int, longest: int) -> Check:
    fits = holds(
        lambda names: len(" ".join(names)) <= longest, f"must be at most {longest} characters in all"
    )
    return each(_SEARCH_DOMAIN, at_most_items(most), fits)


_DNS_CONFIG = shape(
    {
        "nameservers": each(formats.IP_ADDRESS, at_most_items(3)),
        "searches": since((1, 26), _searches(32, 2048), _searches(6, 256)),
        "options": each(needs("name")),
    }
)
_CLAIM_NAMES = dict.fromkeys(("resourceClaimName", "resourceClaimTemplateName"), formats.DNS_SUBDOMAIN)
_RESOURCE_CLAIM = shape(
    {"name": formats.DNS_LABEL, **_CLAIM_NAMES},
    since((1, 31), exactly_one(*_CLAIM_NAMES)),
    required=("name",),
)


def _names_fit_policies(spec: Json, path: FieldPath, review: Review) -> None:
    if spec["dnsPolicy"] == "None" and not spec.get("dnsConfig", {}).get("nameservers"):
        review.require((*path, "dnsConfig", "nameservers"), "is required when dnsPolicy is None")
    if "hostnameOverride" in spec:
        for key in ("setHostnameAsFQDN", "hostNetwork"):
            if spec.get(key) is True:
                review.refuse((*path, "hostnameOverride"), f"cannot be set together with {key}")


NO_EPHEMERAL_CONTAINERS = forbidden("can be added only to a running Pod, with kubectl debug")
_FIELDS: dict[str, Check] = {
    "containers": containers.CONTAINERS,
    "initContainers": containers.INIT_CONTAINERS,
    "volumes": volumes.VOLUMES,
    "securityContext": security.POD_CONTEXT,
    "affinity": remembered(affinity.AFFINITY),
    "tolerations": remembered(affinity.TOLERATIONS),
    "topologySpreadConstraints": affinity.TOPOLOGY_SPREAD,
    "resources": resources.POD_RESOURCES,
    "overhead": resources.OVERHEAD,
    "resourceClaims": each(_RESOURCE_CLAIM, unique("name")),
    "restartPolicy": one_of("Always", "OnFailure", "Never"),
    "dnsPolicy": one_of("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
    "dnsConfig": _DNS_CONFIG,
    "nodeSelector": formats.LABELS,
    "nodeName": formats.DNS_SUBDOMAIN,
    "serviceAccountName": formats.DNS_SUBDOMAIN,
    "priorityClassName": formats.DNS_SUBDOMAIN,
    "runtimeClassName": formats.DNS_SUBDOMAIN,
    "hostname": formats.DNS_LABEL,
    "subdomain": formats.DNS_LABEL,
    "hostnameOverride": all_of(formats.DNS_SUBDOMAIN, at_most_bytes(64)),
    "hostAliases": each(
        shape({"ip": formats.IP_ADDRESS, "hostnames": each(formats.DNS_SUBDOMAIN)}, required=("ip",))
    ),
    "activeDeadlineSeconds": between(1, 2**31 - 1),
    "preemptionPolicy": one_of("PreemptLowerPriority", "Never"),
    "readinessGates": each(shape({"conditionType": formats.QUALIFIED_NAME})),
    "schedulingGates": each(shape({"name": formats.QUALIFIED_NAME}), unique("name")),
    "os": shape({"name": one_of("linux", "windows")}, required=("name",)),
    "ephemeralContainers": NO_EPHEMERAL_CONTAINERS,
}
_RULES = (
    references.names_are_distinct,
    references.volumes_exist,
    references.claims_exist,
    references.host_ports_fit,
    references.timings_fit,
    resources.containers_fit_pod,
    security.fields_fit_system,
    security.namespaces_fit,
    security.contexts_fit_pod,
    _names_fit_policies,
)

TEMPLATE_METADATA = shape({"labels": formats.LABELS, "annotations": check_annotation_map})
ALWAYS_RUNNING: dict[str, Check] = {
    "restartPolicy": one_of("Always"),
    "activeDeadlineSeconds": forbidden("cannot be set in a workload whose pods run for ever"),
}


def pod_spec(**fields: Check) -> Check:
    """The check of a pod spec, with a kind's own checks of some fields."""
    return shape({**_FIELDS, **fields}, *_RULES, required=("containers",))


def template(spec: Check) -> Check:
    return shape({"metadata": TEMPLATE_METADATA, "spec": spec}, check_annotations)


def disks_can_be_shared(spec: Json, path: FieldPath, review: Review) -> None:
    """For a workload's spec. One with no replicas runs on every node."""
    if review.version < (1, 26) and spec.get("replicas", 2) > 1:
        for index, volume in enumerate(dig_maps(spec, "template", "spec", "volumes")):
            if "gcePersistentDisk" in volume and "readOnly" not in volume["gcePersistentDisk"]:
                place = (*path, "template", "spec", "volumes", index, "gcePersistentDisk", "readOnly")
                review.refuse(place, "must be true for a disk that several pods use")


def selects_own_pods(spec: Json, path: FieldPath, review: Review) -> None:
    """For a workload's spec, whose selector is a LabelSelector."""
    if "selector" in spec:
        check_selection(spec["selector"], spec, path, review)


def check_selection(selector: Json, spec: Json, path: FieldPath, review: Review) -> None:
    labels = spec["template"]["metadata"].get("labels", {})
    if isinstance(selector, Unknown) or selects(selector, labels):
        return
    is_malformed = any(refusal.path[: len(path) + 1] == (*path, "selector") for refusal in review.refusals)
    if not is_malformed and not holds_unknown([selector, [labels.get(key) for key in keys_of(selector)]]):
        place = (*path, "template", "metadata", "labels")
        review.add(Refusal(Reason.SELECTOR_MISMATCH, place, "do not match the selector", selector, labels))
