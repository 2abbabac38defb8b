"""The annotation in which kubectl keeps the manifest that it last applied."""

import orjson

from kube_rehearse.model.objects import LAST_APPLIED, annotations_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.values import Json, Unknown, dig_map, holds_unknown
from kube_rehearse.server.builtin.metadata import ANNOTATIONS_LIMIT
from kube_rehearse.server.merge import go_json
from kube_rehearse.server.merge.errors import MergeError

PATH = ("metadata", "annotations", LAST_APPLIED)


def text_for(manifest: Json) -> str:
    """The annotation's exact text, whose size counts toward the limit on annotations."""
    text = go_json.encode(_annotated(manifest, {})) + "\n"
    # An encrypted value is longer than the one that is sent, so the size proves nothing.
    return Unknown(text) if len(text) > ANNOTATIONS_LIMIT // 2 and holds_unknown(manifest) else text


def stamped(manifest: Json, text: str) -> Json:
    return _annotated(manifest, {LAST_APPLIED: text})


def read(live: Json) -> Json | None:
    """The manifest of the last apply; None if the object has no record of it that we can see."""
    text = annotations_of(live).get(LAST_APPLIED)
    if not text or not isinstance(text, str):
        return None
    try:
        manifest = orjson.loads(str(text))
    except orjson.JSONDecodeError:
        manifest = text
    if manifest is None or isinstance(manifest, dict):
        return manifest
    if isinstance(text, Unknown):
        return None
    raise MergeError(Reason.INVALID_AFTER_MERGE, "is not a JSON object on the live object", PATH)


def _annotated(manifest: Json, added: Json) -> Json:
    """kubectl always writes `annotations`, and reads a null among them as empty text."""
    metadata = dig_map(manifest, "metadata")
    stated = metadata.get("annotations")
    if isinstance(stated, dict):
        own = {key: "" if value is None else value for key, value in stated.items() if key != LAST_APPLIED}
        added = own | added
    elif stated is not None:
        return manifest
    return {**manifest, "metadata": {**metadata, "annotations": added}}
