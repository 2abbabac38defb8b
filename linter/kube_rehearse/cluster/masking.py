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
from kube_rehearse.model.values import Json, Unknown, dig_map, without

MASK = Unknown("(masked)")

_LAST_APPLIED = ("metadata", "annotations", LAST_APPLIED)


def masked(body: Json, *, keep_checksums: bool = False) -> Json:
    """Helm's release records are masked like Secrets, also where they are ConfigMaps."""
    as_secret = is_secret(body) or is_record(id_of(body), body)

    def conceal(copy: Json) -> Json:
        if as_secret:
            return concealed_secret(_without_values_as_keys(copy), hide)
        return concealed(copy, hide, keep_checksums=keep_checksums)

    def hide(path: FieldPath, value: Any) -> Any:
        if path == _LAST_APPLIED and (applied := embedded_object(value)):
            # Its keys still say which fields the next apply removes.
            options = orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE
            return Unknown(orjson.dumps(conceal(applied), option=options).decode())
        return None if value is None else MASK

    return conceal(body)


def _without_values_as_keys(secret: Json) -> Json:
    """No server stores an invalid key, but a state that was saved from a base may hold one."""
    spoilt = {field: MASK for field in ("data", "stringData") if has_invalid_key(dig_map(secret, field))}
    if not spoilt:
        return secret
    return {**secret, **spoilt, "metadata": without(metadata_of(secret), "managedFields")}
