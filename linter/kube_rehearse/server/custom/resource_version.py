"""Custom resources and CRDs, unlike most built-in kinds, cannot be updated without a resourceVersion.

A client-side apply deletes it when the last manifest had one, as an exported object does, and this has none.
"""

import orjson

from kube_rehearse.model.objects import LAST_APPLIED, annotations_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, dig, dig_maps, dig_text, with_value
from kube_rehearse.server.builtin.metadata import prepare_metadata

_PATH = ("metadata", "resourceVersion")
_DELETED = ""


def prepare_versioned(new: Json, old: Json | None) -> Json:
    prepared = prepare_metadata(new, old)
    return with_value(prepared, _PATH, _DELETED) if old and _was_deleted(new, old) else prepared


def check_resource_version(new: Json) -> list[Refusal]:
    if dig(new, *_PATH) != _DELETED:
        return []
    message = "is needed for an update, and the patch deletes it because the last applied manifest had one"
    return [Refusal(Reason.INVALID_AFTER_MERGE, _PATH, message)]


def _was_deleted(new: Json, old: Json) -> bool:
    if dig(new, *_PATH) or not _last_applied_has_it(old) or _last_applied_has_it(new):
        return False
    # A state may hold no resourceVersions, and a server-side apply rewrites last-applied without deleting.
    managers = dig_maps(new, "metadata", "managedFields")
    server_side = any(entry.get("operation") == "Apply" for entry in managers)
    return LAST_APPLIED in annotations_of(new) and (bool(dig(old, *_PATH)) or not server_side)


def _last_applied_has_it(body: Json) -> bool:
    text = dig_text(annotations_of(body), LAST_APPLIED)
    try:
        return '"resourceVersion"' in text and bool(dig(orjson.loads(str(text)), *_PATH))
    except orjson.JSONDecodeError:
        return False
