"""Objects that move between applications, and kinds that one application defines for another."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from kube_rehearse.following.graph import Key, Node
from kube_rehearse.following.ordering import Edge
from kube_rehearse.following.rendering import Rendered
from kube_rehearse.model.appliers import ARGO_APPLICATION, FLUX_KUSTOMIZATION
from kube_rehearse.model.objects import CRD, NAMESPACE, ObjectId, id_of
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import dig, dig_text

_PRUNED_FIRST = "it is deleted and created again if that one syncs first"


def order_wishes(now: Mapping[Node, Input], was: Mapping[Key, Rendered]) -> Iterator[Edge]:
    """A CRD or a Namespace goes before its users, and an object's new owner before its old one."""
    providers: dict[tuple[object, ...], Node] = {}
    held = {node: _ids_in(its) for node, its in now.items()}
    for node, loaded in now.items():
        for manifest in loaded.manifests:
            object_id = id_of(manifest.body)
            providers.setdefault((node.destination, object_id.kind, object_id.name), node)
            if object_id.group_kind == CRD:
                spec = dig(manifest.body, "spec")
                kind = dig_text(spec, "group"), dig_text(spec, "names", "kind")
                providers.setdefault((node.destination, kind), node)
    for node, ids in held.items():
        old = was.get(node.key)
        dropped = _ids_in(old) - ids if isinstance(old, Input) else set()
        wanted: set[tuple[object, ...]] = {(one.kind, one.name) for one in dropped}
        wanted |= {need for one in ids for need in ((one.group_kind,), (NAMESPACE[1], one.namespace))}
        for need in sorted(wanted, key=str):
            if provider := providers.get((node.destination, *need)):
                yield provider, node


class Apply(NamedTuple):
    application: ObjectId
    rehearsal: Rehearsal
    replay_on: Callable[[ClusterState], Rehearsal]
    """The same apply or deletion, on another state."""


def reword_moves(applies: list[Apply]) -> None:
    """An object is not shared with an application that has dropped it. But that one may prune it first."""
    by_party = {party: one for one in applies for party in _spellings(one.application)}
    for _, rehearsal, _ in applies:
        had_it_gone_first = cache(lambda party, before=rehearsal.before: by_party[party].replay_on(before))
        for step, refusal in [(its, one) for its in rehearsal.steps for one in its.refusals]:
            former = by_party.get(refusal.party) if refusal.reason is Reason.SHARED else None
            if former is None or refusal.force is Force.CERTAIN or _writes(former.rehearsal, step.id):
                continue
            others = tuple(one for one in step.refusals if one is not refusal)
            steps = had_it_gone_first(refusal.party).steps_by_object.get(step.id, ())
            moved = refusal._replace(message=f"moves here from {former.application}", caveat=_PRUNED_FIRST)
            step.refusals = (*others, moved) if any(one.action is Action.DELETE for one in steps) else others


def _spellings(application: ObjectId) -> list[str]:
    """As the marks on its objects name it."""
    _, kind, namespace, name = application
    if kind == FLUX_KUSTOMIZATION[1]:
        return [f"{namespace}/{name}"]
    return [name, f"{namespace}_{name}"] if kind == ARGO_APPLICATION[1] else []


def _writes(rehearsal: Rehearsal, object_id: ObjectId) -> bool:
    return any(step.manifest for step in rehearsal.steps_by_object.get(object_id, ()))


def _ids_in(loaded: Input) -> set[ObjectId]:
    return {id_of(manifest.body) for manifest in loaded.manifests}
