"""The input as Flux builds it: with a Kustomization's namespace, patches, images and components."""

import json
import os
import re
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kube_rehearse.manifests.applications import applications_at
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import STDIN, entries_of, kustomization_in
from kube_rehearse.manifests.load import load
from kube_rehearse.manifests.unknowns import is_encrypted
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.sources import Input, Manifest, Origin, ReadProblem
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text

# A Kustomization's settings, and what kustomize calls them.
_SETTINGS = {
    "targetNamespace": "namespace",
    "namePrefix": "namePrefix",
    "nameSuffix": "nameSuffix",
    "patches": "patches",
    "images": "images",
    "components": "components",
}
_PLAIN_FILE, _OVERLAY_FILE = "plain.yaml", "kustomization.yaml"
_NOT_PRINTABLE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff]")


def load_for_flux(options: InputOptions, kustomization: Json) -> Input:
    """Flux edits the source's own kustomization. We never write there, so an overlay stands in."""
    spec = dig_map(kustomization, "spec")
    settings = {name: spec[name] for name in _SETTINGS if spec.get(name)}
    loaded = load(options, "flux", builds=not settings)
    if not settings or loaded.first_error:
        return loaded
    from kube_rehearse.manifests.kustomize.build import build

    source = _source_folder(options)
    _allow_for_own_kustomization(settings, source)
    with tempfile.TemporaryDirectory(prefix="rehearse-flux-") as temporary:
        folder = os.path.realpath(temporary)
        if "components" in settings:
            required = spec.get("ignoreMissingComponents") is not True
            paths = [path for path in _components(spec, source) if required or os.path.exists(path)]
            settings["components"] = [_seen_from(folder, path) for path in paths]
        resources = [_seen_from(folder, path) for path in _kustomizations(options)]
        overlay = _Overlay(folder, loaded.manifests, list(settings), options, kustomization)
        overlay.write(settings, resources)
        built = build(folder, "flux", allow_remote=options.allow_remote, beside=source)
    manifests = [Manifest(one.body, _Overlaid(overlay, one.origin, one.body)) for one in built.manifests]
    problems = loaded.problems + [overlay.retold(problem) for problem in built.problems]
    comments = loaded.ignore_comments + [(overlay.traced(at), text) for at, text in built.ignore_comments]
    return replace(loaded, manifests=manifests, problems=problems, ignore_comments=comments)


def components_of(options: InputOptions) -> list[str]:
    """The folders that the Kustomizations of `application` may add to the input."""
    try:
        found = applications_at(options.application, "flux") if options.application else []
    except CannotRunError:
        return []
    source = _source_folder(options)
    paths = (
        os.path.normpath(path) for one in found for path in _components(dig_map(one.body, "spec"), source)
    )
    return list(dict.fromkeys(paths))


def _source_folder(options: InputOptions) -> str:
    """What stands for the Kustomization's `spec.path`."""
    first = options.kustomize or next((path for path in options.files if path != STDIN), ".")
    return first if Path(first).is_dir() else str(Path(first).parent)


def _kustomizations(options: InputOptions) -> list[str]:
    """These are built with the overlay, as patches may name an object as it was before a hash or a prefix."""
    entries = (
        entry
        for path in options.files
        for entry in entries_of(path, DIALECTS["flux"], recursive=True, missing_ok=True)
    )
    named = [options.kustomize] if options.kustomize else []
    return named + [entry.path for entry in entries if entry.is_kustomization]


def _components(spec: Json, source: str) -> list[str]:
    return [str(Path(source, str(component))) for component in dig_list(spec, "components")]


def _seen_from(folder: str, path: str) -> str:
    """kustomize takes no absolute path."""
    return os.path.relpath(os.path.realpath(path.replace("\0", "")), folder)


def _allow_for_own_kustomization(settings: Json, source: str) -> None:
    """Where Flux overrides a setting of the source's kustomization, an overlay comes on top of it."""
    from kube_rehearse.manifests.kustomize.tree import Tree

    own = Tree(source).top.settings if kustomization_in(source) else None
    for name in ("namePrefix", "nameSuffix"):
        if name in settings and dig_text(own, name):
            raise CannotRunError(
                f"the Kustomization overrides the {name} of {source}, which cannot be rehearsed: "
                "pipe `flux build kustomization` to `-f -`, and give --release in place of --application"
            )
    if "images" in settings:
        renamed = {dig_text(image, "name"): image.get("newName") for image in dig_maps(own, "images")}
        settings["images"] = [
            {**image, "name": renamed.get(dig_text(image, "name")) or image.get("name")}
            for image in dig_maps(settings, "images")
        ]


def _one_line(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _NOT_PRINTABLE_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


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
    settings: list[str]
    options: InputOptions
    kustomization: Json

    def write(self, settings: Json, resources: list[str]) -> None:
        lines = [f"{_SETTINGS[name]}: {_one_line(value)}\n" for name, value in settings.items()]
        lines.append(f"resources: {_one_line([_PLAIN_FILE, *resources])}\n")
        objects = [f"---\n{_one_line(_still_encrypted(manifest.body))}\n" for manifest in self.plain]
        for name, parts in ((_OVERLAY_FILE, lines), (_PLAIN_FILE, objects)):
            Path(self.folder, name).write_text("".join(parts), encoding="utf-8", errors="replace")

    def traced(self, location: Location, path: FieldPath = (), built: Json | None = None) -> Location:
        file = Path(location.file)
        if file == Path(self.folder, _PLAIN_FILE):
            manifest = self.plain[(location.line - 1) // 2]
            return manifest.origin.locate(translate(path, built, manifest.body) or ("metadata", "name"))
        if file == Path(self.folder, _OVERLAY_FILE):
            setting = self.settings[location.line - 1 : location.line]
            return self._origin.locate(("spec", *setting)) if self._origin else Location("<Kustomization>")
        return replace(location, file=os.path.relpath(file)) if file.is_absolute() else location

    def retold(self, problem: ReadProblem) -> ReadProblem:
        def place(match: re.Match[str]) -> str:
            location = self.traced(Location(match[1], int(match[2])))
            return f"{location.file}:{location.line}"

        message = re.sub(rf"({re.escape(self.folder)}/[\w.]+):(\d+)", place, problem.message)
        remedy = problem.remedy
        if Path(self.folder).name in remedy:
            remedy = "Run `flux build kustomization --dry-run` for the whole message."
        message = message.replace(self.folder, "<overlay>")
        return replace(problem, message=message, remedy=remedy, location=self.traced(problem.location))

    @cached_property
    def _origin(self) -> Origin | None:
        file = self.options.application
        found = applications_at(file, "flux") if file and os.path.exists(file) else []
        return next((one.origin for one in found if id_of(one.body) == id_of(self.kustomization)), None)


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
