"""Replays a cluster's applications one after another, each on what the earlier ones leave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from kube_rehearse.engine.cluster_states import ClusterStates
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
from kube_rehearse.following.argo.application_sets import Generated, reconciled
from kube_rehearse.following.argo.clusters import Clusters, destination_of
from kube_rehearse.following.declarations import APPLICATION_SET
from kube_rehearse.following.descriptions import APPLIERS, options_of
from kube_rehearse.following.flux import kustomization
from kube_rehearse.following.flux.instance import MadeAt
from kube_rehearse.following.graph import Graph, Key, Node
from kube_rehearse.following.neighbours import Change, neighbours_of
from kube_rehearse.following.ordering import in_order
from kube_rehearse.following.rendering import Rendered, has_failed, render_each
from kube_rehearse.following.revision import Followed
from kube_rehearse.following.trees import Tree
from kube_rehearse.model.appliers import ARGO_APPLICATION
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import CRD, id_of
from kube_rehearse.model.rehearsal import PreviousRevision, Rehearsal
from kube_rehearse.model.sources import Input, Manifest, Omission
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig_maps, dig_text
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
        self._base, self._track_fields = base, track_fields
        self._was: dict[Key, Rendered] = {}
        """The renders of the old revision that are in the base state."""
        self._removed: set[Key] = set()
        self._applies: list[Apply] = []

    def rehearse(self, nodes: list[Node]) -> list[Replayed]:
        """Deleted applications go last, so that an object which moves out of one is taken over first."""
        gone = [node for key, node in self._old.nodes.items() if key not in self._new.nodes]
        self._add_to_base([*(self._old.nodes[one.key] for one in nodes if one.key in self._old.nodes), *gone])
        now = self._render(nodes)
        self._add_neighbours({**dict.fromkeys(gone), **now})
        loaded = {node: its for node, its in now.items() if isinstance(its, Input)}
        self._states.read_for(loaded, self._new)
        done = []
        for node in in_order(self._new, nodes, order_wishes(loaded, self._was)):
            show_progress(f"Replaying {node.key.id}")
            done.append(self._replay(node, now[node]))
        for one in done:
            done += (
                removal
                for key, body in self._deleted_by(one, now)
                if (removal := self._remove(key, body, one.key)) is not None
            )
        self._conclude(done)
        return done

    def _add_to_base(self, nodes: list[Node]) -> None:
        nodes = [node for node in nodes if node.key not in self._was]
        rendered = dict(
            zip(nodes, self._descriptions.render([one.application for one in nodes]), strict=True)
        )
        self._was |= {node.key: its for node, its in rendered.items()}
        loaded = {node: its for node, its in rendered.items() if isinstance(its, Input)}
        # A CRD decides the scope and the defaults of objects that may be in the base already.
        if any(one.body["kind"] == CRD[1] for its in loaded.values() for one in its.manifests):
            self._states.empty_base()
            loaded = {self._old.nodes[key]: its for key, its in self._was.items() if isinstance(its, Input)}
        for node in in_order(self._old, list(loaded), order_wishes(loaded, {})) if loaded else ():
            self._states.add_to_base(node, loaded[node])

    def _add_neighbours(self, now: dict[Node, Rendered | None]) -> None:
        changes = [
            Change(node, _objects_of(self._was.get(node.key)), _objects_of(its)) for node, its in now.items()
        ]
        others = [node for key, node in self._old.nodes.items() if node.deploys and key not in self._was]
        if changes and others:
            self._add_to_base(neighbours_of(changes, others))

    def _render(self, nodes: list[Node]) -> dict[Node, Rendered]:
        """Only a chart renders differently for what the state holds."""
        builds = [node for node in nodes if not node.application.charts]
        found = dict(zip(builds, self._descriptions.render([one.application for one in builds]), strict=True))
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
        state, was = self._states[destination], self._was.get(key)
        if not isinstance(rendered, Input):
            loaded = not_rendered(node, rendered, was)
            return Replayed(key, destination, self._idle(node, loaded), is_rehearsed=not loaded.omissions)
        if options is None:
            loaded = Input(problems=rendered.problems, omissions=rendered.omissions + self._unclaimed(node))
            return Replayed(key, destination, self._idle(node, loaded))
        if node.application.is_suspended:
            return Replayed(key, destination, self._suspended(node, rendered))
        if rendered.omissions and self._base and isinstance(was, Input):
            rendered = without_old_omissions(self._old.nodes[key], node, was, rendered, self._base)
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
                rehearsal.previous = PreviousRevision(_objects_of(was), old.manifest.body if old else None)
            rehearsal.rollback = refused_in_rollback(rehearsal)
            self._states[destination] = settled(rehearsal)
        return Replayed(key, destination, rehearsal, not rehearsal.omissions)

    def _unknown_before(self, node: Node, was: Rendered | None) -> Iterator[Omission]:
        if was is not None and has_failed(was):
            yield old_not_rendered(node.key.id, was)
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

    def _unclaimed(self, node: Node) -> list[Omission]:
        """What a root held is deleted only if someone deletes it."""
        old = self._old.nodes.get(node.key) if node.parent is None and node.is_complete else None
        return (
            [removed_from_root(one) for one in old.children if one.key not in self._new.nodes] if old else []
        )

    def _deleted_by(self, one: Replayed, now: dict[Node, Rendered]) -> Iterator[tuple[Key, Json]]:
        node = self._new.nodes.get(one.key)
        if node and one.key.id.group_kind == APPLICATION_SET and isinstance(its := now.get(node), Input):
            yield from self._dropped_from_set(
                one.key, node.manifest.body, Generated(its.manifests, its.omissions)
            )
        for step in one.rehearsal.steps:
            if step.action is Action.DELETE and step.before:
                key = Key(one.destination, step.id)
                if step.id.group_kind in APPLIERS:
                    yield key, step.before
                elif step.id.group_kind == APPLICATION_SET:
                    yield from self._dropped_from_set(key, step.before, None)

    def _dropped_from_set(
        self, key: Key, body: Json, generated: Generated | None
    ) -> Iterator[tuple[Key, Json]]:
        owned = [
            Manifest(one, MadeAt(Location("")))
            for one in self._states[key.home].of_kind(ARGO_APPLICATION).values()
            for owner in dig_maps(one, "metadata", "ownerReferences")
            if (dig_text(owner, "kind"), dig_text(owner, "name")) == (key.id.kind, key.id.name)
        ]
        kept = {id_of(one.body).name for one in reconciled(body, owned, generated)}
        yield from (
            (Key(key.home, its), one.body) for one in owned if (its := id_of(one.body)).name not in kept
        )

    def _remove(self, key: Key, body: Json, by: Key) -> Replayed | None:
        """What the application's finalizer does. One that another parent now holds was only moved."""
        if key in self._removed or key in self._new.nodes:
            return None
        self._removed.add(key)
        old, was = self._old.nodes.get(key), self._was.get(key)
        destination = old.destination if old else _destination_of(body) or key.home
        replay_on = partial(replay_removal, options_of(body), application=body)
        rehearsal = replay_on(self._states[destination])
        self._applies.append(Apply(key.id, rehearsal, replay_on))
        if was is not None and has_failed(was):
            rehearsal.omissions.append(old_not_rendered(key.id, was, is_deleted=True))
        elif not self._states.shows(destination):
            cause = f"{key.id} is deleted, and its objects are in a cluster that was not read"
            rehearsal.omissions.append(Omission(cause, "give --base to see what goes with it"))
        self._states[destination] = rehearsal.after
        return Replayed(key, destination, rehearsal, not rehearsal.omissions, by)

    def _conclude(self, done: list[Replayed]) -> None:
        unrendered = {one.destination for one in done if not one.is_rehearsed}
        for one in done:
            if one.rehearsal.before.basis is not Basis.OFFLINE or self._states.outline.basis is Basis.OFFLINE:
                one.rehearsal.cluster_after = self._states[one.destination]
            one.rehearsal.has_unrendered_neighbours = one.destination in unrendered
        reword_moves(self._applies)


def removed_from_root(node: Node) -> Omission:
    return Omission(
        f"{node.key.id} is gone from the repository, and no application here applied it, "
        "so whether it and its objects are deleted is not known",
        "if an application applies its folder, commit that one too, and it will be followed",
    )


def _objects_of(rendered: Rendered | None) -> Input:
    return rendered if isinstance(rendered, Input) else Input()


def _destination_of(body: Json) -> str:
    is_argo = id_of(body).group_kind == ARGO_APPLICATION
    return destination_of(body, Clusters()) if is_argo else kustomization.destination_of(body)
