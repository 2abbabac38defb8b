"""Builds an input with the settings that a controller adds to its kustomization.

The controllers edit the source's own kustomization. We never write there, so an overlay stands in.
"""

import os
import re
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.manifests.files import kustomization_in
from kube_rehearse.manifests.gitops.applications import applications_at
from kube_rehearse.manifests.kustomize.build import build
from kube_rehearse.manifests.kustomize.tree import Tree
from kube_rehearse.manifests.syntax.writing import as_json
from kube_rehearse.manifests.unknowns import is_encrypted
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.sources import Input, Manifest, Origin, ReadProblem
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text

_PLAIN_FILE, _OVERLAY_FILE = "plain.yaml", "kustomization.yaml"
_OWN_BUILD_COMMANDS = {"flux": "flux build kustomization --dry-run", "argocd": "argocd app manifests --local"}


class Edits(NamedTuple):
    """What an Application or a Flux Kustomization adds to the kustomization in `source`."""

    applier: str
    application: Json
    source: str
    settings: Json
    """As kustomize names them. The paths of `components` start from the working directory."""
    fields: dict[str, FieldPath]
    """Where the application states each."""


def build_overlay(loaded: Input, kustomizations: list[str], edits: Edits, options: InputOptions) -> Input:
    """`loaded` holds the input's plain files."""
    settings = _on_top_of_source(edits)
    with tempfile.TemporaryDirectory(prefix="rehearse-overlay-") as temporary:
        folder = os.path.realpath(temporary)
        if "components" in settings:
            settings["components"] = [_seen_from(folder, path) for path in settings["components"]]
        overlay = _Overlay(folder, loaded.manifests, edits, options.application)
        overlay.write(settings, [_seen_from(folder, path) for path in kustomizations])
        built = build(folder, edits.applier, allow_remote=options.allow_remote, beside=edits.source)
    manifests = [Manifest(one.body, _Overlaid(overlay, one.origin, one.body)) for one in built.manifests]
    problems = loaded.problems + [overlay.retold(problem) for problem in built.problems]
    comments = loaded.ignore_comments + [(overlay.traced(at), text) for at, text in built.ignore_comments]
    return replace(loaded, manifests=manifests, problems=problems, ignore_comments=comments)


def _seen_from(folder: str, path: str) -> str:
    """kustomize takes no absolute path."""
    return os.path.relpath(os.path.realpath(path.replace("\0", "")), folder)


def _on_top_of_source(edits: Edits) -> Json:
    """Where a controller overrides a setting of the source's kustomization, an overlay adds to it."""
    settings = dict(edits.settings)
    own = Tree(edits.source).top.settings if kustomization_in(edits.source) else None
    for name in ("namePrefix", "nameSuffix"):
        if name in settings and dig_text(own, name):
            raise CannotRunError(
                f"the {edits.application['kind']} overrides the {name} of {edits.source}, which cannot be "
                f"rehearsed: pipe `{_OWN_BUILD_COMMANDS[edits.applier]}` to `-f -`, "
                "and give --release in place of --application"
            )
    if "images" in settings:
        renamed = {dig_text(image, "name"): image.get("newName") for image in dig_maps(own, "images")}
        settings["images"] = [
            {**image, "name": renamed.get(dig_text(image, "name")) or image.get("name")}
            for image in dig_maps(settings, "images")
        ]
    return settings


def _still_encrypted(body: Json) -> Json:
    """Reading takes the `sops` block off, and needs it again to see that values are encrypted."""
    values = (*dig_map(body, "data").values(), *dig_map(body, "stringData").values())
    encrypted = next((value for value in values if isinstance(value, str) and is_encrypted(value)), None)
    return {**body, "sops": {"mac": encrypted}} if encrypted else body


@dataclass(eq=False)
class _Overlay:
    """Its files have one object or setting to a line, so that a line leads back to the source."""

    folder: str
    plain: list[Manifest]
    edits: Edits
    application_path: str | None

    def write(self, settings: Json, resources: list[str]) -> None:
        lines = [f"{name}: {as_json(value)}\n" for name, value in settings.items()]
        lines.append(f"resources: {as_json([_PLAIN_FILE, *resources])}\n")
        objects = [f"---\n{as_json(_still_encrypted(manifest.body))}\n" for manifest in self.plain]
        for name, parts in ((_OVERLAY_FILE, lines), (_PLAIN_FILE, objects)):
            Path(self.folder, name).write_text("".join(parts), encoding="utf-8", errors="replace")

    def traced(self, location: Location, path: FieldPath = (), built: Json | None = None) -> Location:
        file = Path(location.file)
        if file == Path(self.folder, _PLAIN_FILE):
            manifest = self.plain[(location.line - 1) // 2]
            return manifest.origin.locate(translate(path, built, manifest.body) or ("metadata", "name"))
        if file == Path(self.folder, _OVERLAY_FILE):
            names = list(self.edits.settings)[location.line - 1 : location.line]
            field = self.edits.fields[names[0]] if names else ("spec",)
            return (
                self._origin.locate(field)
                if self._origin
                else Location(f"<{self.edits.application['kind']}>")
            )
        return location._replace(file=os.path.relpath(file)) if file.is_absolute() else location

    def retold(self, problem: ReadProblem) -> ReadProblem:
        def place(match: re.Match[str]) -> str:
            location = self.traced(Location(match[1], int(match[2])))
            return f"{location.file}:{location.line}"

        message = re.sub(rf"({re.escape(self.folder)}/[\w.]+):(\d+)", place, problem.message)
        remedy = problem.remedy
        if Path(self.folder).name in remedy:
            remedy = f"run `{_OWN_BUILD_COMMANDS[self.edits.applier]}` for the whole message"
        message = message.replace(self.folder, "<overlay>")
        return problem._replace(message=message, remedy=remedy, location=self.traced(problem.location))

    @cached_property
    def _origin(self) -> Origin | None:
        path = self.application_path
        found = applications_at(path, self.edits.applier) if path and os.path.exists(path) else []
        return next((one.origin for one in found if id_of(one.body) == id_of(self.edits.application)), None)


@dataclass(frozen=True, slots=True, eq=False)
class _Overlaid:
    overlay: _Overlay
    inner: Origin
    built: Json
    template: None = None

    @property
    def file(self) -> str:
        return self.locate(("metadata", "name")).file

    def locate(self, path: FieldPath) -> Location:
        return self.overlay.traced(self.inner.locate(path), path, self.built)
