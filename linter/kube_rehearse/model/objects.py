"""What identifies an object and its kind."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kube_rehearse.model.values import Json, without
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

GroupKind = tuple[str, str]
KubeVersion = tuple[int, int]

CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
NAMESPACE = ("", "Namespace")
SECRET = ("", "Secret")
CONFIG_MAP = ("", "ConfigMap")
SERVICE = ("", "Service")
SERVICE_ACCOUNT = ("", "ServiceAccount")
CLAIM = ("", "PersistentVolumeClaim")
STORAGE_CLASS = ("storage.k8s.io", "StorageClass")
API_SERVICE = ("apiregistration.k8s.io", "APIService")
RBAC_GROUP = "rbac.authorization.k8s.io"


class ObjectId(NamedTuple):
    """An object's identity, whatever API version it is written in. Cluster-scoped: no namespace."""

    group: str
    kind: str
    namespace: str | None
    name: str

    @property
    def group_kind(self) -> GroupKind:
        return self[:2]

    def __str__(self) -> str:
        name = self.name or "(no name)"
        return f"{self.kind} {self.namespace}/{name}" if self.namespace else f"{self.kind} {name}"


@dataclass(frozen=True, slots=True)
class Resource:
    """A kind in one served version. `crd` defines it, if it is a custom one and its CRD is known."""

    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool
    crd: Json | None = field(default=None, compare=False, repr=False)
    api_version: str = field(init=False, compare=False, repr=False)
    is_builtin: bool = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        api_version = f"{self.group}/{self.version}" if self.group else self.version
        object.__setattr__(self, "api_version", api_version)
        object.__setattr__(self, "is_builtin", (api_version, self.kind) in BUILTIN_KINDS)

    @property
    def group_kind(self) -> GroupKind:
        return self.group, self.kind


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def id_of(body: Json) -> ObjectId:
    """The identity that an object states; a manifest's namespace may still be filled in or dropped."""
    metadata = metadata_of(body)
    api_version, kind = body.get("apiVersion"), body.get("kind")
    namespace, name = metadata.get("namespace"), metadata.get("name")
    group = api_version.rpartition("/")[0] if isinstance(api_version, str) else ""
    namespace = namespace if namespace and isinstance(namespace, str) else None
    parts = group, kind if isinstance(kind, str) else "", namespace, name if isinstance(name, str) else ""
    return tuple.__new__(ObjectId, parts)  # at a third of the cost of calling the class


def metadata_of(body: Json | None) -> Json:
    metadata = body.get("metadata") if type(body) is dict else None
    return metadata if type(metadata) is dict else {}


def labels_of(body: Json | None) -> Json:
    metadata = body.get("metadata") if type(body) is dict else None
    labels = metadata.get("labels") if type(metadata) is dict else None
    return labels if type(labels) is dict else {}


def annotations_of(body: Json | None) -> Json:
    metadata = body.get("metadata") if type(body) is dict else None
    annotations = metadata.get("annotations") if type(metadata) is dict else None
    return annotations if type(annotations) is dict else {}


def content_of(body: Json) -> Json:
    """An object without its status and the bookkeeping that any write may change."""
    metadata = without(metadata_of(body), "managedFields", "resourceVersion", "generation")
    metadata["annotations"] = without(annotations_of(body), LAST_APPLIED)
    return {**without(body, "apiVersion", "status"), "metadata": metadata}
