"""What changes in a cluster by itself and bears on no verdict, and so stays out of snapshots."""

import re
from typing import Any

from kube_rehearse.model.objects import LAST_APPLIED, GroupKind, ObjectId, annotations_of, labels_of
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text, without

_VOLATILE_KINDS = {
    "": "ComponentStatus Event",
    "apps": "ControllerRevision",
    "certificates.k8s.io": "CertificateSigningRequest",
    "cilium.io": "CiliumEndpoint CiliumEndpointSlice CiliumIdentity CiliumNode",
    "coordination.k8s.io": "Lease LeaseCandidate",
    "events.k8s.io": "Event",
    "resource.k8s.io": "ResourceSlice",
    "storage.k8s.io": "CSINode CSIStorageCapacity VolumeAttachment",
}
_SPAWNED_KINDS = (("", "Pod"), ("apps", "ReplicaSet"), ("batch", "Job"))
_VOLATILE_STATUS = ("currentMetrics", "active")
_TRIGGER_TIME = "endpoints.kubernetes.io/last-change-trigger-time"
_VOLATILE_ANNOTATIONS = (_TRIGGER_TIME, "control-plane.alpha.kubernetes.io/leader")
_POD_ADDRESS = ("ip", "targetRef", "nodeName", "hostname", "zone", "hints")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
# A schema may require a time, so times are fixed and not dropped.
_EPOCH = "1970-01-01T00:00:00Z"


def is_volatile_kind(group_kind: GroupKind) -> bool:
    group, kind = group_kind
    return group.endswith("metrics.k8s.io") or kind in _VOLATILE_KINDS.get(group, "").split()


def is_spawned(object_id: ObjectId, body: Json) -> bool:
    """A Pod, ReplicaSet or Job that a controller made under a name of its own choosing."""
    owners = dig_maps(body, "metadata", "ownerReferences")
    return object_id.group_kind in _SPAWNED_KINDS and any(owner.get("controller") for owner in owners)


def steadied(body: Json) -> Json:
    metadata = without(dig_map(body, "metadata"), "resourceVersion", "selfLink")
    if entries := dig_maps(metadata, "managedFields"):
        metadata["managedFields"] = [without(entry, "time") for entry in sorted(entries, key=_entry_order)]
    if annotations := annotations_of(body):
        metadata["annotations"] = without(annotations, *_VOLATILE_ANNOTATIONS)
    steady = {**body, "metadata": metadata}
    if status := dig_map(body, "status"):
        is_custom = "." in dig_text(body, "apiVersion")
        steady["status"] = _without_times(status if is_custom else without(status, *_VOLATILE_STATUS))
    if (body.get("apiVersion"), body.get("kind")) == ("v1", "Node"):
        return _as_the_scheduler_sees(steady)
    if body.get("kind") == "ConfigMap" and metadata.get("name") == "cluster-autoscaler-status":
        return {**without(steady, "data"), "metadata": without(metadata, "annotations")}
    if _follows_pods(body):
        steady.update({key: _without_addresses(body[key]) for key in ("endpoints", "subsets") if key in body})
    return steady


def _as_the_scheduler_sees(node: Json) -> Json:
    """Labels, taints and room. A Node that was applied from a manifest keeps its metadata too."""
    metadata, spec = node["metadata"], dig_map(node, "spec")
    operations = (entry.get("operation") for entry in dig_maps(metadata, "managedFields"))
    if LAST_APPLIED not in annotations_of(node) and "Apply" not in operations:
        metadata = {key: metadata[key] for key in ("name", "labels") if key in metadata}
        spec = {key: spec[key] for key in ("taints", "unschedulable") if key in spec}
    status = {"allocatable": dig_map(node, "status", "allocatable")}
    return {**node, "metadata": metadata, "spec": _without_times(spec), "status": status}


def _entry_order(entry: Json) -> list[str]:
    return [dig_text(entry, key) for key in ("operation", "manager", "apiVersion", "subresource")]


def _follows_pods(body: Json) -> bool:
    """Endpoints that Kubernetes keeps itself. All that matters of them is how many are ready."""
    if body.get("kind") not in ("Endpoints", "EndpointSlice"):
        return False
    manager = dig_text(labels_of(body), "endpointslice.kubernetes.io/managed-by")
    return manager == "endpointslice-controller.k8s.io" or _TRIGGER_TIME in annotations_of(body)


def _without_addresses(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_addresses(item) for item in value if isinstance(item, dict)]
    if isinstance(value, dict):
        return {key: _without_addresses(item) for key, item in value.items() if key not in _POD_ADDRESS}
    return value


def _without_times(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_times(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_times(item) for item in value]
    return _EPOCH if isinstance(value, str) and _TIMESTAMP.fullmatch(value) else value
