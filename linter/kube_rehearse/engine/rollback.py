"""Replays the previous revision on what an apply leaves."""

from dataclasses import replace

from kube_rehearse.engine.replaying import replay
from kube_rehearse.engine.stacking import settled
from kube_rehearse.model.appliers import KUBECTL, SERVER_SIDE
from kube_rehearse.model.helm import release_of
from kube_rehearse.model.objects import CONFIG_MAP, SECRET, id_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import dig_map, with_value, without
from kube_rehearse.model.workloads import ROLLING_KINDS
from kube_rehearse_rules.common.previous import PreviousManifests


def refused_in_rollback(rehearsal: Rehearsal) -> list[Step]:
    """The refused writes of going back to the base, the Helm release or the last-applied manifests."""
    changed = {step.id: step for step in rehearsal.altering_steps if _may_be_one_way(step)}
    previous = PreviousManifests(rehearsal)
    manifests = [
        Manifest(
            with_value(body, ("metadata", "namespace"), key.namespace) if key.namespace else body,
            step.manifest.origin,
        )
        for key, step in changed.items()
        if step.manifest and (body := previous.of(key))
    ]
    if not manifests:
        return []
    state = settled(rehearsal)
    # Helm would delete whatever its record holds beyond the objects that are replayed.
    replayed = {spelling for key in changed for spelling in (key, key._replace(namespace=None))}
    own = release_of(rehearsal.options, state).name
    state.releases = [
        replace(record, objects=tuple(one for one in record.objects if id_of(one) in replayed), hooks=())
        for record in state.releases
        if record.name == own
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
