"""A Helm release: how it marks its objects, and what its records say of the next run."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import SECRET, annotations_of, labels_of
from kube_rehearse.model.releases import PAST_THE_LIMIT, ReleaseRecord
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig_text

MANAGED_BY = "app.kubernetes.io/managed-by"
RELEASE_NAME = "meta.helm.sh/release-name"
RELEASE_NAMESPACE = "meta.helm.sh/release-namespace"
HOOK = "helm.sh/hook"
RESOURCE_POLICY = "helm.sh/resource-policy"
HOOK_DELETE_POLICY = "helm.sh/hook-delete-policy"

LARGEST_STORED_RECORD = 1 << 20
"""Bytes of data in a Secret or ConfigMap."""

CRDS_STAGE = "crds/"
NAMESPACE_STAGE = "--create-namespace"
PRUNE_STAGE = "prune"
UNNAMED_RELEASE = "release-name"
"""What `helm template` calls a release that is given no name."""


@dataclass(frozen=True, slots=True)
class Release:
    name: str
    namespace: str
    storage_namespace: str | None = field(default=None, compare=False)
    """Where a HelmRelease keeps the records. An object's marks do not name it, so equality ignores it."""

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def records_namespace(self) -> str:
        return self.storage_namespace or self.namespace

    @property
    def labels(self) -> dict[str, str]:
        return {MANAGED_BY: "Helm"}

    @property
    def annotations(self) -> dict[str, str]:
        return {RELEASE_NAME: self.name, RELEASE_NAMESPACE: self.namespace}

    def owns(self, live: Json) -> bool:
        return labels_of(live).get(MANAGED_BY) == "Helm" and release_named_by(live) == self

    def record_name(self, revision: int | str) -> str:
        return f"sh.helm.release.v1.{self.name}.v{revision}"


class History(NamedTuple):
    """A release's records, oldest first. Helm passes over those that it cannot decode."""

    readable: list[ReleaseRecord]
    damaged: list[ReleaseRecord]

    @property
    def latest(self) -> ReleaseRecord | None:
        return self.readable[-1] if self.readable else None

    @property
    def next_revision(self) -> int:
        return self.latest.revision + 1 if self.latest else 1

    @property
    def is_upgrade(self) -> bool:
        """Whether `helm upgrade --install` upgrades."""
        return self.latest is not None and self.latest.status != "uninstalled"

    @property
    def base(self) -> ReleaseRecord | None:
        """The revision whose manifest an upgrade compares with."""
        if self.latest is None or not self.is_upgrade:
            return None
        deployed = [record for record in self.readable if record.status == "deployed"]
        if deployed:
            return deployed[-1]
        return self.latest if self.latest.status in ("failed", "superseded") else None


def release_of(options: ApplyOptions, state: ClusterState) -> Release:
    namespace = options.namespace or state.default_namespace
    return Release(options.release or UNNAMED_RELEASE, namespace, options.storage_namespace)


def release_named_by(live: Json | None) -> Release | None:
    annotations = annotations_of(live)
    name = dig_text(annotations, RELEASE_NAME)
    return Release(name, dig_text(annotations, RELEASE_NAMESPACE)) if name else None


def history_of(release: Release, state: ClusterState) -> History:
    records = [
        record
        for record in state.releases
        if not record.tiller
        and record.name == release.name
        and record.stored_in.namespace == release.records_namespace
    ]
    # Helm reads one store, and Secrets unless told otherwise.
    records = [record for record in records if record.stored_in.group_kind == SECRET] or records
    records.sort(key=lambda record: record.revision)
    if unread := next((record for record in records if record.damage == PAST_THE_LIMIT), None):
        raise CannotRunError(
            f"{unread.stored_in}, a record of release {release}, is not read: {unread.damage}"
        )
    return History([r for r in records if not r.damage], [r for r in records if r.damage])


def listed_in(body: Json, annotation: str) -> list[str]:
    """The words of a hook's comma-separated annotation, as Helm reads them."""
    annotations = annotations_of(body)
    if annotation not in annotations:
        return []
    return [word.strip().lower() for word in dig_text(annotations, annotation).split(",")]


def is_in_crds_folder(template: str | None) -> bool:
    folders = (template or "").split("/")[:-1]
    return "crds" in folders and "templates" not in folders
