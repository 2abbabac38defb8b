"""The labels and annotations that controllers add to what they have built."""

from kube_rehearse.model.values import Json, dig_map, with_value


def with_metadata(body: Json, field: str, entries: Json) -> Json:
    """With more `labels` or `annotations`. A field of the wrong type is left for the server to refuse."""
    metadata = body.get("metadata")
    if not entries or not isinstance(metadata, dict) or not isinstance(metadata.get(field), dict | None):
        return body
    return with_value(body, ("metadata", field), dig_map(metadata, field) | entries)
