"""Replays the previous revision on what an apply leaves."""

from collections.abc import Iterable
from dataclasses import replace

from kube_rehearse.engine.replaying import replay
from kube_rehearse.engine.stacking import settled
from kube_rehearse.model.appliers import KUBECTL, SERVER_SIDE
from kube_rehearse.model.helm import history_of, release_of
from kube_rehearse.model.objects import CONFIG_MAP, SECRET, ObjectId, id_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig_map, dig_text, with_value, without
from kube_rehearse.model.workloads import ROLLING_KINDS
from kube_rehearse.server.merge import last_applied
from kube_rehearse.server.merge.errors import MergeError


def refused_in_rollback(rehearsal: Rehearsal) -> list[Step]:
    """The refused writes of going back to the base, the Helm release or the last-applied manifests."""
    changed = {step.id: step for step in rehearsal.steps if _may_be_one_way(step)}
    previous = _previous_revision(rehearsal, changed) if changed else {}
    manifests = [
        Manifest(
            with_value(body, ("metadata", "namespace"), key.namespace) if key.namespace else body, now.origin
        )
        for key, body in previous.items()
        if (now := changed[key].manifest)
    ]
    if not manifests:
        return []
    state = settled(rehearsal)
    # Helm would delete whatever its record holds beyond the objects that are replayed.
    state.releases = [
        replace(record, objects=tuple(_definitions(record.objects, changed).values()), hooks=())
        for record in state.releases
    ]
    return [
        step for step in replay(Input(manifests), _plain(rehearsal.options), state).steps if step.refusals
    ]


def _plain(options: ApplyOptions) -> ApplyOptions:
    """Options that write an object as the applier does, and neither prune nor stop at the first refusal."""
    profile = options.profile
    if not profile.prunes_by_marks:
        return options.only_writing()._replace(force=False)
    if profile.server_side:
        return ApplyOptions(SERVER_SIDE.name, field_manager=profile.field_manager, force_conflicts=True)
    return ApplyOptions(KUBECTL.name)


def _may_be_one_way(step: Step) -> bool:
    """Everyday changes are passed over, as the server takes them in either direction."""
    if step.action is not Action.UPDATE or step.hook or step.recreated_after:
        return False
    if step.id.group_kind in (CONFIG_MAP, SECRET):
        return bool(step.after and step.after.get("immutable"))
    if step.id.group_kind in ROLLING_KINDS:
        old, new = (
            without(dig_map(body, "spec"), "template", "replicas") for body in (step.before, step.after)
        )
        return old != new
    return without(step.before or {}, "metadata") != without(step.after or {}, "metadata")


def _previous_revision(rehearsal: Rehearsal, changed: dict[ObjectId, Step]) -> dict[ObjectId, Json]:
    if rehearsal.options.profile.keeps_release:
        record = history_of(release_of(rehearsal.options, rehearsal.before), rehearsal.before).base
        return _definitions(record.objects if record else (), changed)
    if rehearsal.previous is not None:
        return _definitions((manifest.body for manifest in rehearsal.previous.input.manifests), changed)
    return {key: body for key in changed if (body := _last_applied(key, rehearsal.before.get(key)))}


def _definitions(bodies: Iterable[Json], wanted: dict[ObjectId, Step]) -> dict[ObjectId, Json]:
    """A manifest may leave its namespace out."""
    stated = {id_of(body): body for body in bodies}
    found = ((key, stated.get(key) or stated.get(key._replace(namespace=None))) for key in wanted)
    return {key: body for key, body in found if body}


def _last_applied(object_id: ObjectId, live: Json | None) -> Json | None:
    try:
        body = last_applied.read(live or {})
    except MergeError:
        return None
    # Anyone can write the annotation, and a copied object holds that of its original.
    is_its_own = (
        body
        and dig_text(body, "apiVersion")
        and id_of(body)._replace(namespace=object_id.namespace) == object_id
    )
    return body if is_its_own else None
