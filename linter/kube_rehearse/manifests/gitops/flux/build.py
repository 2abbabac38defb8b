"""A Flux Kustomization's `spec.path`, built as kustomize-controller builds it."""

import os
import posixpath
from collections.abc import Iterator
from typing import Any

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.entry_reader import EntryReader
from kube_rehearse.manifests.files import Entry, kustomization_in
from kube_rehearse.manifests.gitops.flux.artifact import Artifact
from kube_rehearse.manifests.gitops.flux.kustomization import add_settings, read_leniently
from kube_rehearse.manifests.kustomize.build import build_tree, repository_of
from kube_rehearse.manifests.kustomize.failures import BuildError, build_problem
from kube_rehearse.manifests.kustomize.outside_parts import OutsideParts
from kube_rehearse.manifests.kustomize.reach import paths_read, relative_to
from kube_rehearse.manifests.kustomize.rewriting import Rewritten, Stated
from kube_rehearse.manifests.kustomize.tree import Tree, empty_kustomization, read_kustomization
from kube_rehearse.manifests.syntax.scalars import Grammar, resolve
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.sources import Input, Manifest, ReadProblem
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_text
from kube_rehearse.remote.store import Store

_FLUX = DIALECTS["flux"]


def build_flux(root: str, kustomization: Manifest, source: Json | None, store: Store) -> Input:
    """`root` holds the files of `source`, which `spec.sourceRef` names. Locations start with `root`."""
    folder = _folder(root, kustomization.body)
    if not os.path.isdir(folder):
        place = kustomization.origin.locate(("spec", "path"))
        remedy = "correct spec.path, or restore the folder; git keeps no empty one"
        return Input(problems=[build_problem("spec.path names no folder of the source", remedy, place)])
    return build_folder(folder, kustomization, Artifact(root, source), store)


def paths_read_by_flux(root: str, kustomization: Manifest, source: Json | None) -> frozenset[str]:
    """From the root: files, and folders of which any file counts. A path need not exist."""
    folder, artifact = os.path.realpath(_folder(root, kustomization.body)), Artifact(root, source)
    components = dig_list(kustomization.body, "spec", "components")
    optional = (os.path.normpath(os.path.join(folder, str(name))) for name in components)
    paths = {path for path in optional if not os.path.exists(path)}
    resources = None if _has_kustomization(folder, artifact) else list(_scan(folder, artifact))
    if resources is not None:
        paths.add(folder)
    try:
        paths.update(paths_read(Tree(folder, _rewritten(folder, resources, kustomization))))
    except BuildError:
        paths.add(folder)
    beside = {os.path.dirname(path): path for path in paths}.values()
    return relative_to(root, paths.union(*map(artifact.ignore_files_of, beside)))


def build_folder(
    folder: str,
    kustomization: Manifest,
    artifact: Artifact,
    store: Store,
    untracked: frozenset[str] = frozenset(),
) -> Input:
    plain, resources = Input(), None
    if not _has_kustomization(folder, artifact):
        entries = [entry for entry in _scan(folder, artifact) if entry.path not in untracked]
        plain = _read_plain(entries)
        resources = [entry for entry in entries if entry.path not in plain.skipped]
        if plain.first_error:
            return plain
    try:
        rewritten = _rewritten(folder, resources, kustomization)
        if resources is not None and _is_built_as_written(resources, rewritten, plain):
            return plain
        tree = Tree(folder, rewritten, OutsideParts(artifact.root, store, None, renders_charts=False))
    except BuildError as error:
        return Input(problems=[error.problem])
    found = Input(problems=[*plain.problems, *_left_out(tree, artifact)], skipped=plain.skipped)
    if not found.first_error:
        found.extend(build_tree(tree, _FLUX, artifact.root, store))
    return found


def with_settings(rendered: Input, folder: str, kustomization: Manifest, store: Store) -> Input:
    """Objects read some other way, with the Kustomization's settings. Components start at `folder`."""
    try:
        rewritten = _rewritten(folder, [], kustomization)
    except BuildError as error:
        return Input(problems=[error.problem])
    if len(rewritten.added) == 1 or rendered.first_error:
        return rendered
    if ("namespace",) not in rewritten.added:
        del rewritten.settings["namespace"]
    rewritten.rendered = rendered
    return build_tree(
        Tree(folder, rewritten), _FLUX, repository_of(folder), Store(None, store.allow_remote, no_cache=True)
    )


def _folder(root: str, kustomization: Json) -> str:
    """Neither `/` nor `..` leads out of the source."""
    inside = posixpath.normpath("/" + dig_text(kustomization, "spec", "path").replace("\0", "")).lstrip("/")
    return os.path.normpath(os.path.join(root, inside))


def _has_kustomization(folder: str, artifact: Artifact) -> bool:
    file = kustomization_in(os.path.realpath(folder))
    return file is not None and not artifact.why_left_out(file)


def _scan(folder: str, artifact: Artifact) -> Iterator[Entry]:
    """Depth first and by name. A folder with a kustomization is taken whole."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != ".git")
        if parent != folder and _has_kustomization(parent, artifact):
            folders.clear()
            yield Entry(os.path.normpath(parent), is_kustomization=True)
            continue
        real = os.path.realpath(parent)
        for name in sorted(files):
            path = os.path.normpath(os.path.join(parent, name))
            if name.endswith(_FLUX.extensions) and not artifact.why_left_out(os.path.join(real, name)):
                # A file that is no manifest fails the build, unless a spec.ignore that we cannot see has it.
                yield Entry(path, scanned=not artifact.is_known, is_regular_file=os.path.isfile(path))


def _read_plain(entries: list[Entry]) -> Input:
    reader = EntryReader("flux", InputOptions())
    for entry in entries:
        if not entry.is_kustomization:
            reader.add(entry)
    if reader.strays_in_the_way:
        reader.found.problems.append(problems.strays(reader.strays_in_the_way, _FLUX))
    return reader.found


def _rewritten(folder: str, resources: list[Entry] | None, kustomization: Manifest) -> Rewritten:
    """With `resources`, Flux makes the kustomization itself."""
    spec = Stated(kustomization.origin, ("spec",))
    own = read_kustomization(folder)[0] if resources is None else empty_kustomization(folder)
    if resources is not None:
        names = [os.path.join(".", os.path.relpath(entry.path, folder)) for entry in resources]
        rewritten = Rewritten.of(own, {"resources": names} if names else {"namespace": "_placeholder"})
        rewritten.added[()] = spec.at("path")
    elif isinstance(own.value, dict | None):
        rewritten = Rewritten.of(own, read_leniently(own.value or {}))
    else:
        raise BuildError(build_problem("it is not a mapping", "write it as a kustomization", own.locate(())))
    add_settings(rewritten, dig_map(kustomization.body, "spec"), spec, folder)
    return rewritten


def _is_built_as_written(resources: list[Entry], rewritten: Rewritten, plain: Input) -> bool:
    """Whether kustomize would only pass the files through, so that it need not run."""
    if len(rewritten.added) > 1 or any(entry.is_kustomization for entry in resources):
        return False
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


def _left_out(tree: Tree, artifact: Artifact) -> Iterator[ReadProblem]:
    for path, reference in tree.references.items():
        file = kustomization_in(path) or path
        if os.path.isfile(file) and (why := artifact.why_left_out(file)):
            reason = f"{reference.target} is not in the source's artifact, as {why}"
            remedy = (
                "put a copy in the link's place"
                if os.path.realpath(file) != file
                else f"add `!{os.path.relpath(file, artifact.root)}` to the patterns of the source"
            )
            problem = build_problem(reason, remedy, reference.location)
            if artifact.is_known:
                yield problem
            else:
                message = f"unless the source's spec.ignore says otherwise, {problem.message}"
                yield problem._replace(severity=Severity.WARNING, message=message)
