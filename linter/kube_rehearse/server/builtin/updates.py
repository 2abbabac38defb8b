"""The parts that checks of an update are made of."""

from collections.abc import Iterator
from typing import Any

from kube_rehearse.model.changes import Change
from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig
from kube_rehearse.server.builtin import quantities
from kube_rehearse.server.builtin.review import Review, UpdateCheck

_QUANTITY_FIELDS = ("sizeLimit", "divisor")
_QUANTITY_MAPS = ("limits", "requests", "overhead", "capacity", "hard")


def immutable(*fields: str, before: KubeVersion | None = None) -> UpdateCheck:
    """Fields such as `spec.selector` that cannot change, or could not before a version."""
    paths = [tuple(field.split(".")) for field in fields]

    def check(_new: Json, _old: Json, review: Review) -> None:
        if before is None or review.version < before:
            for path in paths:
                if changed(path, review):
                    review.refuse_change(path)

    return check


def changed(path: FieldPath, review: Review) -> bool:
    """Whether the value at a path certainly differs from the old object's."""
    return differs(dig(review.old, *path), dig(review.new, *path), path)


def differs(old: Any, new: Any, path: FieldPath = ()) -> bool:
    return old != new and any(differences(old, new, path))


def differences(old: Any, new: Any, path: FieldPath = ()) -> Iterator[Change]:
    """The smallest parts that certainly differ in the server's eyes, which see 1Gi and 1024Mi as equal."""
    if old == new or _may_be_equal(old, new, path):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from differences(old_item, new_item, (*path, index))
    else:
        yield Change(path, old, new)


def _may_be_equal(old: Any, new: Any, path: FieldPath) -> bool:
    if isinstance(old, Unknown) or isinstance(new, Unknown):
        # An unknown value may be an empty one, which the server drops.
        return old is None or new is None or not Change(path, old, new).certain
    if path and (path[-1] in _QUANTITY_FIELDS or (len(path) > 1 and path[-2] in _QUANTITY_MAPS)):
        amount = quantities.parse(old)
        return amount is not None and amount == quantities.parse(new)
    return old in (None, []) and new in (None, [])
