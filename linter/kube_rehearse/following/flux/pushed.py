"""The folder of this repository that its CI pushes as an OCI artifact, from which Flux's paths then start."""

from collections import Counter

from kube_rehearse.following.declarations import SourcePath
from kube_rehearse.following.paths import folder_of, from_top, lineage
from kube_rehearse.following.trees import Tree


def pushed_folder(tree: Tree, uses: list[SourcePath]) -> str:
    """The one below which most of the paths that are taken from artifacts exist. Empty if there is none."""
    taken = [use for use in uses if use.is_of_artifact and use.path != "."]
    fits = Counter(
        folder
        for use in taken
        for folder in reversed(lineage(folder_of(use.declaration.file)))
        if tree.path_set.meets([from_top(f"{folder}/{use.path}")])
    )
    return next((folder for folder, number in fits.most_common(1) if 2 * number >= len(taken)), "")


def from_top_of_repository(uses: list[SourcePath], pushed: str) -> list[SourcePath]:
    return [
        use._replace(path=from_top(f"{pushed}/{use.path}")) if use.is_of_artifact and use.path != "." else use
        for use in uses
    ]
