"""Work that needs a value which is not known is passed over, and the report says so."""

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

from kube_rehearse.model.values import Json, Unknown, UnknownValueError, dig, dig_list, dig_map, dig_maps
from kube_rehearse.server.context import Context

NEEDS_UNKNOWN_VALUE = (
    "the server's checks that need a value which is encrypted, masked or still a ${VARIABLE}"
)

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


def unless_unknown(
    context: Context | None, work: Callable[[*Arguments], Result], *arguments: *Arguments
) -> Result | None:
    """The only place that catches UnknownValueError. Any other exception is a bug, and surfaces."""
    try:
        return work(*arguments)
    except UnknownValueError:
        if context is not None:
            context.unchecked(NEEDS_UNKNOWN_VALUE, context.id)
        return None


def known(value: Any, *path: str | int) -> Any:
    """Like `dig`, but raises UnknownValueError if the value, or one on the way to it, is not known."""
    for part in path:
        value = dig(known(value), part)
    if isinstance(value, Unknown):
        raise UnknownValueError
    return value


def known_map(value: Any, *path: str | int) -> Json:
    return dig_map(known(value, *path))


def known_maps(value: Any, *path: str | int) -> list[Json]:
    """The mappings in the list at a path, all of which must be known."""
    return dig_maps(list(map(known, dig_list(known(value, *path)))))
