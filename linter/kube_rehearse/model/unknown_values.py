"""Finds the unknown values in an object."""

from collections.abc import Iterator
from typing import Any

import orjson

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown


def unknown_values(body: Json) -> list[tuple[FieldPath, Unknown]]:
    try:
        # orjson refuses a subclass of str twenty times quicker than Python can look for one.
        orjson.dumps(body, option=orjson.OPT_PASSTHROUGH_SUBCLASS)
    except orjson.JSONEncodeError:
        return list(_walk(body, ()))
    return []


def _walk(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Unknown]]:
    if isinstance(value, Unknown):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(item, (*path, key))
