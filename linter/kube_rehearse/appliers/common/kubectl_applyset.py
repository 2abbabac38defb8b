"""`kubectl apply --prune --applyset`: prunes by the set's label, within what its parent object lists."""

from collections.abc import Collection, Iterable

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.common.server_side import apply_server_side
from kube_rehearse.manifests.gitops.metadata import with_metadata
from kube_rehearse.model import applyset
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import GroupKind, ObjectId, Resource, annotations_of, id_of, labels_of
from kube_rehearse.model.state import Basis, Scope
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, Unknown, dig_text
from kube_rehearse.server.context import Outcome, Request

_MANAGER = "kubectl-applyset"
_STAGE = "--applyset"
_NOT_LISTED = "what --applyset prunes, as the state does not list every object of these kinds"
_PARENT_UNSEEN = "what --applyset prunes, as the state does not show what its parent object lists"


class ApplySet:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._parent_id = applyset.parent_of(replay.options)
        self._id = applyset.applyset_id(self._parent_id)
        self._parent = replay.server.state.get(self._parent_id)
        self._kinds = applyset.listed_kinds(self._parent)
        self._members: set[ObjectId] = set()
        self._check_parent()

    def labelled(self, body: Json) -> Json:
        if applyset.MEMBER_LABEL in labels_of(body) and not self._replay.server.accepts_all:
            raise CannotRunError(
                f"kubectl would refuse {id_of(body)}: it has the label {applyset.MEMBER_LABEL}"
            )
        return with_metadata(body, "labels", {applyset.MEMBER_LABEL: self._id})

    def begin(self, members: Iterable[ObjectId]) -> bool:
        """The parent first lists both the old members and the new. False if it cannot be written."""
        self._members = set(members)
        outcome = self._write_parent(self._kinds)
        if outcome.action is Action.REJECT:
            self._record(outcome)
        return outcome.action is not Action.REJECT

    def prune(self) -> None:
        """Any error before it cancels the pruning, and the parent goes on listing the old members."""
        replay, state = self._replay, self._replay.server.state
        if replay.failed:
            return
        for kind in sorted(self._kinds):
            for object_id, body in list(state.of_kind(kind).items()):
                left_out = object_id not in self._members and object_id.namespace in (None, replay.namespace)
                if left_out and labels_of(body).get(applyset.MEMBER_LABEL) == self._id:
                    replay.delete(
                        object_id, body["apiVersion"], "it is in the ApplySet, and not in the input"
                    )
            if state.basis is not Basis.BASE and not state.covers(Scope(*kind, replay.namespace)):
                replay.server.note_unchecked(_NOT_LISTED, ObjectId(*kind, None, "*"))
        if not replay.failed:
            self._write_parent(())

    def _check_parent(self) -> None:
        state, annotations = self._replay.server.state, annotations_of(self._parent)
        is_unseen = (
            self._parent is None and state.basis is not Basis.BASE and not state.lacks(self._parent_id)
        )
        if is_unseen or isinstance(annotations.get(applyset.KINDS), Unknown):
            self._replay.server.note_unchecked(_PARENT_UNSEEN, self._parent_id)
            self._kinds = set()
        elif self._parent is not None and (
            dig_text(annotations, applyset.TOOLING).partition("/")[0] != "kubectl"
            or labels_of(self._parent).get(applyset.ID_LABEL) != self._id
        ):
            raise CannotRunError(
                f"kubectl would refuse --applyset: {self._parent_id} exists, and is no ApplySet of kubectl's"
            )

    def _write_parent(self, kinds: Collection[GroupKind]) -> Outcome:
        """It lists the members' kinds, and these too. kubectl takes no member from another namespace."""
        parent = self._parent_id
        every_kind = {*kinds, *(member.group_kind for member in self._members)}
        annotations = {
            applyset.TOOLING: "kubectl/v{}.{}".format(*self._replay.server.version),
            applyset.KINDS: ",".join(sorted(f"{kind}.{group}".rstrip(".") for group, kind in every_kind)),
            applyset.NAMESPACES: "",
        }
        metadata = {"name": parent.name, "namespace": parent.namespace, "annotations": annotations}
        metadata["labels"] = {applyset.ID_LABEL: self._id}
        body = {"apiVersion": "v1", "kind": parent.kind, "metadata": metadata}
        resource = Resource("", "v1", parent.kind, f"{parent.kind.lower()}s", namespaced=True)
        return apply_server_side(self._replay.server, Request(resource, parent, body, _MANAGER), force=True)

    def _record(self, outcome: Outcome) -> None:
        action, before, after, refusals, _, why = outcome
        step = Step(self._parent_id, "v1", action, None, before, after, refusals, why=why, stage=_STAGE)
        self._replay.steps.append(step)
