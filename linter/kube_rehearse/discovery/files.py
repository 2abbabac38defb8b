"""The files in and below the working directory, sorted by what they look like. Paths start from there."""

import os
import re
from pathlib import Path

from kube_rehearse.following.paths import folder_of
from kube_rehearse.following.trees import MANIFEST_SUFFIXES, Tree, work_tree
from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES

text_of = Tree(Path(), []).text_of


class Files:
    def __init__(self) -> None:
        tree = work_tree()
        below = filter(None, (from_here(tree, path) for path in tree.files))
        paths = [path for path in below if _is_readable(path)]
        self.charts = {folder_of(path) for path in paths if Path(path).name == "Chart.yaml"}
        self.kustomizations = {folder_of(path) for path in paths if Path(path).name in KUSTOMIZATION_NAMES}
        self.yaml_and_json = [
            path
            for path in paths
            if path.endswith(MANIFEST_SUFFIXES) and Path(path).name not in KUSTOMIZATION_NAMES
        ]


def from_here(tree: Tree, path: str) -> str | None:
    """A path of the repository. None if it is outside the working directory."""
    relative = os.path.relpath(tree.top / path)
    return None if relative.split("/")[0] == ".." else relative


def _is_readable(path: str) -> bool:
    """A name that is not UTF-8 cannot be written in YAML."""
    return not re.search("[\ud800-\udfff]", path) and os.path.isfile(path)  # noqa: PTH113 (it never raises)
