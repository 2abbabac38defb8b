"""Applications that a change leaves waiting for something that will not come."""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from kube_rehearse.following.graph import Graph, Key, Node
from kube_rehearse.following.ordering import dependencies_in
from kube_rehearse.model.display import some
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Force, Reason, Refusal

_MADE_ELSEWHERE = "something outside this repository may create it"


def stalls_in(new: Graph, old: Graph) -> dict[Node, list[Refusal]]:
    found = defaultdict(list)
    for node, refusal in (*_missing_dependencies(new, old), *_lost_values(new, old), *_new_circles(new, old)):
        found[node].append(refusal)
    return dict(found)


def _missing_dependencies(new: Graph, old: Graph) -> Iterator[tuple[Node, Refusal]]:
    if not all(node.is_complete for node in new.nodes.values() if node.contents is not None):
        return
    for key, node in new.nodes.items():
        named_before = old.nodes[key].application.depends_on if key in old.nodes else ()
        for dependency in node.application.depends_on:
            wanted = Key(key.home, dependency)
            if wanted not in new.nodes and (wanted in old.nodes or dependency not in named_before):
                message = (
                    f"{key.id} depends on {dependency}, which will not exist, so Flux never starts on it"
                )
                yield node, _stall(node, message, "correct or remove that entry of spec.dependsOn")


def _lost_values(new: Graph, old: Graph) -> Iterator[tuple[Node, Refusal]]:
    lost = [
        (node, wanted)
        for key, node in new.nodes.items()
        for wanted in node.application.surroundings.requirements
        if not wanted.group and old.defines(key.home, wanted) and not new.defines(key.home, wanted)
    ]
    # An ExternalSecret or the like of that name may make it from now on.
    names = {id_of(one.body)[2:] for node in new.nodes.values() if lost for one in node.contents or ()}
    for node, wanted in lost:
        if wanted[2:] not in names:
            message = f"{node.key.id} needs {wanted}, which this change removes, so it fails from then on"
            yield node, _stall(node, message, "keep it, or mark the reference `optional: true`")


def _new_circles(new: Graph, old: Graph) -> Iterator[tuple[Node, Refusal]]:
    if (circle := _circle_in(new)) and not _circle_in(old):
        names = some(node.key.id.name for node in circle[1:])
        message = f"{names} depend on each other in a circle, so Flux starts on none of them"
        yield (
            circle[0],
            _stall(circle[0], message, "remove one of those dependsOn")._replace(
                caveat="Flux goes on if each of them is ready already"
            ),
        )


def _circle_in(graph: Graph) -> list[Node]:
    try:
        TopologicalSorter({node: dependencies_in(graph, node) for node in graph.nodes.values()}).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _stall(node: Node, message: str, hint: str) -> Refusal:
    return Refusal(
        Reason.SYNC_REFUSED,
        (),
        message,
        force=Force.POSSIBLE,
        caveat=_MADE_ELSEWHERE,
        culprit=node.key.id,
        hint=hint,
    )
