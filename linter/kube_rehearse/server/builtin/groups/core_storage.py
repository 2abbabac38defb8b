"""PersistentVolumes."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, dig, without
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    NOT_EMPTY,
    all_of,
    at_most_one,
    entries,
    holds,
    needs,
    one_of,
    shape,
    since,
)
from kube_rehearse.server.builtin.metadata import with_finalizer
from kube_rehearse.server.builtin.pods import volumes
from kube_rehearse.server.builtin.pods.affinity import NODE_SELECTOR
from kube_rehearse.server.builtin.pods.claims import ACCESS_MODES
from kube_rehearse.server.builtin.pods.environment import NO_PARENT_STEP
from kube_rehearse.server.builtin.registry import Kind
from kube_rehearse.server.builtin.review import Check, Review
from kube_rehearse.server.builtin.updates import differences, differs, immutable
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.groups.core_storage import GRADUATED_LABELS

_AS_IN_PODS = """
    awsElasticBlockStore azureDisk cephfs fc flexVolume flocker gcePersistentDisk hostPath nfs
    photonPersistentDisk portworxVolume quobyte rbd scaleIO vsphereVolume
"""
# The server forgets to refuse a flexVolume beside a source that it has read earlier.
_READ_AFTER_FLEX = """
    azureDisk azureFile csi local photonPersistentDisk portworxVolume scaleIO storageos vsphereVolume
"""
_NAMED_SECRET = shape({"secretRef": needs("name", "namespace")})


def _secret(name: Check) -> Check:
    return shape({"name": name, "namespace": formats.DNS_LABEL}, required=("name", "namespace"))


_CSI_SECRET = since((1, 27), _secret(formats.DNS_SUBDOMAIN), _secret(formats.DNS_LABEL))
_CSI_SECRETS = ("controllerExpand", "controllerPublish", "nodeExpand", "nodePublish")
_SOURCES: dict[str, Check] = {
    **{key: volumes.SOURCES[key] for key in _AS_IN_PODS.split()},
    "azureFile": all_of(volumes.SOURCES["azureFile"], shape({"secretNamespace": NOT_EMPTY})),
    "cinder": all_of(volumes.SOURCES["cinder"], _NAMED_SECRET),
    "glusterfs": all_of(volumes.SOURCES["glusterfs"], shape({"endpointsNamespace": formats.DNS_LABEL})),
    "iscsi": all_of(volumes.SOURCES["iscsi"], shape({"secretRef": needs("name")})),
    "storageos": all_of(volumes.SOURCES["storageos"], _NAMED_SECRET),
    "local": shape({"path": NO_PARENT_STEP}, required=("path",)),
    "csi": shape(
        {"driver": volumes.CSI_DRIVER_NAME, **{f"{use}SecretRef": _CSI_SECRET for use in _CSI_SECRETS}},
        required=("driver", "volumeHandle"),
    ),
}


def _protect(new: Json, old: Json | None, _context: Context) -> Json:
    return new if old else with_finalizer(new, "kubernetes.io/pv-protection")


def _source_fits(spec: Json, path: FieldPath, review: Review) -> None:
    if _SOURCES.keys().isdisjoint(spec):
        review.refuse(path, "must have a volume source, such as csi, nfs or local")
    if "local" in spec and "nodeAffinity" not in spec:
        review.require((*path, "nodeAffinity"), "is required for a local volume")
    if "volumeAttributesClassName" in spec and "csi" not in spec:
        review.refuse((*path, "volumeAttributesClassName"), "may be set only for a csi volume")
    if dig(spec, "hostPath", "path") == "/" and spec["persistentVolumeReclaimPolicy"] == "Recycle":
        review.refuse((*path, "persistentVolumeReclaimPolicy"), "cannot be Recycle for the host's root")


def _keeps_source(new: Json, old: Json, review: Review) -> None:
    for key in _SOURCES:
        before, after = old["spec"].get(key), new["spec"].get(key)
        if key == "csi" and isinstance(after, dict) and not dig(before, "controllerExpandSecretRef"):
            after = without(after, "controllerExpandSecretRef")
        if differs(before, after):
            review.refuse_change(("spec", key))


def _keeps_what_is_set(new: Json, old: Json, review: Review) -> None:
    before, after = old["spec"].get("nodeAffinity"), new["spec"].get("nodeAffinity")
    for path, was, now in differences(before, after, ("spec", "nodeAffinity")) if before else ():
        if review.version < (1, 27) or path[-1] != "key" or GRADUATED_LABELS.get(was) != now:
            review.refuse_change(("spec", "nodeAffinity"), "cannot be changed once it is set")
            break
    if "volumeAttributesClassName" in old["spec"] and "volumeAttributesClassName" not in new["spec"]:
        review.refuse_change(("spec", "volumeAttributesClassName"), "cannot be removed")


_SPEC = shape(
    {
        **_SOURCES,
        "accessModes": ACCESS_MODES,
        "capacity": all_of(
            entries(values=formats.POSITIVE_QUANTITY),
            holds(lambda capacity: list(capacity) == ["storage"], "must have storage and nothing else"),
        ),
        "persistentVolumeReclaimPolicy": one_of("Delete", "Recycle", "Retain"),
        "nodeAffinity": shape({"required": NODE_SELECTOR}, required=("required",)),
        "storageClassName": formats.DNS_SUBDOMAIN,
        "volumeAttributesClassName": formats.DNS_SUBDOMAIN,
        "volumeMode": one_of("Block", "Filesystem"),
    },
    at_most_one(*(key for key in _SOURCES if key != "flexVolume")),
    at_most_one("flexVolume", *_READ_AFTER_FLEX.split()),
    _source_fits,
    required=("accessModes", "capacity"),
)

KINDS = {
    "PersistentVolume": Kind(
        check=shape({"spec": _SPEC}),
        update=[_keeps_source, immutable("spec.volumeMode"), _keeps_what_is_set],
        prepare=_protect,
    )
}
