"""Reads from a live cluster just what rehearsing all of its applications would read."""

from contextlib import ExitStack

from kube_rehearse.engine.followed_clusters import followed_clusters, is_within, name_of
from kube_rehearse.engine.job import Job
from kube_rehearse.following.graph import Node
from kube_rehearse.following.rendering import Rendered, render_each
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import ClusterState


def read_for_cluster(job: Job) -> tuple[ClusterState, list[str]]:
    """The state, and each application that did not render whole, with the cause."""
    failures: list[str] = []
    with ExitStack() as cleanup:
        runs = list(followed_clusters(job, cleanup, {}, failures))
        if failures or len(runs) > 1:
            raise CannotRunError(
                "\n".join(failures) or "a snapshot is of one cluster: choose it with --target"
            )
        run = runs[0]
        graph, states, wanted = run.followed.new, run.states, next(iter(job.selected), run.cluster.name)
        chosen = [
            node
            for key, node in graph.nodes.items()
            if node.deploys and is_within(name_of(run.cluster.name, key), wanted)
        ]
        if not chosen:
            raise CannotRunError(f"{wanted} has no application that deploys anything")
        states.choose_destination(chosen)
        needed = dict.fromkeys(above for node in chosen for above in node.lineage() if above.deploys)
        nodes = [node for node in needed if states.shows(node.destination)]
        if not nodes:
            raise CannotRunError(f"{wanted} deploys to several clusters: choose an application with --target")
        renders = render_each([node.application for node in nodes], states.for_rendering(nodes))
        rendered = dict(zip(nodes, renders, strict=True))
        states.read_for({node: _with_its_sources(node, its) for node, its in rendered.items()}, graph)
        causes = (f"{node.key.id}: {cause}" for node, its in rendered.items() if (cause := _fault_of(its)))
        return states[states.own_destination], list(causes)


def _with_its_sources(node: Node, rendered: Rendered) -> Input:
    """A ConfigMap of values or variables may be in the cluster alone."""
    sources = (one for found in node.application.surroundings.answers.values() for one in found)
    return Input([*(rendered.manifests if isinstance(rendered, Input) else ()), *sources])


def _fault_of(rendered: Rendered) -> str:
    if not isinstance(rendered, Input):
        return str(rendered)
    return str(rendered.first_error or next((one.cause for one in rendered.omissions), ""))
