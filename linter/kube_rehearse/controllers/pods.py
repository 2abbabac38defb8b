"""The pod that a workload's controller would send to the server."""

from kube_rehearse.model.objects import ObjectId, annotations_of, labels_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import (
    CRON_JOB,
    DAEMON_SET,
    DEPLOYMENT,
    JOB,
    POD,
    STATEFUL_SET,
    TEMPLATE_PATHS,
)

_JOB_LABELS = (
    "batch.kubernetes.io/job-name",
    "batch.kubernetes.io/controller-uid",
    "job-name",
    "controller-uid",
)
CONTROLLER_LABELS = {
    DEPLOYMENT: ("pod-template-hash",),
    STATEFUL_SET: (
        "controller-revision-hash",
        "statefulset.kubernetes.io/pod-name",
        "apps.kubernetes.io/pod-index",
    ),
    DAEMON_SET: ("controller-revision-hash", "pod-template-generation"),
    JOB: _JOB_LABELS,
    CRON_JOB: _JOB_LABELS,
}
"""The labels that each kind's controller adds to those of the template."""

# The DaemonSet controller adds these, so that its pods run on a cordoned node too.
_DAEMON_TOLERATIONS = [
    {"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": "NoSchedule"}
]


def pod_of(owner: ObjectId, workload: Json, revision: str = "new") -> Json:
    """`revision` is the value of the labels that the controller adds. Its spec has the template's paths."""
    kind = owner.group_kind
    if kind == POD:
        return workload
    template = dig_map(workload, *TEMPLATE_PATHS[kind])
    spec = dig_map(template, "spec")
    if kind == DAEMON_SET:
        spec = {**spec, "tolerations": dig_maps(spec, "tolerations") + _DAEMON_TOLERATIONS}
    elif claims := claim_templates(owner, workload):
        spec = {**spec, "volumes": _with_claims(dig_maps(spec, "volumes"), claims)}
    metadata = {
        "name": f"{owner.name}-0",
        "namespace": owner.namespace,
        "labels": {**dict.fromkeys(CONTROLLER_LABELS.get(kind, ()), revision), **labels_of(template)},
        "annotations": annotations_of(template),
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def in_template(owner: ObjectId, *path: str | int) -> FieldPath:
    """The path in a workload of a field of its pod."""
    return *TEMPLATE_PATHS[owner.group_kind], *path


def claim_templates(owner: ObjectId, workload: Json, ordinal: int = 0) -> dict[str, Json]:
    """The claims that a StatefulSet's controller makes for one pod, by the name of their volume."""
    templates = dig_maps(workload, "spec", "volumeClaimTemplates") if owner.group_kind == STATEFUL_SET else []
    claims = {}
    for template in templates:
        volume = dig_text(template, "metadata", "name")
        identity = {"name": f"{volume}-{owner.name}-{ordinal}", "namespace": owner.namespace}
        claims[volume] = {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {**dig_map(template, "metadata"), **identity},
            "spec": dig_map(template, "spec"),
        }
    return claims


def _with_claims(volumes: list[Json], claims: dict[str, Json]) -> list[Json]:
    """A claim takes the place of a volume of the same name."""
    made = {
        name: {"name": name, "persistentVolumeClaim": {"claimName": claim["metadata"]["name"]}}
        for name, claim in claims.items()
    }
    return [made.pop(dig_text(volume, "name"), volume) for volume in volumes] + list(made.values())
