"""Which applications a change deletes."""

from collections.abc import Iterator

from kube_rehearse.following.argo.application_sets import Generated, reconciled
from kube_rehearse.following.argo.clusters import Clusters, destination_of
from kube_rehearse.following.declarations import APPLICATION_SET
from kube_rehearse.following.descriptions import APPLIERS
from kube_rehearse.following.flux import kustomization
from kube_rehearse.following.flux.instance import MadeAt
from kube_rehearse.following.graph import Graph, Node
from kube_rehearse.model.appliers import ARGO_APPLICATION
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.sources import Input, Manifest, Omission
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_maps, dig_text


def pruned_applications(steps: list[Step], state: ClusterState) -> Iterator[Json]:
    """Those that an apply or a finalizer deletes, and those of each ApplicationSet that it deletes."""
    for step in steps:
        if step.action is Action.DELETE and step.before:
            if step.id.group_kind in APPLIERS:
                yield step.before
            elif step.id.group_kind == APPLICATION_SET:
                yield from dropped_by_set(step.before, None, state)


def dropped_by_set(application_set: Json, generated: Input | None, state: ClusterState) -> list[Json]:
    """The Applications that it owns and no longer makes. `generated` is None if it is deleted itself."""
    _, kind, _, name = id_of(application_set)
    owned = [
        Manifest(one, MadeAt(Location(state.label)))
        for one in state.of_kind(ARGO_APPLICATION).values()
        for owner in dig_maps(one, "metadata", "ownerReferences")
        if (dig_text(owner, "kind"), dig_text(owner, "name")) == (kind, name)
    ]
    now = Generated(generated.manifests, generated.omissions) if generated else None
    kept = {id_of(one.body).name for one in reconciled(application_set, owned, now)}
    return [one.body for one in owned if id_of(one.body).name not in kept]


def removed_from_root(root: Node, old: Graph, new: Graph) -> list[Omission]:
    """What a root held is deleted only if someone deletes it."""
    if root.parent or not root.is_complete or root.key not in old.nodes:
        return []
    return [
        Omission(
            f"{node.key.id} is gone from the repository, and no application here applied it, "
            "so whether it and its objects are deleted is not known",
            "if an application applies its folder, commit that one too, and it will be followed",
        )
        for node in old.nodes[root.key].children
        if node.key not in new.nodes
    ]


def destination_of_deleted(application: Json) -> str:
    is_argo = id_of(application).group_kind == ARGO_APPLICATION
    return destination_of(application, Clusters()) if is_argo else kustomization.destination_of(application)
