"""What identifies an object and its kind."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kube_rehearse.model.values import Json, dig_map, dig_text, without

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

GroupKind = tuple[str, str]
KubeVersion = tuple[int, int]

CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
NAMESPACE = ("", "Namespace")
SECRET = ("", "Secret")
CONFIG_MAP = ("", "ConfigMap")
SERVICE = ("", "Service")


class ObjectId(NamedTuple):
    """An object's identity, whatever API version it is written in. Cluster-scoped: no namespace."""

    group: str
    kind: str
    namespace: str | None
    name: str

    @property
    def group_kind(self) -> GroupKind:
        return self.group, self.kind

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


@dataclass(frozen=True, slots=True)
class Resource:
    """A kind in one served version. `crd` defines it, if it is a custom one and its CRD is known."""

    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool
    crd: Json | None = field(default=None, compare=False, repr=False)

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def group_kind(self) -> GroupKind:
        return self.group, self.kind


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def id_of(body: Json) -> ObjectId:
    """The identity that an object states; a manifest's namespace may still be filled in or dropped."""
    metadata = dig_map(body, "metadata")
    group = group_of(dig_text(body, "apiVersion"))
    namespace = dig_text(metadata, "namespace") or None
    return ObjectId(group, dig_text(body, "kind"), namespace, dig_text(metadata, "name"))


def labels_of(body: Json | None) -> Json:
    return dig_map(body, "metadata", "labels")


def annotations_of(body: Json | None) -> Json:
    return dig_map(body, "metadata", "annotations")


def content_of(body: Json) -> Json:
    """An object without its status and the bookkeeping that any write may change."""
    metadata = without(dig_map(body, "metadata"), "managedFields", "resourceVersion", "generation")
    metadata["annotations"] = without(annotations_of(body), LAST_APPLIED)
    return {**without(body, "apiVersion", "status"), "metadata": metadata}
