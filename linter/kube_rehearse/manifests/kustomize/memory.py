"""Builds each kustomization once: most of a base is like the input, and targets share an `application`."""

import hashlib
import os

from kube_rehearse.manifests.files import read_bytes
from kube_rehearse.manifests.kustomize.program import Built, run_build
from kube_rehearse.manifests.kustomize.tree import Tree
from kube_rehearse.model.errors import CannotRunError

_MOST_BYTES = 64 << 20
_outputs: dict[bytes, bytes] = {}


def remembered_build(tree: Tree, folder: str, *, allow_remote: bool, unrestricted: bool) -> Built:
    key = None if allow_remote else _digest(tree, unrestricted)
    if key and (output := _outputs.get(key)):
        return Built(output, None)
    built = run_build(folder, allow_remote=allow_remote, unrestricted=unrestricted)
    if key and built.error is None:
        if sum(map(len, list(_outputs.values()))) > _MOST_BYTES:
            _outputs.clear()
        _outputs[key] = built.output
    return built


def _digest(tree: Tree, unrestricted: bool) -> bytes | None:
    """Of the program and of every file that the build reads, wherever they are. None if in doubt."""
    program = [os.environ.get("KUBECTL_PATH"), os.environ.get("PATH"), unrestricted]
    digest = hashlib.sha256(ascii(program).encode())
    for path in (*(os.path.realpath(origin.file) for origin in tree.kustomizations), *tree.files):
        try:
            data = read_bytes(path) if os.path.isfile(path) else None
        except CannotRunError:
            return None
        if data is None:
            return None
        digest.update(ascii([os.path.relpath(path, tree.top.folder), len(data)]).encode() + data)
    return digest.digest()
