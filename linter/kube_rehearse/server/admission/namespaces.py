"""The server creates nothing in a Namespace that is missing or on its way out."""

from collections.abc import Sequence
from functools import cached_property

from kube_rehearse.model.objects import NAMESPACE, ObjectId, id_of
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, Unknown, dig
from kube_rehearse.server.catalog import FIRST_INSTALL
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.stock import STOCK_NAMESPACES

TERMINATING = "is being deleted"
COMES_LATER = "comes later in the apply"
_PATH = ("metadata", "namespace")
_NOT_CHECKED = "whether their Namespace exists"


class Namespaces:
    def __init__(self, initial: ClusterState, upcoming: Sequence[Json]) -> None:
        self._initial = initial
        self._active: set[str] = set()
        self._unseen: set[str] = set()
        self._upcoming = {id_of(body).name for body in upcoming if body["kind"] == "Namespace"}

    def forget(self, name: str) -> None:
        self._active.discard(name)
        self._unseen.discard(name)

    def refuse_create(self, context: Context) -> Refusal | None:
        name, state = context.id.namespace, context.state
        if name is None or isinstance(name, Unknown) or name in self._active:
            return None
        if name in self._unseen:
            context.unchecked(_NOT_CHECKED, context.id)
            return None
        namespace_id = ObjectId(*NAMESPACE, None, name)
        if (namespace := state.get(namespace_id)) is not None:
            if (
                dig(namespace, "metadata", "deletionTimestamp")
                or dig(namespace, "status", "phase") == "Terminating"
            ):
                refusal = Refusal(
                    Reason.NAMESPACE_MISSING,
                    _PATH,
                    TERMINATING,
                    culprit=namespace_id,
                    cause=Cause.TERMINATING,
                )
                return refusal if state.lacks(context.id) else refusal.only_if("the object may exist already")
            self._active.add(name)
            return None
        if name in STOCK_NAMESPACES or name in self._occupied:
            return None
        message = (
            COMES_LATER if name in self._upcoming else "is defined neither in the cluster nor in the input"
        )
        cause = Cause.COMES_LATER if name in self._upcoming else None
        refusal = Refusal(Reason.NAMESPACE_MISSING, _PATH, message, culprit=namespace_id, cause=cause)
        if state.lacks(namespace_id):
            return refusal
        if name in self._upcoming:
            return refusal.only_if(FIRST_INSTALL)
        self._unseen.add(name)
        context.unchecked(_NOT_CHECKED, context.id)
        return None

    @cached_property
    def _occupied(self) -> set[str | None]:
        """A Namespace that holds something exists, even if a partial state leaves it out."""
        return {object_id.namespace for objects in self._initial.kinds.values() for object_id in objects}
