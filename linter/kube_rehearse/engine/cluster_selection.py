"""Which applications of a followed cluster are replayed, and which of them are reported."""

from typing import NamedTuple

from kube_rehearse.config.document import did_you_mean
from kube_rehearse.engine.followed_clusters import FollowedCluster, is_within, name_of
from kube_rehearse.following.affected import affected_in
from kube_rehearse.following.graph import Key, Node
from kube_rehearse.model.errors import CannotRunError


class Selection(NamedTuple):
    asked: list[Node]
    """Of both revisions. All of them, unless `--target` names some."""
    affected: set[Key]
    replayed: list[Node]


def select(run: FollowedCluster, names: tuple[str, ...], stalled: set[Key]) -> Selection:
    new, old = run.followed.new, run.followed.old
    gone = [node for key, node in old.nodes.items() if key not in new.nodes] if old else []
    asked = _named([*new.nodes.values(), *gone], run.cluster.name, names)
    reached = affected_in(new, old, run.base.changed) if old and run.base else new.nodes.values()
    affected = stalled | {node.key for node in reached}
    # An application comes and goes by way of its parents.
    needed = {above.key for node in asked for above in node.lineage()}
    if run.target.state.only_changed is not False:
        needed &= affected | {node.parent.key for node in gone if node.parent}
    return Selection(asked, affected, [node for key, node in new.nodes.items() if key in needed])


def _named(nodes: list[Node], cluster: str, names: tuple[str, ...]) -> list[Node]:
    own = [name for name in names if is_within(name, cluster)]
    if not own or cluster in own:
        return nodes
    by_name = {name_of(cluster, node.key): node for node in nodes}
    for name in own:
        if not any(is_within(one, name) for one in by_name):
            raise CannotRunError(f"it has no application {name!r}{did_you_mean(name, by_name)}")
    return [node for one, node in by_name.items() if any(is_within(one, name) for name in own)]
