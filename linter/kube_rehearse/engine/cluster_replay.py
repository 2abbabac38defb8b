"""Replays a cluster's applications one after another, each on what the earlier ones leave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from kube_rehearse.engine.cluster_base import ClusterBase
from kube_rehearse.engine.cluster_states import ClusterStates
from kube_rehearse.engine.deletions import (
    destination_of_deleted,
    dropped_by_set,
    pruned_applications,
    removed_from_root,
)
from kube_rehearse.engine.moves import Apply, order_wishes, reword_moves
from kube_rehearse.engine.omissions import unread_objects
from kube_rehearse.engine.replaying import replay, replay_removal
from kube_rehearse.engine.rollback import refused_in_rollback
from kube_rehearse.engine.stacking import settled
from kube_rehearse.engine.states import unknown
from kube_rehearse.engine.unrendered import (
    lacking_in_base,
    not_rendered,
    old_not_rendered,
    without_old_omissions,
)
from kube_rehearse.following.declarations import APPLICATION_SET
from kube_rehearse.following.descriptions import options_of
from kube_rehearse.following.graph import Graph, Key, Node
from kube_rehearse.following.ordering import in_order
from kube_rehearse.following.rendering import Rendered, has_failed, objects_of, render_each
from kube_rehearse.following.revision import Followed
from kube_rehearse.following.trees import Tree
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.rehearsal import PreviousRevision, Rehearsal
from kube_rehearse.model.sources import Input, Omission
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json
from kube_rehearse.progress import show_progress


class Replayed(NamedTuple):
    key: Key
    destination: str
    rehearsal: Rehearsal
    is_rehearsed: bool = True
    """False if either revision could not be rendered."""
    removed_by: Key | None = None


class ClusterReplay:
    def __init__(
        self, followed: Followed, states: ClusterStates, base: Tree | None, *, track_fields: bool = False
    ) -> None:
        self._new, self._descriptions, self._states = followed.new, followed.descriptions, states
        self._old = (followed.old if states.is_base else None) or Graph()
        self._old_tree, self._track_fields = base, track_fields
        self._base = ClusterBase(self._old, followed.descriptions, states)
        self._removed: set[Key] = set()
        self._applies: list[Apply] = []

    def rehearse(self, nodes: list[Node]) -> list[Replayed]:
        """Deleted applications go last, so that an object which moves out of one is taken over first."""
        gone = [node for key, node in self._old.nodes.items() if key not in self._new.nodes]
        self._base.add([*(self._old.nodes[one.key] for one in nodes if one.key in self._old.nodes), *gone])
        now = self._render(nodes)
        self._base.add_neighbours({**dict.fromkeys(gone), **now})
        loaded = {node: its for node, its in now.items() if isinstance(its, Input)}
        self._states.read_for(loaded, self._new)
        done = []
        for node in in_order(self._new, nodes, order_wishes(loaded, self._base.renders)):
            show_progress(f"Replaying {node.key.id}")
            done.append(self._replay(node, now[node]))
        for one in done:  # It grows, as a finalizer may delete further applications.
            done += filter(None, (self._remove(body, one) for body in self._deleted_by(one, loaded)))
        self._conclude(done)
        return done

    def _render(self, nodes: list[Node]) -> dict[Node, Rendered]:
        """Only a chart renders differently for what the state holds."""
        builds = [node for node in nodes if not node.application.charts]
        found = self._descriptions.render(builds)
        by_destination = defaultdict(list)
        for node in nodes:
            if node not in found:
                by_destination[node.destination].append(node)
        for its in by_destination.values():
            state = self._states.for_rendering(its)
            found.update(zip(its, render_each([one.application for one in its], state), strict=True))
        return {node: found[node] for node in nodes}

    def _replay(self, node: Node, rendered: Rendered) -> Replayed:
        key, destination, options = node.key, node.destination, node.application.options
        state, was = self._states[destination], self._base.renders.get(key)
        if not isinstance(rendered, Input):
            loaded = not_rendered(node, rendered, was)
            return Replayed(key, destination, self._idle(node, loaded), is_rehearsed=not loaded.omissions)
        if options is None:
            loaded = Input(
                problems=rendered.problems,
                omissions=rendered.omissions + removed_from_root(node, self._old, self._new),
            )
            return Replayed(key, destination, self._idle(node, loaded))
        if node.application.is_suspended:
            return Replayed(key, destination, self._suspended(node, rendered))
        if rendered.omissions and self._old_tree and isinstance(was, Input):
            rendered = without_old_omissions(self._old.nodes[key], node, was, rendered, self._old_tree)
        omissions = list(self._unknown_before(node, was))
        # What is replayed on an unknown state is no ground for the applications after it.
        before = unknown(state) if omissions else state
        replay_on = partial(replay, rendered, options, application=node.manifest.body, follows=True)
        rehearsal = replay_on(before, track_fields=self._track_fields)
        self._applies.append(Apply(key.id, rehearsal, replay_on))
        rehearsal.omissions += (
            omissions or unread_objects(rehearsal) or lacking_in_base(key.id, was, rendered)
        )
        if not omissions:
            if self._states.is_base:
                old = self._old.nodes.get(key)
                rehearsal.previous = PreviousRevision(objects_of(was), old.manifest.body if old else None)
            rehearsal.rollback = refused_in_rollback(rehearsal)
            self._states[destination] = settled(rehearsal)
        return Replayed(key, destination, rehearsal, not rehearsal.omissions)

    def _unknown_before(self, node: Node, was: Rendered | None) -> Iterator[Omission]:
        if was is not None and has_failed(was):
            yield old_not_rendered(node.key.id, was, self._old_tree)
        elif not self._states.shows(node.destination):
            yield Omission(
                f"{node.key.id} deploys to another cluster than {self._states.outline.label}",
                "choose it with --target and give that cluster's --context or --snapshot, or give --base",
            )

    def _idle(self, node: Node, loaded: Input, steps: Iterable[Step] = ()) -> Rehearsal:
        state, options = self._states[node.destination], node.application.options or ApplyOptions()
        return Rehearsal(loaded, options, state, state, list(steps), omissions=list(loaded.omissions))

    def _suspended(self, node: Node, rendered: Input) -> Rehearsal:
        why = f"{node.key.id} is suspended"
        steps = (
            Step(id_of(one.body), one.body["apiVersion"], Action.SKIP, one, why=why)
            for one in rendered.manifests
        )
        rehearsal = self._idle(node, Input(rendered.manifests), steps)
        rehearsal.unchecked["what happens when it is resumed"] = [node.key.id]
        return rehearsal

    def _deleted_by(self, one: Replayed, loaded: dict[Node, Input]) -> Iterator[Json]:
        node, state = self._new.nodes.get(one.key), self._states[one.destination]
        if node in loaded and one.key.id.group_kind == APPLICATION_SET:
            yield from dropped_by_set(node.manifest.body, loaded[node], state)
        yield from pruned_applications(one.rehearsal.steps, state)

    def _remove(self, body: Json, by: Replayed) -> Replayed | None:
        """What the application's finalizer does. One that another parent now holds was only moved."""
        key = Key(by.destination, id_of(body))
        if key in self._removed or key in self._new.nodes:
            return None
        self._removed.add(key)
        old, was = self._old.nodes.get(key), self._base.renders.get(key)
        destination = old.destination if old else destination_of_deleted(body) or key.home
        replay_on = partial(replay_removal, options_of(body), application=body)
        rehearsal = replay_on(self._states[destination])
        self._applies.append(Apply(key.id, rehearsal, replay_on))
        if was is not None and has_failed(was):
            rehearsal.omissions.append(old_not_rendered(key.id, was, self._old_tree, is_deleted=True))
        elif not self._states.shows(destination):
            cause = f"{key.id} is deleted, and its objects are in a cluster that was not read"
            rehearsal.omissions.append(Omission(cause, "give --base to see what goes with it"))
        self._states[destination] = rehearsal.after
        return Replayed(key, destination, rehearsal, not rehearsal.omissions, by.key)

    def _conclude(self, done: list[Replayed]) -> None:
        unrendered = {one.destination for one in done if not one.is_rehearsed}
        for one in done:
            if one.rehearsal.before.basis is not Basis.OFFLINE or self._states.outline.basis is Basis.OFFLINE:
                one.rehearsal.cluster_after = self._states[one.destination]
            one.rehearsal.has_unrendered_neighbours = one.destination in unrendered
        reword_moves(self._applies)
