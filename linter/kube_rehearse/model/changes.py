"""What differs between two values."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Unknown, dig_text


class Change(NamedTuple):
    """One differing field. A side that lacks the field is None."""

    path: FieldPath
    old: Any
    new: Any

    @property
    def certain(self) -> bool:
        """False when an unknown value on one side may equal the other side."""
        if self.old is None or self.new is None:
            return True
        sides = ((self.old, self.new), (self.new, self.old))
        return not any(isinstance(one, Unknown) and one.could_be(other) for one, other in sides)


def changes(old: Any, new: Any, path: FieldPath = ()) -> Iterator[Change]:
    """The smallest differing parts. Indexes are those of `new`, and of `old` for a removed item."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            if (before := old.get(key)) != (after := new.get(key)):
                yield from changes(before, after, (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_changes(old, new, path)
    elif (old is None or new is None) and isinstance(old or new, dict) and (old or new):
        yield from changes(old or {}, new or {}, path)
    else:
        yield Change(path, old, new)


def _list_changes(old: list[Any], new: list[Any], path: FieldPath) -> Iterator[Change]:
    old_names, new_names = _indexes_by_name(old), _indexes_by_name(new)
    if old_names is not None and new_names is not None:
        for name, index in new_names.items():
            if name in old_names:
                yield from changes(old[old_names[name]], new[index], (*path, index))
            else:
                yield Change((*path, index), None, new[index])
        for name, index in old_names.items():
            if name not in new_names:
                yield Change((*path, index), old[index], None)
        old_order = [name for name in old_names if name in new_names]
        new_order = [name for name in new_names if name in old_names]
        if old_order != new_order:
            yield Change(path, old_order, new_order)
    elif len(old) == len(new):
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from changes(old_item, new_item, (*path, index))
    else:
        yield Change(path, old, new)


def _indexes_by_name(items: list[Any]) -> dict[str, int] | None:
    """None unless every item has a name of its own."""
    indexes = {dig_text(item, "name"): index for index, item in enumerate(items)}
    return indexes if len(indexes) == len(items) and "" not in indexes else None
