"""The files of a build, and a temporary copy of them in which kustomizations can be rewritten."""

import os
import tempfile
from pathlib import Path

from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES
from kube_rehearse.manifests.kustomize.builtin_schema import EMPTY_SCHEMA, is_read_in_vain
from kube_rehearse.manifests.kustomize.program import Built, Run, run_build
from kube_rehearse.manifests.kustomize.rendered import rendered_text
from kube_rehearse.manifests.kustomize.rewriting import Rewritten
from kube_rehearse.manifests.kustomize.tree import Layer, Tree
from kube_rehearse.manifests.syntax.writing import as_json
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.values import Json, dig_list

_RENDERED_FILE, _SCHEMA_FILE = ".rendered.yaml", ".empty-schema.json"


def files_of(tree: Tree) -> list[tuple[str, bytes | None]]:
    """By real path, in the order of the references. None stands for a file over the size limit."""
    files = [(path, tree.contents(path)) for path in tree.files if os.path.isfile(path)]
    return [file for layer in tree.layers for file in _own_files(layer)] + files


def build_in_copy(tree: Tree, files: list[tuple[str, bytes | None]], run: Run) -> Built:
    """Each file keeps its whole path below the temporary folder, so that `..` leads where it did."""
    with tempfile.TemporaryDirectory(prefix="rehearse-build-") as temporary:
        copy = os.path.realpath(temporary)
        for path, data in _contents_of_copy(tree, files).items():
            os.makedirs(copy + os.path.dirname(path), exist_ok=True)
            Path(copy + path).write_bytes(data)
        for path in tree.references:
            if not os.path.exists(copy + path) and os.path.exists(path):
                _copy_links(path, copy)
        output, error = run_build(copy + tree.top.folder, run)
    return Built(output, error and error.replace(copy, ""))


def _contents_of_copy(tree: Tree, files: list[tuple[str, bytes | None]]) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    for path, data in files:
        if data is None:
            raise CannotRunError(f"{tree.shown(path)} is too large to build")
        if contents.setdefault(path, data) != data and os.path.basename(path) == _RENDERED_FILE:
            folder = tree.shown(os.path.dirname(path))
            raise CannotRunError(f"{folder} is included twice, and its charts render differently each time")
    top = tree.top.origin
    if isinstance(top, Rewritten) and is_read_in_vain(tree, contents.values()):
        settings = {**_settings(top), "openapi": {"path": _SCHEMA_FILE}}
        contents[os.path.join(tree.top.folder, os.path.basename(top.file))] = _encoded(as_json(settings))
        contents[os.path.join(tree.top.folder, _SCHEMA_FILE)] = _encoded(EMPTY_SCHEMA)
    return contents


def _own_files(layer: Layer) -> list[tuple[str, bytes | None]]:
    origin = layer.origin
    if not isinstance(origin, Rewritten):
        present = (os.path.join(layer.folder, name) for name in KUSTOMIZATION_NAMES)
        return [(path, layer.tree.contents(path)) for path in present if os.path.isfile(path)]
    texts = {os.path.basename(origin.file): as_json(_settings(origin))}
    if _has_rendered_file(origin):
        texts[_RENDERED_FILE] = rendered_text(origin)
    return [(os.path.join(layer.folder, name), _encoded(text)) for name, text in texts.items()]


def _has_rendered_file(origin: Rewritten) -> bool:
    """An empty one keeps kustomize from refusing a kustomization whose only chart rendered nothing."""
    return bool(origin.rendered.manifests) or not origin.settings.get("resources")


def _settings(origin: Rewritten) -> Json:
    if not _has_rendered_file(origin):
        return origin.settings
    return {**origin.settings, "resources": [*dig_list(origin.settings, "resources"), _RENDERED_FILE]}


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _copy_links(path: str, copy: str) -> None:
    """Every link on the way to a path, each leading to the copy of its target."""
    for step in (*reversed(Path(path).parents), Path(path)):
        link = Path(copy + os.path.realpath(step.parent), step.name)
        if step.is_symlink() and not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(copy + os.path.realpath(step))
