"""A pod's volumes."""

from collections.abc import Iterator

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig_maps
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    all_of,
    at_most_bytes,
    at_most_one,
    between,
    each,
    entries,
    exactly_one,
    holds,
    needs,
    one_of,
    shape,
    since,
    unique,
)
from kube_rehearse.server.builtin.metadata import check_annotation_map
from kube_rehearse.server.builtin.pods.claims import CLAIM_SPEC
from kube_rehearse.server.builtin.pods.environment import (
    FILE_FIELD_REFERENCE,
    FILE_RESOURCE_REFERENCE,
    NO_PARENT_STEP,
)
from kube_rehearse.server.builtin.review import Check, Review

PULL_POLICY = one_of("Always", "IfNotPresent", "Never")
RELATIVE_PATH = all_of(
    holds(lambda path: not path.startswith("/"), "must be a relative path"), NO_PARENT_STEP
)
_FILE_PATH = all_of(
    RELATIVE_PATH,
    holds(lambda path: not path.startswith("..") or path[:3] == "../", "must not start with '..'"),
)
_MODE = holds(lambda mode: 0 <= mode <= 0o777, "must be between 0 and 0777 in octal, which is 511")
_BYTE = between(0, 255)
_ISCSI_NAME = holds(
    formats.matcher(
        r"(?s)(?=iqn).*iqn\.\d{4}-\d{2}\.[a-zA-Z0-9.-]+:[^,;*&$|\s]+|eui.[a-zA-Z0-9]{16}|naa.[a-zA-Z0-9]{32}",
        1000,
    ),
    "must be an iqn, eui or naa name",
)

_KEYS = each(shape({"path": _FILE_PATH, "mode": _MODE}, required=("key", "path")))
_POD_FIELDS = each(
    shape(
        {
            "path": _FILE_PATH,
            "mode": _MODE,
            "fieldRef": FILE_FIELD_REFERENCE,
            "resourceFieldRef": FILE_RESOURCE_REFERENCE,
        },
        exactly_one("fieldRef", "resourceFieldRef"),
        required=("path",),
    )
)
_PROJECTIONS = {
    "secret": shape({"items": _KEYS}, required=("name",)),
    "configMap": shape({"items": _KEYS}, required=("name",)),
    "downwardAPI": shape({"items": _POD_FIELDS}),
    "serviceAccountToken": shape(
        {"expirationSeconds": between(600, 2**32), "path": since((1, 30), _FILE_PATH)}, required=("path",)
    ),
    "clusterTrustBundle": shape(
        {"path": _FILE_PATH, "labelSelector": formats.LABEL_SELECTOR},
        exactly_one("name", "signerName"),
        at_most_one("name", "labelSelector"),
        required=("path",),
    ),
    "podCertificate": needs("signerName", "keyType"),
}


def _projected_paths(sources: list[Json]) -> Iterator[tuple[str, FieldPath]]:
    for index, source in enumerate(sources):
        for kind in ("secret", "configMap", "downwardAPI"):
            for number, item in enumerate(dig_maps(source, kind, "items")):
                yield item["path"], (index, kind, "items", number, "path")
        if "clusterTrustBundle" in source:
            yield source["clusterTrustBundle"]["path"], (index, "clusterTrustBundle", "path")


def _paths_are_distinct(sources: list[Json], path: FieldPath, review: Review) -> None:
    seen = set()
    for file, place in _projected_paths(sources):
        if file and file in seen:
            review.refuse((*path, *place), "is the path of an earlier file too")
        seen.add(file)


def _chap_has_secret(source: Json, path: FieldPath, review: Review) -> None:
    if (
        source.get("chapAuthDiscovery") is True or source.get("chapAuthSession") is True
    ) and "secretRef" not in source:
        review.require((*path, "secretRef"), "is required with CHAP")


def _targets_have_lun(source: Json, path: FieldPath, review: Review) -> None:
    if "targetWWNs" in source:
        shape({"lun": _BYTE})(source, path, review)
        if "lun" not in source:
            review.require((*path, "lun"), "is required with targetWWNs")


def _disk_uri_fits_kind(source: Json, path: FieldPath, review: Review) -> None:
    start = "/subscriptions/" if source["kind"] == "Managed" else "https://"
    if not source["diskURI"].startswith(start) and not isinstance(source["kind"], Unknown):
        review.refuse((*path, "diskURI"), f"must start with {start} for this kind of disk")


def _is_reserved_option(key: str) -> bool:
    return f".{key.partition('/')[0].lower()}".endswith((".kubernetes.io", ".k8s.io"))


def _has_only_labels_and_annotations(metadata: Json, path: FieldPath, review: Review) -> None:
    for key in metadata:
        if key not in ("labels", "annotations"):
            review.refuse((*path, key), "cannot be set in a template")


CLAIM_METADATA = shape(
    {"labels": formats.LABELS, "annotations": check_annotation_map}, _has_only_labels_and_annotations
)
_is_host_and_port = formats.matcher(r"(?:\[[^\[\]]*\]|[^:\[\]]*):[^:\[\]]*")
CSI_DRIVER_NAME = all_of(
    at_most_bytes(63), holds(lambda name: formats.is_dns_subdomain(name.lower()), "must be a domain name")
)

SOURCES: dict[str, Check] = {
    "emptyDir": shape({"sizeLimit": formats.NOT_NEGATIVE_QUANTITY}),
    "hostPath": shape(
        {
            "path": NO_PARENT_STEP,
            "type": one_of(
                "",
                "DirectoryOrCreate",
                "Directory",
                "FileOrCreate",
                "File",
                "Socket",
                "CharDevice",
                "BlockDevice",
            ),
        },
        required=("path",),
    ),
    "secret": shape({"defaultMode": _MODE, "items": _KEYS}, required=("secretName",)),
    "configMap": shape({"defaultMode": _MODE, "items": _KEYS}, required=("name",)),
    "downwardAPI": shape({"defaultMode": _MODE, "items": _POD_FIELDS}),
    "projected": shape(
        {
            "defaultMode": _MODE,
            "sources": each(shape(_PROJECTIONS, at_most_one(*_PROJECTIONS)), _paths_are_distinct),
        }
    ),
    "persistentVolumeClaim": needs("claimName"),
    "ephemeral": shape(
        {"volumeClaimTemplate": shape({"metadata": CLAIM_METADATA, "spec": CLAIM_SPEC})},
        required=("volumeClaimTemplate",),
    ),
    "csi": shape(
        {
            "driver": CSI_DRIVER_NAME,
            "nodePublishSecretRef": shape({"name": formats.DNS_SUBDOMAIN}, required=("name",)),
        },
        required=("driver",),
    ),
    "image": shape({"pullPolicy": PULL_POLICY}),
    "nfs": shape(
        {"path": holds(lambda path: path[0] == "/", "must be an absolute path")}, required=("server", "path")
    ),
    "iscsi": shape(
        {"iqn": _ISCSI_NAME, "initiatorName": _ISCSI_NAME, "lun": _BYTE},
        _chap_has_secret,
        required=("targetPortal", "iqn"),
    ),
    "fc": shape({}, exactly_one("targetWWNs", "wwids"), _targets_have_lun),
    "awsElasticBlockStore": shape({"partition": _BYTE}, required=("volumeID",)),
    "azureDisk": shape(
        {
            "cachingMode": one_of("None", "ReadOnly", "ReadWrite"),
            "kind": one_of("Shared", "Dedicated", "Managed"),
        },
        _disk_uri_fits_kind,
        required=("diskName", "diskURI"),
    ),
    "azureFile": needs("secretName", "shareName"),
    "cephfs": needs("monitors"),
    "cinder": shape({"secretRef": needs("name")}, required=("volumeID",)),
    "flexVolume": shape(
        {"options": entries(holds(lambda key: not _is_reserved_option(key), "is in a reserved domain"))},
        required=("driver",),
    ),
    "flocker": shape(
        {"datasetName": holds(lambda name: "/" not in name, "must not contain '/'")},
        exactly_one("datasetName", "datasetUUID"),
    ),
    "gcePersistentDisk": shape({"partition": _BYTE}, required=("pdName",)),
    "gitRepo": shape({"directory": RELATIVE_PATH}, required=("repository",)),
    "glusterfs": needs("endpoints", "path"),
    "photonPersistentDisk": needs("pdID"),
    "portworxVolume": needs("volumeID"),
    "quobyte": shape(
        {
            "registry": holds(
                lambda text: all(map(_is_host_and_port, text.split(","))), "must be a list of host:port"
            ),
            "tenant": at_most_bytes(64),
        },
        required=("registry", "volume"),
    ),
    "rbd": needs("monitors", "image"),
    "scaleIO": needs("gateway", "system", "volumeName"),
    "storageos": shape(
        {"volumeName": formats.DNS_LABEL, "volumeNamespace": formats.DNS_LABEL, "secretRef": needs("name")},
        required=("volumeName",),
    ),
    "vsphereVolume": needs("volumePath"),
}


def _iscsi_name_fits(volume: Json, path: FieldPath, review: Review) -> None:
    source = volume.get("iscsi")
    if source and "initiatorName" in source and len(f"{volume['name']}:{source['targetPortal']}") > 64:
        review.refuse((*path, "name"), "must be under 64 characters together with iscsi.targetPortal")


VOLUME = shape(
    {"name": formats.DNS_LABEL, **SOURCES}, at_most_one(*SOURCES), _iscsi_name_fits, required=("name",)
)
VOLUMES = each(VOLUME, unique("name"))
