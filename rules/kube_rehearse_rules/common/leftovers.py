"""Finds what a merge leaves behind from the live object that makes the result invalid.

Each suspect is taken out in turn and the server model is asked again, so an answer is a tested one.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import Json, dig
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Request
from kube_rehearse_rules.common.managers import is_server_side

_MOST_TRIALS = 40


class Leftover(NamedTuple):
    """Fields of one mapping, or items of one list, that the manifest does not have."""

    parent: FieldPath
    """In `step.after`."""
    parts: tuple[str | int, ...]
    nulls: tuple[FieldPath, ...]
    """The fields to set to null, as paths into the manifest. Empty where a null would not clear them."""
    repair: tuple[Json, ...]
    """A JSON patch that clears them on the live object. Empty if none was found."""


class LeftoverFinder:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self._rehearsal = rehearsal

    @cached_property
    def _server(self) -> ApiServer:
        return ApiServer(self._rehearsal.after)

    def find(self, step: Step, refusal: Refusal) -> Leftover | None:
        if step.before is None or step.after is None or step.manifest is None:
            return None
        other_faults = _faults_among(step.refusals) - _faults_among((refusal,))
        for parent, parts in islice(_suspects(refusal.path, step.after, step.manifest.body), _MOST_TRIALS):
            cleared = _without(dig(step.after, *parent), parts)
            faults = self._faults(step, _replaced(step.after, parent, cleared))
            if faults is not None and faults <= other_faults:
                nulls = self._nulls(step, step.manifest.body, parent, parts)
                return Leftover(parent, parts, nulls, self._repair(step, parent, cleared))
        return None

    def _faults(self, step: Step, body: Json) -> set[Any] | None:
        resource = self._server.catalog.map(step.api_version, step.id.kind).resource
        if resource is None or step.before is None:
            return None
        request = Request(resource, step.id, body, "", validate="ignore", dry_run=True)
        return _faults_among(self._server.replace(request, step.before, body).refusals)

    def _nulls(
        self, step: Step, manifest: Json, parent: FieldPath, parts: tuple[str | int, ...]
    ) -> tuple[FieldPath, ...]:
        """A server-side null clears no mapping or list, and a plain value only by force."""
        if isinstance(parts[0], int) or is_server_side(step, self._rehearsal.options):
            return ()
        return tuple((*translate(parent, step.after, manifest), part) for part in parts)

    def _repair(self, step: Step, parent: FieldPath, cleared: Any) -> tuple[Json, ...]:
        """Removing only the leftover may leave too little or bring a default back, so siblings change too."""
        path = translate(parent, step.after, step.before)
        live = dig(step.before, *path)
        if len(path) < len(parent) or step.before is None:
            return ()
        if self._faults(step, _replaced(step.before, path, cleared)) != set():
            return ()
        if isinstance(cleared, list):
            return ({"op": "replace", "path": _pointer(path), "value": cleared},)
        removals = [{"op": "remove", "path": _pointer((*path, name))} for name in live if name not in cleared]
        changed = [name for name in cleared if name != "metadata" and cleared[name] != live.get(name)]
        return *removals, *({"op": "add", "path": _pointer((*path, n)), "value": cleared[n]} for n in changed)


def _suspects(
    path: FieldPath, merged: Json, manifest: Json
) -> Iterator[tuple[FieldPath, tuple[str | int, ...]]]:
    """What only the merged object has, nearest to the refused field first; singly, then together."""
    for depth in range(len(path), -1, -1):
        parent = path[:depth]
        value, written_at = dig(merged, *parent), translate(parent, merged, manifest)
        if len(written_at) < depth or not isinstance(value, dict | list):
            continue
        written = dig(manifest, *written_at)
        parts = value if isinstance(value, dict) else range(len(value))
        extra = [part for part in parts if not translate((part,), value, written) or _is_null(written, part)]
        extra.sort(key=lambda part: (part,) != path[depth : depth + 1])
        yield from ((parent, (part,)) for part in extra)
        if len(extra) > 1 and isinstance(value, list):
            yield parent, tuple(extra)


def _is_null(written: Any, part: str | int) -> bool:
    return isinstance(written, dict) and written.get(part) is None


def _faults_among(refusals: tuple[Refusal, ...]) -> set[Any]:
    """Without list indexes, which a removal moves."""
    return {
        (refusal.message, *(part for part in refusal.path if isinstance(part, str)))
        for refusal in refusals
        if refusal.force is not Force.TOLERATED and refusal.reason is not Reason.WEBHOOK_NOT_READY
    }


def _without(value: Any, parts: tuple[str | int, ...]) -> Any:
    if isinstance(value, dict):
        return {name: item for name, item in value.items() if name not in parts}
    return [item for index, item in enumerate(value) if index not in parts]


def _replaced(value: Any, path: FieldPath, new: Any) -> Any:
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = _replaced(value[path[0]], path[1:], new)
    return copy


def _pointer(path: FieldPath) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)
