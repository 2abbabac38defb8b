"""Every revision of one release, converted or not at all."""

import shlex
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from kube_rehearse.cluster.releases import decode_tiller_record, find_releases
from kube_rehearse.helm2.apis import update_apis
from kube_rehearse.helm2.mapping import secret_for, to_helm3
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.display import some
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.helm import LARGEST_STORED_RECORD, Release, history_of
from kube_rehearse.model.objects import KubeVersion, ObjectId, id_of, labels_of
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import Json


class Revision(NamedTuple):
    source: ObjectId
    number: int
    status: str
    secret: Json
    notes: list[str]
    """What was changed in its stored manifest."""


class Conversion(NamedTuple):
    release: Release
    revisions: list[Revision]

    def records(self) -> list[ReleaseRecord]:
        """The new Secrets, as a later run would read them."""
        state = ClusterState(Basis.SNAPSHOT)
        for revision in self.revisions:
            state.put(id_of(revision.secret), revision.secret)
        return find_releases(state)

    def clean_up_commands(self) -> list[str]:
        names: dict[tuple[str, str], list[str]] = {}
        for source, *_ in self.revisions:
            names.setdefault((source.kind.lower(), source.namespace or ""), []).append(source.name)
        return [
            shlex.join(["kubectl", "delete", kind, f"--namespace={namespace}", "--", *listed])
            for (kind, namespace), listed in names.items()
        ]


def tiller_records(bodies: Iterable[Json], name: str, tiller_namespace: str | None) -> list[Json]:
    found = [
        body
        for body in bodies
        if (labels_of(body).get("OWNER"), labels_of(body).get("NAME")) == ("TILLER", name)
        and tiller_namespace in (None, id_of(body).namespace)
    ]
    namespaces = sorted({id_of(body).namespace or "" for body in found})
    if len(namespaces) > 1:
        raise CannotRunError(
            f"the Tillers of {some(namespaces)} each have a release {name}: give --tiller-namespace"
        )
    return found


def convert(records: list[Json], version: KubeVersion) -> Conversion:
    revisions = sorted((_convert(body, version) for body in records), key=lambda revision: revision.number)
    secrets = [id_of(revision.secret) for revision in revisions]
    namespaces = sorted({secret.namespace or "" for secret in secrets})
    if len(namespaces) > 1:
        raise CannotRunError(
            f"the revisions are in different namespaces ({some(namespaces)}), and Helm 3 needs one"
        )
    for earlier, later in pairwise(revisions):
        if earlier.number == later.number:
            raise CannotRunError(f"{earlier.source} and {later.source} both hold revision {later.number}")
    return Conversion(Release(labels_of(revisions[0].secret)["name"], namespaces[0]), revisions)


def refuse_existing(conversion: Conversion, state: ClusterState) -> None:
    history = history_of(conversion.release, state)
    numbers = {revision.number for revision in conversion.revisions}
    for record in (*history.readable, *history.damaged):
        if record.revision in numbers:
            raise CannotRunError(
                f"revision {record.revision} of release {conversion.release} already exists for Helm 3, "
                f"as {record.stored_in}; nothing was converted"
            )


def _convert(body: Json, version: KubeVersion) -> Revision:
    try:
        record = to_helm3(decode_tiller_record(body))
        record["manifest"], notes = update_apis(record["manifest"], version)
        for hook in record["hooks"]:
            hook["manifest"], hook_notes = update_apis(hook["manifest"], version)
            notes += hook_notes
        record["hooks"] = [hook for hook in record["hooks"] if parse_documents(hook["manifest"], "a hook")]
        secret = secret_for(record)
    except ValueError as error:
        raise CannotRunError(
            f"{id_of(body)} cannot be decoded: {error}. Nothing was converted; restore or delete it"
        ) from None
    if len(secret["data"]["release"]) * 3 // 4 > LARGEST_STORED_RECORD:
        raise CannotRunError(f"{id_of(body)} is too large for a Helm 3 record; nothing was converted")
    return Revision(id_of(body), record["version"], record["info"]["status"], secret, notes)
