"""The paths on which a build depends, found without running it."""

import os
from collections.abc import Iterable, Iterator

from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES
from kube_rehearse.manifests.kustomize.tree import Tree
from kube_rehearse.model.values import dig_list, dig_maps, dig_text


def paths_read(tree: Tree) -> Iterator[str]:
    """Files, and folders of which any file counts. A path need not exist: a commit may add it."""
    folders = {layer.folder for layer in tree.layers}
    yield from tree.files
    yield from (path for path in tree.references if path not in folders)
    for layer in tree.layers:
        names = list(KUSTOMIZATION_NAMES)
        for chart in dig_maps(layer.settings, "helmCharts"):
            home = dig_text(layer.settings, "helmGlobals", "chartHome") or "charts"
            names += (
                home,
                dig_text(chart, "valuesFile"),
                *map(str, dig_list(chart, "additionalValuesFiles")),
            )
        yield from (os.path.normpath(os.path.join(layer.folder, name)) for name in names if name)


def relative_to(real_root: str, paths: Iterable[str]) -> frozenset[str]:
    """Those of the absolute paths that are in the root, as git spells them. The root itself is `.`."""
    top = os.path.join(real_root, "")
    return frozenset(path[len(top) :] or "." for path in paths if (path + os.sep).startswith(top))
