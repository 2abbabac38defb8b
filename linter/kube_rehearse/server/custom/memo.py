"""Remembers results by the identity of a schema, which is large, unhashable and never mutated."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from kube_rehearse.model.values import Json

Result = TypeVar("Result")


def per_schema(function: Callable[[Json], Result]) -> Callable[[Json], Result]:
    # Each entry holds on to its schema, so that no other can take its id.
    results: dict[int, tuple[Json, Result]] = {}

    @wraps(function)
    def remembered(schema: Json) -> Result:
        entry = results.get(id(schema))
        if entry is None:
            entry = results[id(schema)] = schema, function(schema)
        return entry[1]

    return remembered
