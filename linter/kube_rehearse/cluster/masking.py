"""Takes out of an object whatever would give a Secret's value away. Not even a length or a hash stays."""

from typing import Any

import orjson

from kube_rehearse.cluster.releases import is_record
from kube_rehearse.model.objects import LAST_APPLIED, id_of, metadata_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.secrets import (
    concealed,
    concealed_secret,
    embedded_object,
    has_invalid_key,
    is_secret,
)
from kube_rehearse.model.values import Json, Unknown, without

MASK = Unknown("(masked)")

_LAST_APPLIED = ("metadata", "annotations", LAST_APPLIED)


def masked(body: Json, *, keep_checksums: bool = False) -> Json:
    """Helm's release records are masked like Secrets, also where they are ConfigMaps."""
    as_secret = is_secret(body) or is_record(id_of(body), body)
    taken: list[Any] = []

    def conceal(copy: Json) -> Json:
        if as_secret:
            return concealed_secret(copy, hide)
        return concealed(copy, hide, keep_checksums=keep_checksums)

    def hide(path: FieldPath, value: Any) -> Any:
        if path == _LAST_APPLIED and (applied := embedded_object(value)):
            # Its keys still say which fields the next apply removes.
            options = orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE
            return Unknown(orjson.dumps(conceal(applied), option=options).decode())
        taken.append(value)
        return None if value is None else MASK

    result = conceal(body)
    # No server stores such keys, but a state that was saved from a base may hold them.
    if any(isinstance(value, dict) and has_invalid_key(value) for value in taken):
        return {**result, "metadata": without(metadata_of(result), "managedFields")}
    return result
