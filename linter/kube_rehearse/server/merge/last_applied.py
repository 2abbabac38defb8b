"""The annotation in which kubectl keeps the manifest that it last applied."""

import orjson

from kube_rehearse.model.objects import LAST_APPLIED, annotations_of, metadata_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.values import Json, Unknown, holds_unknown
from kube_rehearse.server.builtin.metadata import ANNOTATIONS_LIMIT
from kube_rehearse.server.merge import go_json
from kube_rehearse.server.merge.errors import MergeError

PATH = ("metadata", "annotations", LAST_APPLIED)


def stamped(manifest: Json) -> tuple[Json, str]:
    """The manifest with the annotation, and its exact text, whose size counts toward a limit.

    kubectl always writes `annotations`, and reads a null among them as empty text.
    """
    metadata = metadata_of(manifest)
    stated = metadata.get("annotations")
    annotations = {}
    if isinstance(stated, dict):
        annotations = {
            key: "" if text is None else text for key, text in stated.items() if key != LAST_APPLIED
        }
    if stated is None or isinstance(stated, dict):
        manifest = {**manifest, "metadata": {**metadata, "annotations": annotations}}
    text = go_json.encode(manifest) + "\n"
    # An encrypted value is longer than the one that is sent, so the size proves nothing.
    if len(text) > ANNOTATIONS_LIMIT // 2 and holds_unknown(manifest):
        text = Unknown(text)
    annotations[LAST_APPLIED] = text
    return manifest, text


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
