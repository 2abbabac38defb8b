"""The files that a Flux source stands for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.following.application import Surroundings
from kube_rehearse.following.declarations import (
    ARTIFACT_GENERATOR,
    GIT_REPOSITORY,
    OCI_REPOSITORY,
    SOURCE_GROUP,
    branch_of,
)
from kube_rehearse.following.flux.artifacts import Assembly, generated_as
from kube_rehearse.following.paths import from_top
from kube_rehearse.following.roots import BOOTSTRAP
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input, Manifest, Origin
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text
from kube_rehearse.remote.errors import UnavailableError

_VERSION = re.compile(r"v?\d+\.\d+")
_DEEPEST = 8
"""Sources that are made of sources."""


class Source(NamedTuple):
    folder: Path
    body: Json | None = None
    """The object, whose settings decide which files reach the controller."""
    assembly: Assembly | None = None
    """Where the folder is a copy, put together from other sources."""
    prefix: str = "."
    """Where it is this repository, the folder of it that the source holds."""

    def is_own(self, around: Surroundings) -> bool:
        return self.folder == (around.tree.top if self.prefix == "." else around.tree.top / self.prefix)

    def from_repository_top(self, paths: frozenset[str]) -> frozenset[str]:
        return paths if self.prefix == "." else frozenset(from_top(f"{self.prefix}/{one}") for one in paths)


def referred_to(reference: Json, holder: Json) -> ObjectId:
    namespace = dig_text(reference, "namespace") or id_of(holder).namespace
    return ObjectId(SOURCE_GROUP, dig_text(reference, "kind"), namespace, dig_text(reference, "name"))


def source_of(source_id: ObjectId, around: Surroundings, depth: int = 0, *, path: str = "") -> Source:
    """`path` is what is wanted of it."""
    if depth > _DEEPEST:
        raise UnavailableError(f"{source_id} is made from itself", "Break the circle of sources.")
    if source_id.kind == "ExternalArtifact":
        return _generated(source_id, around, depth)
    found = around.find(source_id)
    if source_id.group_kind != GIT_REPOSITORY and _is_pushed_from_here(source_id, found, around):
        prefix = around.repositories.pushed or "."
        return Source(around.tree.top / prefix, prefix=prefix)
    # Bootstrapping makes this one, often without a file.
    if source_id.name == BOOTSTRAP and found is None:
        return Source(around.tree.top)
    if found is None:
        raise not_defined(source_id)
    spec = dig_map(found.body, "spec")
    source = Source(_folder_of(source_id, spec, path, around), found.body)
    if not (includes := dig_maps(spec, "include")):
        return source
    assembly = Assembly(around.repositories.new_folder())
    assembly.copy(source.folder, None, ".", ".")
    for include in includes:
        name = dig_text(include, "repository", "name")
        other = source_of(source_id._replace(name=name), around, depth + 1)
        target = from_top(dig_text(include, "toPath") or name)
        assembly.copy(other.folder, other.assembly, from_top(dig_text(include, "fromPath")), target)
    return Source(assembly.folder, found.body, assembly)


def _is_pushed_from_here(source_id: ObjectId, found: Manifest | None, around: Surroundings) -> bool:
    """A digest or a version stays where it is, whatever is merged."""
    spec = dig_map(found.body, "spec") if found else {}
    ref = dig_map(spec, "ref")
    follows_branch = not (ref.get("digest") or ref.get("semver") or _VERSION.match(dig_text(ref, "tag")))
    is_own = follows_branch and around.repositories.is_pushed_to(dig_text(spec, "url"))
    return is_own or source_id.name == BOOTSTRAP


def not_defined(object_id: ObjectId) -> UnavailableError:
    return UnavailableError(
        f"{object_id} is not among what the cluster's root leads to",
        "Check its name. If it is applied by hand, add its file to the cluster's `root` in the config.",
    )


def _folder_of(source_id: ObjectId, spec: Json, path: str, around: Surroundings) -> Path:
    url, ref, repositories = dig_text(spec, "url"), dig_map(spec, "ref"), around.repositories
    tag, semver, name = (dig_text(ref, key) for key in ("tag", "semver", "name"))
    if source_id.kind == OCI_REPOSITORY[1]:
        digest = dig_text(ref, "digest")
        return around.store.artifact(url, digest or ("" if semver else tag), semver="" if digest else semver)
    if source_id.group_kind != GIT_REPOSITORY:
        raise UnavailableError(
            f"the files of {source_id} cannot be fetched", "Rehearse a copy of them with -f."
        )
    # This is the order in which source-controller lets one win over another.
    if pinned := dig_text(ref, "commit") or (name if name.startswith("refs/tags/") else ""):
        return repositories.pinned(url, pinned)
    if not name and (semver or tag):
        return repositories.pinned(url, semver or tag, is_range=bool(semver))
    branch = branch_of(spec)
    is_merged_into = repositories.is_own(url) and not repositories.holds_other_files(branch, path)
    if is_merged_into or source_id.name == BOOTSTRAP:
        return around.tree.top
    return around.store.git(url, name or branch)


def _generated(source_id: ObjectId, around: Surroundings, depth: int) -> Source:
    for generator in around.find_all(ARTIFACT_GENERATOR):
        copies = generated_as(generator.body, source_id)
        if copies is None:
            continue
        aliases = {dig_text(one, "alias"): one for one in dig_maps(generator.body, "spec", "sources")}
        assembly = Assembly(around.repositories.new_folder())
        for copy in copies:
            alias, _, pattern = dig_text(copy, "from").removeprefix("@").partition("/")
            source = source_of(referred_to(aliases.get(alias, {}), generator.body), around, depth + 1)
            assembly.generate(source.folder, source.assembly, pattern, copy)
        return Source(assembly.folder, {"kind": source_id.kind}, assembly)
    raise not_defined(source_id)


def paths_behind(source: Source, read: frozenset[str], around: Surroundings) -> frozenset[str]:
    """The paths of this repository that lie behind those read of a source."""
    if source.assembly:
        return around.tree.within(source.assembly.copied_from)
    return read if source.is_own(around) else frozenset()


@dataclass(frozen=True, slots=True)
class _Copied:
    """An object's place in the files that an artifact was copied from."""

    copy: Origin
    originals: Mapping[str, str]

    @property
    def file(self) -> str:
        return self.originals.get(self.copy.file, self.copy.file)

    @property
    def template(self) -> str | None:
        return self.copy.template

    def locate(self, path: FieldPath) -> Location:
        return _original(self.copy.locate(path), self.originals)


def in_original_files(built: Input, source: Source) -> Input:
    if source.assembly is None:
        return built
    originals = source.assembly.originals
    return replace(
        built,
        manifests=[Manifest(one.body, _Copied(one.origin, originals)) for one in built.manifests],
        problems=[one._replace(location=_original(one.location, originals)) for one in built.problems],
        ignore_comments=[(_original(place, originals), text) for place, text in built.ignore_comments],
    )


def _original(location: Location, originals: Mapping[str, str]) -> Location:
    return location._replace(file=originals.get(location.file, location.file))
