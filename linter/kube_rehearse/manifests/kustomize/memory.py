"""Builds each kustomization once: most of a base is like the input, and targets share an `application`."""

import hashlib
import os

from kube_rehearse import cache
from kube_rehearse.manifests.kustomize.copying import build_in_copy, files_of
from kube_rehearse.manifests.kustomize.program import Built, Run, run_build, version_command
from kube_rehearse.manifests.kustomize.rewriting import Rewritten
from kube_rehearse.manifests.kustomize.tree import Tree

_MOST_BYTES = 64 << 20


class _Outputs(dict[bytes, bytes]):
    size = 0

    def add(self, key: bytes, output: bytes) -> None:
        if self.size > _MOST_BYTES:
            self.clear()
            self.size = 0
        self[key] = output
        self.size += len(output)


_outputs = _Outputs()


def remembered_build(tree: Tree, run: Run, *, on_disk: bool) -> Built:
    """With `on_disk`, an output outlives this run, unless one of its files may hold a Secret."""
    files = files_of(tree)
    key = None if tree.remote or tree.missing else _digest(tree, files, run)
    if key is None:
        return _build(tree, files, run)
    if (output := _outputs.get(key)) is not None:
        return Built(output, None)
    on_disk = on_disk and not any(_may_hold_secret(data or b"") for _, data in files)
    disk_key = cache.key_of(version_command(run.command), [key]) if on_disk else None
    if disk_key is None or (output := cache.recall(disk_key)) is None:
        output, error = _build(tree, files, run)
        if error is not None:
            return Built(output, error)
        if disk_key:
            cache.remember(disk_key, output)
    _outputs.add(key, output)
    return Built(output, None)


def _may_hold_secret(data: bytes) -> bool:
    return cache.holds_secret(data) or b"secretgenerator" in data.lower()


def _build(tree: Tree, files: list[tuple[str, bytes | None]], run: Run) -> Built:
    if any(isinstance(layer.origin, Rewritten) for layer in tree.layers):
        return build_in_copy(tree, files, run)
    return run_build(tree.top.folder, run)


def _digest(tree: Tree, files: list[tuple[str, bytes | None]], run: Run) -> bytes | None:
    """Of the program and of every file that the build reads, wherever they are. None if in doubt."""
    digest = hashlib.sha256(ascii([run.command, run.unrestricted]).encode())
    for path, data in files:
        if data is None:
            return None
        digest.update(ascii([os.path.relpath(path, tree.top.folder), len(data)]).encode() + data)
    return digest.digest()
