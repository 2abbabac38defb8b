"""The entries of `metadata.managedFields`."""

from typing import NamedTuple

from kube_rehearse.model.objects import Resource
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text, without
from kube_rehearse.server.custom.schemas import has_status_subresource, version_named, version_of
from kube_rehearse.server.fields import sets
from kube_rehearse.server.fields.sets import FieldSet

APPLY, UPDATE = "Apply", "Update"

_IDENTITY = ("name", "namespace", "creationTimestamp", "selfLink", "uid", "generation", "resourceVersion")
_NEVER_OWNED = sets.of(
    ("f:apiVersion",),
    ("f:kind",),
    ("f:metadata",),
    *(("f:metadata", f"f:{name}") for name in (*_IDENTITY, "managedFields")),
)
_SIGNING_REQUEST = ("certificates.k8s.io", "CertificateSigningRequest")
# The one built-in field that has another name in another served version.
_AUTOSCALER_TARGET = sets.of(("f:spec", "f:metrics"), ("f:spec", "f:targetCPUUtilizationPercentage"))


class Entry(NamedTuple):
    manager: str
    operation: str
    api_version: str
    fields: FieldSet
    subresource: str = ""
    time: str = ""
    """Empty for an entry that the model made."""

    def is_same_owner(self, other: "Entry") -> bool:
        """Updates are kept apart by API version, and applies are not."""
        same_version = self.operation == APPLY or self.api_version == other.api_version
        return self[:2] == other[:2] and self.subresource == other.subresource and same_version


def read(body: Json | None) -> list[Entry]:
    return [
        Entry(
            dig_text(entry, "manager"),
            dig_text(entry, "operation"),
            dig_text(entry, "apiVersion"),
            entry["fieldsV1"],
            dig_text(entry, "subresource"),
            dig_text(entry, "time"),
        )
        for entry in dig_maps(body, "metadata", "managedFields")
        if sets.is_well_formed(entry.get("fieldsV1"))
    ]


def write(body: Json, entries: list[Entry]) -> Json:
    """The object with these entries. One that owns nothing is dropped."""
    metadata = without(dig_map(body, "metadata"), "managedFields")
    if managed := [_as_json(entry) for entry in entries if entry.fields]:
        metadata["managedFields"] = managed
    return {**body, "metadata": metadata}


def ownable(fields: FieldSet, resource: Resource) -> FieldSet:
    """Less the object's identity, and what an update cannot change, such as a status with a subresource."""
    if resource.crd is None or has_status_subresource(version_of(resource)):
        fields = without(fields, "f:status")
    if resource.group_kind == _SIGNING_REQUEST:
        fields = without(fields, "f:spec")
    return sets.difference(fields, _NEVER_OWNED)


def is_current(entry: Entry, resource: Resource) -> bool:
    """The server forgets an entry in a version that the CRD no longer has."""
    return resource.crd is None or bool(version_named(resource.crd, entry.api_version.rpartition("/")[2]))


def in_any_version(fields: FieldSet, entry: Entry, resource: Resource) -> FieldSet:
    """The fields under the names of both the entry's version and the resource's."""
    versions = {entry.api_version, resource.api_version}
    if "autoscaling/v1" in versions and len(versions) > 1 and sets.intersection(fields, _AUTOSCALER_TARGET):
        return sets.union(fields, _AUTOSCALER_TARGET)
    return fields


def _as_json(entry: Entry) -> Json:
    stated = {
        "manager": entry.manager,
        "operation": entry.operation,
        "apiVersion": entry.api_version,
        "time": entry.time,
        "fieldsType": "FieldsV1",
        "fieldsV1": entry.fields,
        "subresource": entry.subresource,
    }
    return {key: value for key, value in stated.items() if value}
