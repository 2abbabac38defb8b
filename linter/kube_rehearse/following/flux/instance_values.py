"""The path that a FluxInstance syncs, where the flux-instance chart makes it from values."""

from collections.abc import Iterator

from kube_rehearse.following.declarations import OCI_REPOSITORY
from kube_rehearse.following.paths import from_top, is_sample
from kube_rehearse.following.trees import Tree
from kube_rehearse.manifests.syntax.documents import documents_of
from kube_rehearse.model.values import dig_map, dig_text


def may_hold_instance_values(text: str) -> bool:
    return " sync:" in text and "instance:" in text


def synced_paths(tree: Tree, pushed: str) -> Iterator[str]:
    """From a HelmRelease or a values file. `pushed` is the folder that an OCI artifact is made of."""
    for file in sorted(tree.files_with(may_hold_instance_values).paths):
        for document in () if is_sample(file) else documents_of(tree.texts[file], lenient=True):
            value = document.parsed.value
            sync = dig_map(dig_map(value, "spec", "values") or value, "instance", "sync")
            if path := dig_text(sync, "path"):
                yield from_top(f"{pushed}/{path}" if sync.get("kind") == OCI_REPOSITORY[1] else path)
