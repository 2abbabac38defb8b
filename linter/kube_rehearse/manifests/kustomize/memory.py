"""Builds each kustomization once: most of a base is like the input, and targets share an `application`."""

import hashlib
import os

from kube_rehearse.manifests.kustomize.copying import build_in_copy, files_of
from kube_rehearse.manifests.kustomize.program import Built, Run, run_build
from kube_rehearse.manifests.kustomize.rewriting import Rewritten
from kube_rehearse.manifests.kustomize.tree import Tree

_MOST_BYTES = 64 << 20
_outputs: dict[bytes, bytes] = {}


def remembered_build(tree: Tree, run: Run) -> Built:
    files = files_of(tree)
    key = None if tree.remote or tree.missing else _digest(tree, files, run)
    if key and (output := _outputs.get(key)) is not None:
        return Built(output, None)
    if any(isinstance(layer.origin, Rewritten) for layer in tree.layers):
        built = build_in_copy(tree, files, run)
    else:
        built = run_build(tree.top.folder, run)
    if key and built.error is None:
        if sum(map(len, list(_outputs.values()))) > _MOST_BYTES:
            _outputs.clear()
        _outputs[key] = built.output
    return built


def _digest(tree: Tree, files: list[tuple[str, bytes | None]], run: Run) -> bytes | None:
    """Of the program and of every file that the build reads, wherever they are. None if in doubt."""
    digest = hashlib.sha256(ascii(run).encode())
    for path, data in files:
        if data is None:
            return None
        digest.update(ascii([os.path.relpath(path, tree.top.folder), len(data)]).encode() + data)
    return digest.digest()
