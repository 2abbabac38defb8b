"""Whether the claims of a new pod can be bound, and where their volumes let it run."""

from collections.abc import Iterator

from kube_rehearse.controllers.nodes import Filter, meets_any
from kube_rehearse.controllers.pods import claim_templates, in_template
from kube_rehearse.controllers.strategies import Rollout
from kube_rehearse.model.objects import CLAIM, STORAGE_CLASS, ObjectId, id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.references import references_of
from kube_rehearse.model.stalls import Obstacle, Stall
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, Unknown, dig, dig_map, dig_maps, dig_text
from kube_rehearse.server.admission.default_classes import default_class
from kube_rehearse.server.hints import closest

VOLUME = ("", "PersistentVolume")
_NO_DRIVER = "kubernetes.io/no-provisioner"


def shared_claims(key: ObjectId, workload: Json | None) -> dict[ObjectId, FieldPath]:
    """The claims that all its pods mount, as opposed to those that a StatefulSet makes for each."""
    replaced = claim_templates(key, workload or {}).keys()
    return {
        one.target: one.path
        for one in references_of(key, workload)
        if one.target.group_kind == CLAIM
        and not isinstance(one.target.name, Unknown)
        and dig_text(workload, *one.path[:-2], "name") not in replaced
    }


def claims_to_create(rollout: Rollout, state: ClusterState) -> Iterator[tuple[int, Json]]:
    """Those that a StatefulSet's controller must make, each with the index of its template."""
    first = dig(rollout.after, "spec", "ordinals", "start")
    for number in range(
        min(rollout.wanted, 1000) if dig(rollout.after, "spec", "volumeClaimTemplates") else 0
    ):
        ordinal = number + (first if isinstance(first, int) else 0)
        for index, claim in enumerate(claim_templates(rollout.id, rollout.after, ordinal).values()):
            if state.lacks(id_of(claim)):
                yield index, claim


def unbound_claims(rollout: Rollout, state: ClusterState) -> Iterator[Stall]:
    for key, path in shared_claims(rollout.id, rollout.after).items():
        claim = state.get(key)
        if state.lacks(key):
            meant = closest(key.name, (other.name for other in state.in_namespace(CLAIM, key.namespace)))
            remedy = f"did you mean {meant}?" if meant else "add the claim, or correct its name"
            yield Stall(Obstacle.SCHEDULING, f"{key} does not exist", remedy, path, key)
        elif dig(claim, "metadata", "deletionTimestamp"):
            remedy = "let the old pods stop, so that the deletion ends, and create the claim again"
            yield Stall(Obstacle.SCHEDULING, f"{key} is being deleted", remedy, path, key)
        elif claim and (stall := _never_bound(claim, state, path)):
            yield stall
    for index, claim in dict(claims_to_create(rollout, state)).items():
        path = ("spec", "volumeClaimTemplates", index, "spec", "storageClassName")
        if stall := _never_bound(claim, state, path):
            yield stall._replace(is_partial=bool(rollout.running))


def _never_bound(claim: Json, state: ClusterState, path: FieldPath) -> Stall | None:
    key, name = id_of(claim), dig(claim, "spec", "storageClassName")
    is_known = state.covers(Scope(*STORAGE_CLASS)) and state.covers(Scope(*VOLUME))
    if dig(claim, "spec", "volumeName") or isinstance(name, Unknown) or not is_known:
        return None
    name = (default_class(state, STORAGE_CLASS) or "") if name is None else name
    class_id = ObjectId(*STORAGE_CLASS, None, name)
    found = state.get(class_id)
    if found and found.get("provisioner") != _NO_DRIVER:
        return None
    if any(_is_free_for(key, name, dig_map(volume, "spec")) for volume in state.of_kind(VOLUME).values()):
        return None
    if found or not name:
        lack = f"{class_id} provisions no volumes" if found else "it gets no StorageClass"
    else:
        lack = f"{class_id} does not exist"
    why = f"{key} cannot be bound, as {lack} and no PersistentVolume is free for it"
    meant = closest(name, (other.name for other in state.of_kind(STORAGE_CLASS) if other != class_id))
    remedy = (
        f"name a class that provisions volumes{f', such as {meant}' if meant else ''}, or create a volume"
    )
    return Stall(Obstacle.SCHEDULING, why, remedy, path, class_id if name else key)


def _is_free_for(claim: ObjectId, class_name: str, volume: Json) -> bool:
    if holder := dig_map(volume, "claimRef"):
        return (holder.get("namespace"), holder.get("name")) == (claim.namespace, claim.name)
    return dig_text(volume, "storageClassName") == class_name


def volume_filters(rollout: Rollout, state: ClusterState) -> Iterator[Filter]:
    """A bound volume may be reachable from one zone or node only."""
    for key, path in shared_claims(rollout.id, rollout.after).items():
        volume = ObjectId(*VOLUME, None, dig_text(state.get(key), "spec", "volumeName"))
        if terms := dig_maps(state.get(volume), "spec", "nodeAffinity", "required", "nodeSelectorTerms"):
            yield _volume_filter(path[len(in_template(rollout.id, "spec")) :], volume, terms)


def _volume_filter(path: FieldPath, volume: ObjectId, terms: list[Json]) -> Filter:
    words = (
        f"no node can reach {volume}",
        "let the pods run where the volume is, or move the data to a new claim",
    )
    return Filter(path, lambda node: meets_any(terms, node), lambda _: words)
