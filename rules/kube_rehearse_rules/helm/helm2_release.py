"""A release still, or half, in Helm 2's storage."""

import shlex
from collections.abc import Iterator

from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.helm import HOOK, MANAGED_BY, History, Release, history_of, listed_in, release_of
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse.model.values import Json, dig, dig_maps
from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from kube_rehearse_schemas.openapi import NEWEST

EXPLANATION = """
    Helm 3 and 4 do not read the records that Helm 2's Tiller kept. They take such a release for a first
    install, and refuse to adopt its objects. `kubectl rehearse helm2-convert` writes the records that they
    need. While records are in both stores, a Tiller that still runs can undo an upgrade.

    The finding lists what the first upgrade will meet: objects that it may not adopt, `heritage: Tiller`
    in a field that cannot change (`.Release.Service` now renders as `Helm`), removed APIs in the stored
    manifest, and `crd-install` hooks, which Helm now drops.
"""


@rule("helm2-release", Severity.WARNING, "A release still, or half, in Helm 2 storage.", EXPLANATION)
def helm2_release(rehearsal: Rehearsal) -> Iterator[Problem]:
    if not rehearsal.options.profile.keeps_release:
        return
    release = release_of(rehearsal.options, rehearsal.before)
    named = [record for record in rehearsal.before.releases if record.tiller and record.name == release.name]
    for record in named:
        if record.damage:
            yield Problem(
                f"Helm 2's revision {record.revision} of {record.name} cannot be decoded: {record.damage}",
                "restore it from a backup, or delete it and convert the release without that revision",
                object=record.stored_in,
            )
    unowned = list(rehearsal.refused(Reason.NOT_OWNED))
    # Helm 2's names are cluster-wide, so one in another namespace matters only if its objects are in the way.
    records = [r for r in named if not r.damage and (r.namespace == release.namespace or unowned)]
    if not records:
        return
    latest = max(records, key=lambda record: record.revision)
    history = history_of(release, rehearsal.before)
    if latest.status == "uninstalled" and not unowned:
        return
    message, remedy, commands = _progress(release, latest, history)
    obstacles: dict[str, list[object]] = {
        "may not adopt": [step.id for step, _ in unowned],
        **_obstacles(rehearsal, records, converted=history.latest is not None),
    }
    fails = history.latest is None and any(refusal.force is Force.CERTAIN for _, refusal in unowned)
    details = tuple((label, some(items)) for label, items in obstacles.items() if items)
    yield Problem(message, remedy, (), Severity.ERROR if fails else None, details, commands, latest.stored_in)


def _progress(release: Release, tiller: ReleaseRecord, history: History) -> tuple[str, str, tuple[str, ...]]:
    if history.latest is None:
        where = "" if tiller.namespace == release.namespace else f" (it runs in namespace {tiller.namespace})"
        return (
            f"release {release.name}{where} is only in Helm 2's storage, so this would be a first install",
            "convert its records; no workload is touched, and Helm 2's records stay until you delete them",
            (shlex.join(["kubectl", "rehearse", "helm2-convert", release.name, "--out", "records.json"]),),
        )
    if history.latest.revision < tiller.revision:
        return (
            f"release {release} is half converted: Helm 2 has revision {tiller.revision}, "
            f"and Helm 3 only revision {history.latest.revision}",
            "if Helm 2's is the one that runs, delete Helm 3's records, which loses what only they hold, "
            "and convert again; otherwise delete Helm 2's",
            (),
        )
    store, selector = tiller.stored_in, f"OWNER=TILLER,NAME={tiller.name}"
    return (
        f"release {release} is in both Helm 2's and Helm 3's storage",
        "once Helm 3 has upgraded it, delete Helm 2's records; there is then no way back to Helm 2",
        (shlex.join(["kubectl", "delete", store.kind.lower(), "-n", store.namespace or "", "-l", selector]),),
    )


def _obstacles(
    rehearsal: Rehearsal, records: list[ReleaseRecord], converted: bool
) -> dict[str, list[object]]:
    version = rehearsal.before.version or NEWEST
    stored = max(records, key=lambda record: (record.status == "deployed", record.revision))
    kinds = ((body, BUILTIN_KINDS.get((body["apiVersion"], body["kind"]))) for body in stored.objects)
    removed = [body for body, kind in kinds if kind and kind.removed and kind.removed <= version]
    written = [(step, step.manifest.body) for step in rehearsal.steps if step.manifest]
    hooks = [*stored.hooks, *(body for _, body in written)]
    return {
        "heritage": [
            f"{step.id} must keep heritage: Tiller"
            for step, body in written
            if _fixes_heritage(step.before) and not _fixes_heritage(body)
        ],
        "removed API": [] if converted else [f"{id_of(b)} ({b['apiVersion']})" for b in removed],
        "dropped hook": list(
            dict.fromkeys(
                f"{id_of(body)} (crd-install)" for body in hooks if "crd-install" in listed_in(body, HOOK)
            )
        ),
    }


def _fixes_heritage(workload: Json | None) -> bool:
    claims = dig_maps(workload, "spec", "volumeClaimTemplates")
    fixed = [
        dig(workload, "spec", "selector", "matchLabels"),
        *(dig(c, "metadata", "labels") for c in claims),
    ]
    return any(dig(labels, key) == "Tiller" for labels in fixed for key in ("heritage", MANAGED_BY))
