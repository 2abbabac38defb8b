"""The paths on which a build depends, found without running it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES
from kube_rehearse.manifests.kustomize.tree import Layer, Tree
from kube_rehearse.model.values import dig_list, dig_maps, dig_text


def paths_read(tree: Tree) -> Iterator[str]:
    """Files, and folders of which any file counts. A path need not exist: a commit may add it."""
    folders = {layer.folder for layer in tree.layers}
    yield from tree.files
    yield from (path for path in tree.references if path not in folders)
    for layer in tree.layers:
        yield from (os.path.join(layer.folder, name) for name in KUSTOMIZATION_NAMES)
        if dig_list(layer.settings, "helmCharts"):
            yield from _paths_of_charts(layer)


def _paths_of_charts(layer: Layer) -> Iterator[str]:
    from kube_rehearse.manifests.charts.dependencies import sources_of

    home = os.path.join(layer.folder, dig_text(layer.settings, "helmGlobals", "chartHome") or "charts")
    paths = [home]
    for chart in dig_maps(layer.settings, "helmCharts"):
        names = (dig_text(chart, "valuesFile"), *map(str, dig_list(chart, "additionalValuesFiles")))
        paths += (os.path.join(layer.folder, name) for name in names if name)
        if os.path.isfile(os.path.join(home, dig_text(chart, "name"), "Chart.yaml")):
            paths += map(str, sources_of(Path(home, dig_text(chart, "name")))[0])
    return map(os.path.normpath, paths)


def relative_to(real_root: str, paths: Iterable[str]) -> frozenset[str]:
    """Those of the absolute paths that are in the root, as git spells them. The root itself is `.`."""
    top = os.path.join(real_root, "")
    return frozenset(path[len(top) :] or "." for path in paths if (path + os.sep).startswith(top))
