"""A Flux Kustomization's `spec.path`, built as kustomize-controller builds it."""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property

from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.gitops.flux import plain_files
from kube_rehearse.manifests.gitops.flux.artifact import Artifact
from kube_rehearse.manifests.gitops.flux.kustomization import add_settings, read_leniently
from kube_rehearse.manifests.kustomize.build import build_tree
from kube_rehearse.manifests.kustomize.failures import BuildError, build_problem
from kube_rehearse.manifests.kustomize.outside_parts import OutsideParts
from kube_rehearse.manifests.kustomize.reach import paths_read, relative_to
from kube_rehearse.manifests.kustomize.rewriting import Rewritten, Stated
from kube_rehearse.manifests.kustomize.tree import Tree, empty_kustomization, read_kustomization
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.sources import Input, Manifest, ReadProblem
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_text
from kube_rehearse.remote.store import Store

_FLUX = DIALECTS["flux"]


def artifact_of(root: str, source: Json | None, store: Store) -> Artifact:
    """One for all Kustomizations of a source. `root` holds the source's files; locations start with it."""
    key = (Artifact, root, source is None, dig_text(source, "kind"), dig_text(source, "spec", "ignore"))
    return store.once(key, lambda: Artifact(root, source))


class FluxBuild:
    def __init__(self, artifact: Artifact, kustomization: Manifest, folder: str | None = None) -> None:
        """`folder` stands in for `spec.path`, which neither `/` nor `..` leads out of the source."""
        path = posixpath.normpath("/" + dig_text(kustomization.body, "spec", "path").replace("\0", ""))
        self._artifact, self._kustomization = artifact, kustomization
        self._folder = folder or os.path.normpath(os.path.join(artifact.given_root, path.lstrip("/")))
        self._real = os.path.realpath(folder) if folder else artifact.real_folder(path.lstrip("/"))

    def paths_read(self) -> frozenset[str]:
        """From the root: files, and folders of which any file counts. A path need not exist."""
        components = dig_list(self._kustomization.body, "spec", "components")
        optional = (os.path.normpath(os.path.join(self._real, str(name))) for name in components)
        paths = {path for path in (self._real, *optional) if not os.path.exists(path)}
        try:
            paths.update(paths_read(Tree(self._folder, self._rewritten(self._found), real=self._real)))
        except BuildError:
            paths.add(self._real)
        folders = {path.rpartition(os.sep)[0] for path in paths}
        return relative_to(self._artifact.root, paths.union(*map(self._artifact.ignore_files_in, folders)))

    def folders_scanned(self) -> frozenset[str]:
        """From the root. A file that is deleted from one of them may have been read."""
        return frozenset() if self._found is None else relative_to(self._artifact.root, [self._real])

    def build(self, store: Store, untracked: frozenset[str] = frozenset()) -> Input:
        """`untracked` files are passed over."""
        if not os.path.isdir(self._folder):
            place = self._kustomization.origin.locate(("spec", "path"))
            remedy = "correct spec.path, or restore the folder; git keeps no empty one"
            return Input(problems=[build_problem("spec.path names no folder of the source", remedy, place)])
        shown = {name: os.path.normpath(os.path.join(self._folder, name)) for name in self._found or ()}
        shown = {name: path for name, path in shown.items() if path not in untracked}
        files = [path for name, path in shown.items() if not name.endswith("/")]
        plain = plain_files.read_plain(files, self._artifact)
        if plain.first_error:
            return plain
        resources = [name for name, path in shown.items() if path not in plain.skipped]
        try:
            rewritten = self._rewritten(None if self._found is None else resources)
            is_plain = self._found is not None and len(files) == len(shown) and not _has_settings(rewritten)
            if is_plain and plain_files.passes_through_kustomize(plain):
                return plain
            outside = OutsideParts(self._artifact.root, store, None, may_run_programs=False)
            tree = Tree(self._folder, rewritten, outside, real=self._real)
        except BuildError as error:
            return Input(problems=[error.problem])
        found = Input(
            problems=[*plain.problems, *self._left_out(tree)],
            skipped=plain.skipped,
            unchecked=plain.unchecked,
        )
        if not found.first_error:
            found.extend(build_tree(tree, _FLUX, self._artifact.root, store))
        return found

    def with_settings(self, rendered: Input, store: Store) -> Input:
        """Objects that were read some other way, with the Kustomization's settings."""
        try:
            rewritten = self._rewritten([])
        except BuildError as error:
            return Input(problems=[error.problem])
        if not _has_settings(rewritten) or rendered.first_error:
            return rendered
        if ("namespace",) not in rewritten.added:
            del rewritten.settings["namespace"]
        rewritten.rendered = rendered
        # The objects may have come through a pipe.
        uncached = Store(allow_remote=store.allow_remote, no_cache=True)
        return build_tree(Tree(self._folder, rewritten), _FLUX, self._artifact.root, uncached)

    @cached_property
    def _found(self) -> list[str] | None:
        """The resources of the kustomization that Flux makes; None if the folder has its own."""
        if plain_files.has_kustomization(self._real, self._artifact):
            return None
        return list(plain_files.scan(self._real, self._artifact))

    def _rewritten(self, resources: list[str] | None) -> Rewritten:
        spec = Stated(self._kustomization.origin, ("spec",))
        if resources is not None:
            names = [f"./{name.removesuffix('/')}" for name in resources]
            made: Json = {"resources": names} if names else {"namespace": "_placeholder"}
            rewritten = Rewritten.of(empty_kustomization(self._folder), made)
            rewritten.added[()] = spec.at("path")
        elif isinstance((own := read_kustomization(self._folder)[0]).value, dict | None):
            rewritten = Rewritten.of(own, read_leniently(own.value or {}))
        else:
            raise BuildError(
                build_problem("it is not a mapping", "write it as a kustomization", own.locate(()))
            )
        add_settings(rewritten, dig_map(self._kustomization.body, "spec"), spec, self._folder)
        return rewritten

    def _left_out(self, tree: Tree) -> Iterator[ReadProblem]:
        artifact = self._artifact
        for path, reference in tree.references.items():
            file = path if os.path.isfile(path) else kustomization_in(path)
            if not file or not (why := artifact.why_left_out(file)):
                continue
            remedy = f"add `!{os.path.relpath(file, artifact.root)}` after the source's other ignore patterns"
            problem = build_problem(
                f"{reference.target} is not in the source's artifact, as {why}",
                "put a copy in the link's place" if artifact.is_linked(file) else remedy,
                reference.location,
            )
            if not artifact.is_known:
                message = f"unless the source's spec.ignore says otherwise, {problem.message}"
                problem = problem._replace(severity=Severity.WARNING, message=message)
            yield problem


def _has_settings(made: Rewritten) -> bool:
    return made.added.keys() != {()}
