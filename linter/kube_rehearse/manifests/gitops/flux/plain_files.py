"""A folder with no kustomization: the files that Flux finds, and whether kustomize would change them."""

import os
from collections.abc import Iterator
from typing import Any

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.entry_reader import EntryReader
from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES, Entry
from kube_rehearse.manifests.gitops.flux.artifact import Artifact
from kube_rehearse.manifests.syntax.scalars import Grammar, resolve
from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.sources import Input
from kube_rehearse.model.targets import InputOptions

_FLUX = DIALECTS["flux"]


def has_kustomization(real_folder: str, artifact: Artifact) -> bool:
    files = (os.path.join(real_folder, name) for name in KUSTOMIZATION_NAMES)
    return any(os.path.isfile(file) and not artifact.why_left_out(file) for file in files)


def scan(real_folder: str, artifact: Artifact) -> Iterator[str]:
    """Paths from the folder, depth first and by name. One that has a kustomization ends with `/`."""
    for parent, folders, files in os.walk(real_folder):
        folders[:] = sorted(name for name in folders if name != ".git")
        inside = os.path.join(parent, "")[len(os.path.join(real_folder, "")) :]
        if inside and has_kustomization(parent, artifact):
            folders.clear()
            yield inside
            continue
        for name in sorted(files):
            if name.endswith(_FLUX.extensions) and not artifact.why_left_out(os.path.join(parent, name)):
                yield inside + name


def read_plain(paths: list[str], artifact: Artifact) -> Input:
    reader = EntryReader("flux", InputOptions())
    for path in paths:
        # A file that is no manifest fails the build, unless a spec.ignore that we cannot see leaves it out.
        is_regular = os.path.isfile(path)
        reader.add(Entry(path, scanned=not (artifact.is_known and is_regular), is_regular_file=is_regular))
    if reader.strays_in_the_way:
        reader.found.problems.append(problems.strays(reader.strays_in_the_way, _FLUX))
    return reader.found


def passes_through_kustomize(plain: Input) -> bool:
    """kustomize drops `local-config` objects, makes annotations text, and fails on a key that is not."""
    annotations = (entry for one in plain.manifests for entry in annotations_of(one.body).items())
    if any("config.kubernetes.io/" in key or not isinstance(value, str) for key, value in annotations):
        return False
    keys: set[str] = set()
    _collect_keys([manifest.body for manifest in plain.manifests], keys)
    return all(resolve(key, Grammar.KUSTOMIZE) == key for key in keys)


def _collect_keys(value: Any, keys: set[str]) -> None:
    if isinstance(value, dict):
        keys.update(value)
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, dict | list):
            _collect_keys(item, keys)
