"""Which kustomization includes which, and whether one can be built here. Nothing is built to find out."""

import os
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field

from kube_rehearse.discovery.files import text_of
from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.kustomize.tree import (
    PLUGIN_LISTS,
    RESOURCE_LISTS,
    is_remote,
    names_file,
    strings_of,
)
from kube_rehearse.manifests.syntax.documents import documents_of
from kube_rehearse.model.values import dig, dig_text

_CHARTS = ("helmCharts", "helmChartInflationGenerator")
_GENERATORS = ("configMapGenerator", "secretGenerator", "generators")


@dataclass(slots=True)
class _Node:
    is_component: bool = False
    has_objects: bool = False
    obstacle: str = ""
    folders: list[str] = field(default_factory=list)
    resources: list[str] = field(default_factory=list)
    named: set[str] = field(default_factory=set)
    """Everything in it that may be a path: patches and generators' files too."""


class Kustomizations:
    def __init__(self, folders: Iterable[str]) -> None:
        self._nodes = {folder: _read(folder) for folder in sorted(folders)}
        self.named = {path for folder, node in self._nodes.items() for path in node.named - {folder}}
        included = {
            other for folder, node in self._nodes.items() for other in node.folders if other != folder
        }
        self.leaves = [
            folder for folder, node in self._nodes.items() if not node.is_component and folder not in included
        ]

    def resources_of(self, folder: str) -> set[str]:
        return {path for node in self._reached(folder) for path in node.resources}

    def obstacle_of(self, folder: str) -> str:
        return next((node.obstacle for node in self._reached(folder) if node.obstacle), "")

    def is_empty(self, folder: str) -> bool:
        return not any(node.has_objects for node in self._reached(folder))

    def _reached(self, folder: str) -> list[_Node]:
        """Each real folder once, as links can give one any number of names."""
        reached: dict[str, _Node] = {}
        waiting = [folder] if os.path.isdir(folder) else []  # noqa: PTH112 (any text may be given)
        while waiting:
            path = waiting.pop()
            if (real := os.path.realpath(path)) not in reached:
                reached[real] = self._nodes.get(path) or self._nodes.setdefault(path, _read(path))
                waiting += reached[real].folders
        return list(reached.values())


def _read(folder: str) -> _Node:
    documents = list(documents_of(text_of(kustomization_in(folder) or ""), lenient=True))
    settings = next((one.parsed.value for one in documents if one.parsed.value is not None), None)
    node = _Node(
        is_component=dig_text(settings, "kind") == "Component",
        # One that cannot be read stays a target, so that `check` says what is wrong with it.
        has_objects=any(one.error for one in documents) or any(dig(settings, key) for key in _GENERATORS),
    )
    if any(dig(settings, key) for key in _CHARTS):
        node.obstacle = "its kustomization runs Helm (helmCharts)"
    for place, text in strings_of(settings if isinstance(settings, dict) else {}):
        section = place[0]
        path = posixpath.normpath(posixpath.join(folder, text))
        node.named |= {path, posixpath.normpath(posixpath.join(folder, text.rpartition("=")[2]))}
        if names_file(place) and text.startswith(("http://", "https://")):
            node.obstacle = "its kustomization has a remote file, which needs --allow-remote"
        if section not in RESOURCE_LISTS + PLUGIN_LISTS:
            continue
        if kustomization_in(path):
            node.folders.append(path)
        elif section in PLUGIN_LISTS:
            if "builtin" not in (text_of(path) or text):
                node.obstacle = "its kustomization runs a plugin"
        elif is_remote(text, path):
            node.obstacle = "its kustomization has a remote base, which needs --allow-remote"
        else:
            node.resources.append(path)
            node.has_objects = True
    return node
