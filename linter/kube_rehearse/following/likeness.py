"""Whether two versions of an application, a source or a ConfigMap lead to the same deployment."""

from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import Json, dig_map, without

_TIMING = ("interval", "retryInterval", "timeout")


def are_alike(old: list[Manifest], new: list[Manifest]) -> bool:
    if old == new:  # the very same manifests
        return True
    return len(old) == len(new) and all(
        one.body is other.body or substance_of(one.body) == substance_of(other.body)
        for one, other in zip(old, new, strict=True)
    )


def substance_of(body: Json) -> Json:
    """Of the metadata, only a Secret's counts: an ApplicationSet selects clusters by it."""
    metadata = dig_map(body, "metadata")
    return {
        **without(body, "apiVersion", "status"),
        "metadata": metadata if body["kind"].endswith("Secret") else {"name": metadata.get("name")},
        "spec": without(dig_map(body, "spec"), *_TIMING),
    }
