"""What Helm checks before it sends anything: kinds, the stored manifest and ownership."""

from dataclasses import dataclass, field
from typing import Any

from kube_rehearse.appliers.common.replay import Write
from kube_rehearse.appliers.helm.run import RECORDS_NOT_KNOWN, Run
from kube_rehearse.model.helm import release_named_by
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig, dig_map, dig_text, with_value, without
from kube_rehearse.server.context import Outcome


@dataclass(slots=True)
class Checked:
    writes: list[Write]
    unmapped: set[ObjectId]
    """Manifests that cannot be sent, by their ids without a namespace, which only mapping settles."""
    stored: dict[ObjectId, Json] = field(default_factory=dict)
    """The base revision's manifest."""
    adopted: dict[ObjectId, Json] = field(default_factory=dict)
    """The manifests of objects that exist and are not in `stored`."""


def check(run: Run, templates: list[Manifest]) -> Checked:
    mapped = [_map(run, manifest) for manifest in templates]
    unmapped = [step for step in mapped if isinstance(step, Step)]
    run.replay.steps += unmapped
    for step in unmapped:
        run.stop_if_refused(step)
    writes = [write for write in mapped if isinstance(write, Write)]
    checked = Checked(writes, {step.id._replace(namespace=None) for step in unmapped})
    _read_stored_manifest(run, checked)
    for write in checked.writes:
        request = write.request
        stored_as = dig(checked.stored.get(request.id), "apiVersion")
        if stored_as != request.resource.api_version:
            _check_ownership(run, write, checked)
    return checked


def _map(run: Run, manifest: Manifest) -> Write | Step:
    body = run.body_of(manifest)
    refusals = tuple(_unreadable_metadata(body))
    mapped = run.map(manifest, None if refusals else _with_release_metadata(run, body))
    if isinstance(mapped, Step):
        return mapped
    if not mapped.request.id.name and not refusals:
        refusals += (Refusal(Reason.REQUIRED, ("metadata", "name"), "is required: Helm reads by name first"),)
    if refusals:
        return Step(mapped.request.id, body["apiVersion"], Action.REJECT, manifest, refusals=refusals)
    return mapped


def _unreadable_metadata(body: Json) -> list[Refusal]:
    refusals = [
        Refusal(Reason.WRONG_TYPE, ("metadata", key), "must be a string", new=value, wants_text=True)
        for key in ("name", "namespace")
        if not isinstance(value := dig(body, "metadata", key), str | None)
    ]
    for section in ("labels", "annotations"):
        values = dig(body, "metadata", section)
        if not isinstance(values, dict | None):
            refusals.append(Refusal(Reason.WRONG_TYPE, ("metadata", section), "must be a map", new=values))
            continue
        for key, value in (values or {}).items():
            if not isinstance(value, str | None):
                path = ("metadata", section, key)
                refusals.append(
                    Refusal(Reason.WRONG_TYPE, path, "must be a string", new=value, wants_text=True)
                )
    return refusals


def _with_release_metadata(run: Run, body: Json) -> Json:
    def merged(section: str, added: dict[str, str]) -> dict[str, Any]:
        own = dig_map(body, "metadata", section)
        return {key: "" if value is None else value for key, value in own.items()} | added

    labels, annotations = merged("labels", run.release.labels), merged("annotations", run.release.annotations)
    return {**body, "metadata": {**dig_map(body, "metadata"), "labels": labels, "annotations": annotations}}


def _read_stored_manifest(run: Run, checked: Checked) -> None:
    base = run.history.base
    writes = {write.request.id: write for write in checked.writes}
    for body in base.objects if base else ():
        stated, api_version = id_of(body), dig_text(body, "apiVersion")
        in_namespace = stated._replace(namespace=stated.namespace or run.release.namespace)
        cluster_wide = stated._replace(namespace=None)
        resource, refusal = run.server.catalog.map(api_version, stated.kind)
        if resource is None and refusal is not None:
            write = writes.get(in_namespace) or writes.get(cluster_wide)
            object_id = write.request.id if write else stated
            _block(run, object_id, api_version, write, refusal)
            if write is None:
                continue
        else:
            object_id = in_namespace if resource and resource.namespaced else cluster_wide
        checked.stored.setdefault(object_id, _placed(body, object_id))


def _placed(body: Json, object_id: ObjectId) -> Json:
    if object_id.namespace:
        return with_value(body, ("metadata", "namespace"), object_id.namespace)
    return {**body, "metadata": without(dig_map(body, "metadata"), "namespace")}


def _block(run: Run, object_id: ObjectId, api_version: str, write: Write | None, cause: Refusal) -> None:
    """The stored manifest holds a kind that the server no longer serves."""
    message = f"is stored in the release as {api_version}, which the server does not serve"
    refusal = Refusal(
        Reason.RELEASE_BLOCKED, (), message, api_version, None, cause.force, cause.caveat, hint=cause.hint
    )
    because = "it cannot read the release's stored manifest"
    if write is not None:
        run.object_to(write.manifest, refusal, because)
        return
    certain = refusal.force is Force.CERTAIN
    action = Action.REJECT if certain else Action.UNKNOWN
    run.replay.steps.append(Step(object_id, api_version, action, refusals=(refusal,), why=refusal.caveat))
    if certain:
        run.stop(because)


def _check_ownership(run: Run, write: Write, checked: Checked) -> None:
    request = write.request
    if run.major == 4 and dig_text(request.manifest, "metadata", "generateName"):
        refusal = Refusal(
            Reason.INVALID, ("metadata", "generateName"), "may not be set with a name in Helm 4"
        )
        run.object_to(write.manifest, refusal, f"{request.id} is refused")
    live = run.server.get(request.resource, request.id)
    if isinstance(live, Outcome):
        for refusal in live.refusals:
            run.object_to(write.manifest, refusal, f"it cannot read {request.id}")
        live = live.before
    if live is None:
        return
    checked.adopted.setdefault(request.id, request.manifest)
    if not (run.options.take_ownership or run.server.accepts_all or run.release.owns(live)):
        owner = release_named_by(live)
        party = str(owner) if owner and owner != run.release else ""
        refusal = Refusal(
            Reason.NOT_OWNED, (), f"exists, and release {run.release} may not adopt it", party=party
        )
        if not run.records_known:
            refusal = refusal.only_if(
                f"{RECORDS_NOT_KNOWN}, and Helm does not check an object that they hold"
            )
        run.object_to(write.manifest, refusal, f"it may not adopt {request.id}")
