"""Most writes of a large apply hang on no other write, so a second core can rehearse them ahead of time."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, cast

from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.values import Json
from kube_rehearse.second_core import worked_ahead
from kube_rehearse.server.admission.chain import Admitted
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Context, KindModel, Outcome, Request

MANY_REQUESTS = 1000

Send = Callable[[ApiServer, Request], Outcome]
"""One write of one object. It may act on nothing but the server that it is given."""

_Foreseen = tuple[str, bool, Json | None, bool, tuple[Any, ...]]
"""The operation that admission must let through; whether the object is stored; the live object, if it was a
base's and had to be decoded; whether `after` is the live object; and the outcome, without that object."""


@contextmanager
def sender(
    server: ApiServer, requests: Sequence[Request], send: Send
) -> Iterator[Callable[[Request], Outcome]]:
    """`send`, with the same outcomes and sooner. Meanwhile, only these requests' objects may be written."""
    # A trusting server postpones its work, which leaves nothing to share out.
    pays = len(requests) >= MANY_REQUESTS and not server.trusting
    indexes = {id(request): index for index, request in enumerate(requests)}
    scout = cache(lambda: _Scout(server, requests))
    with worked_ahead(lambda request: scout().foresee(request, send), requests, pays=pays) as foreseen_at:

        def take_or_send(request: Request) -> Outcome:
            foreseen = foreseen_at(indexes[id(request)])
            return _finish(server, request, send, foreseen) if foreseen else send(server, request)

        yield take_or_send if pays else partial(send, server)


def _finish(server: ApiServer, request: Request, send: Send, foreseen: _Foreseen) -> Outcome:
    operation, is_stored, decoded, keeps_live, (action, after, refusals, restarts, why) = foreseen
    if decoded is not None:
        server.state.put(request.id, decoded)
    if operation and not server.lets_through(operation, request):
        request.vetted = None if refusals else after
        outcome = send(server, request)
        request.vetted = None
        return outcome
    live = server.state.get(request.id)
    outcome = Outcome(action, live, live if keeps_live else after, refusals, restarts, why)
    if is_stored:
        server.commit(request.id, outcome)
    return outcome


class _UnforeseeableError(Exception):
    pass


class _Scout(ApiServer):
    """Takes the server over, in the forked copy. It stores nothing, and leaves admission to the original."""

    def __init__(self, server: ApiServer, requests: Sequence[Request]) -> None:
        vars(self).update(vars(server))
        self._writes = Counter(request.id for request in requests)
        self._current_id: ObjectId | None = None
        self._operation, self._is_stored = "", False
        for kind in {object_id[:2] for object_id in self._writes}:
            changing = _Changing(self.state.of_kind(kind), self._is_as_at_the_start)
            self.state.kinds[kind] = cast(dict[ObjectId, Json], changing)

    def foresee(self, request: Request, send: Send) -> _Foreseen | None:
        """None for a custom resource too, as it needs its CRD as it then is, and perhaps a conversion."""
        if not (request.resource.namespaced and request.resource.is_builtin):
            return None
        self._current_id, self._operation, self._is_stored = request.id, "", False
        try:
            found = self.state.get(request.id)
            action, before, after, *rest = send(self, request)
        except _UnforeseeableError:
            return None
        if before is not (live := self.state.get(request.id)):
            return None
        outcome = (action, None if after is live else after, *rest)
        return self._operation, self._is_stored, None if live is found else live, after is live, outcome

    def note_unchecked(self, what: str, object_id: ObjectId) -> None:
        raise _UnforeseeableError

    def commit(self, object_id: ObjectId, outcome: Outcome) -> None:
        self._is_stored = True

    def _is_as_at_the_start(self, object_id: ObjectId) -> bool:
        return self._writes[object_id] == (1 if object_id == self._current_id else 0)

    def _may_intercept_update(self, request: Request) -> bool:
        self._operation = "UPDATE"
        return False

    def _admit(
        self, request: Request, new: Json, old: Json | None, context: Context, model: KindModel
    ) -> Admitted:
        self._operation = "CREATE" if old is None else "UPDATE"
        return new, [], ""


class _Changing(Mapping[ObjectId, Json]):
    """The objects of a kind that the apply writes. Only those that no other request writes can be read."""

    def __init__(self, objects: dict[ObjectId, Json], may_read: Callable[[ObjectId], bool]) -> None:
        self._objects, self._may_read = objects, may_read

    def get(self, object_id: ObjectId, default: Any = None) -> Any:
        if not self._may_read(object_id):
            raise _UnforeseeableError
        return self._objects.get(object_id, default)

    def __setitem__(self, object_id: ObjectId, body: Json) -> None:
        self._objects[object_id] = body

    def __getitem__(self, object_id: ObjectId) -> Json:
        raise _UnforeseeableError

    def __iter__(self) -> Iterator[ObjectId]:
        raise _UnforeseeableError

    def __len__(self) -> int:
        raise _UnforeseeableError
