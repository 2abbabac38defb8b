"""Traces a built object's fields back to the resource, patch or kustomization that set them."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from kube_rehearse.manifests.kustomize.patches import Patch, Written, patches_of, written_in
from kube_rehearse.manifests.kustomize.rewriting import Rewritten
from kube_rehearse.manifests.kustomize.tree import Layer, Tree
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.model.display import is_secret_field
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Origin
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text

_GENERATORS = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
_NEVER_RENAMED = ("CustomResourceDefinition", "Namespace", "APIService")
_HASH_SUFFIX = re.compile(r"-[a-z0-9]{10}$")
_IDENTITY = ((), ("apiVersion",), ("kind",), ("metadata",), ("metadata", "name"), ("spec",))
_SETTINGS_BY_FIELD = {
    "namespace": ("namespace",),
    "image": ("images",),
    "replicas": ("replicas",),
    "labels": ("commonLabels", "labels"),
    "matchLabels": ("commonLabels", "labels"),
    "selector": ("commonLabels", "labels"),
    "annotations": ("commonAnnotations",),
}


@dataclass(slots=True, eq=False)
class _Source:
    """An object on its way up through the layers."""

    origin: Origin
    value: Any
    kind: str
    names: list[str]
    """Every name that it has had."""
    namespace: str | None
    layers: list[Layer] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)


class Provenance:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def source_of(self, built: Json) -> _Source | None:
        wanted = id_of(built)
        names = (wanted.name, _HASH_SUFFIX.sub("", wanted.name))
        alike = [source for name in names for source in self._by_name.get((wanted.kind, name), ())]
        return next((one for one in alike if one.namespace == wanted.namespace), alike[0] if alike else None)

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[_Source]]:
        grouped = defaultdict(list)
        for source in self._sources(self.tree.top, []):
            grouped[source.kind, source.names[-1]].append(source)
        return grouped

    def _sources(self, layer: Layer, sources: list[_Source]) -> list[_Source]:
        """A component acts on what its parent has gathered, so it is handed those `sources`."""
        components = []
        for part in layer.parts:
            if isinstance(part, TextOrigin):
                sources += _resources(part)
            elif dig_text(part.settings, "kind") == "Component":
                components.append(part)
            else:
                sources += self._sources(part, [])
        for manifest in layer.origin.rendered.manifests if isinstance(layer.origin, Rewritten) else ():
            own = id_of(manifest.body)
            sources.append(_Source(manifest.origin, manifest.body, own.kind, [own.name], own.namespace))
        for section, kind in _GENERATORS.items():
            for index, entry in enumerate(dig_list(layer.settings, section)):
                origin = replace(layer.origin, path=(section, index))
                sources.append(
                    _Source(origin, entry, kind, [dig_text(entry, "name")], dig(entry, "namespace"))
                )
        for component in components:
            self._sources(component, sources)
        patches = list(patches_of(layer, self.tree))
        prefix, suffix = dig_text(layer.settings, "namePrefix"), dig_text(layer.settings, "nameSuffix")
        for source in sources:
            source.layers.append(layer)
            source.patches += [patch for patch in patches if patch.is_for(source.kind, source.names)]
            source.namespace = dig_text(layer.settings, "namespace") or source.namespace
            if (prefix or suffix) and source.kind not in _NEVER_RENAMED:
                source.names.append(prefix + source.names[-1] + suffix)
        return sources


def _resources(origin: TextOrigin) -> list[_Source]:
    value = origin.document.parsed.value
    items = dig_list(value, "items") if dig_text(value, "kind").endswith("List") else []
    origins = [replace(origin, path=("items", index)) for index in range(len(items))] or [origin]
    stated = [(one, id_of(dig_map(one.value))) for one in origins]
    return [_Source(one, one.value, own.kind, [own.name], own.namespace) for one, own in stated]


@dataclass(slots=True, eq=False)
class BuiltOrigin:
    provenance: Provenance
    built: Json

    @property
    def file(self) -> str:
        source = self.provenance.source_of(self.built)
        return source.origin.file if source and not self.provenance.tree.fetched else self.locate(()).file

    @property
    def template(self) -> str | None:
        source = self.provenance.source_of(self.built)
        return source.origin.template if source else None

    def locate(self, path: FieldPath) -> Location:
        source = self.provenance.source_of(self.built)
        if source is None:
            return self.provenance.tree.top.origin.locate(())
        location = self.provenance.tree.in_repository(self._locate(source, path))
        # A patch need not say that it is for a Secret.
        unmarked = is_secret_field(id_of(self.built), ()) and location.file != source.origin.file
        return location._replace(excerpt=None) if unmarked else location

    def _locate(self, source: _Source, path: FieldPath) -> Location:
        own = written_in(source.origin, source.value, path, self.built)
        if path in _IDENTITY:
            return own.location
        patched = [one for patch in reversed(source.patches) for one in patch.writes(path, self.built)]
        whole = [one for one in (*patched, own) if one.depth == len(path)]
        value = dig(self.built, *path)
        same = [one for one in whole if one.value == value]
        if same:
            return same[0].location
        patched_inside = isinstance(value, dict | list) and whole and whole[0] is not own
        if value is not None and not patched_inside and (setting := _setting(source, path, value)):
            return setting
        return (whole[0] if whole else _deepest(own, patched)).location


def _deepest(own: Written, patched: list[Written]) -> Written:
    return max((own, *patched), key=lambda one: one.depth)


def _setting(source: _Source, path: FieldPath, value: Any) -> Location | None:
    """The kustomization's own way to set this field, such as `images`."""
    settings = [setting for part in path[-2:] for setting in _SETTINGS_BY_FIELD.get(str(part), ())]
    for layer in reversed(source.layers):
        for setting in settings:
            if setting == "images":
                if (index := _image_entry(dig_maps(layer.settings, setting), str(value))) is not None:
                    return layer.origin.locate((setting, index))
            elif dig(layer.settings, setting):
                return layer.origin.locate((setting, path[-1]))
    return None


def _image_entry(entries: list[Json], image: str) -> int | None:
    names = [dig_text(entry, "newName") or dig_text(entry, "name") for entry in entries]
    return next((n for n, name in enumerate(names) if f"{image}:".startswith((f"{name}:", f"{name}@"))), None)
