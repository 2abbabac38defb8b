"""The input as Flux builds it: with a Kustomization's namespace, patches, images and components."""

import os
from pathlib import Path

from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import STDIN, entries_of
from kube_rehearse.manifests.gitops.applications import manifests_at, sources_of
from kube_rehearse.manifests.load import load
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Json, dig_list, dig_map

# A Kustomization's settings, and what kustomize calls them.
_SETTINGS = {
    "targetNamespace": "namespace",
    "namePrefix": "namePrefix",
    "nameSuffix": "nameSuffix",
    "patches": "patches",
    "images": "images",
    "components": "components",
}


def load_for_flux(options: InputOptions, kustomization: Json) -> Input:
    spec = dig_map(kustomization, "spec")
    settings = {key: spec[name] for name, key in _SETTINGS.items() if spec.get(name)}
    loaded = load(options, "flux", builds=not settings)
    if not settings or loaded.first_error:
        return loaded
    from kube_rehearse.manifests.kustomize.overlay import Edits, build_overlay

    source = _source_folder(options)
    if "components" in settings:
        required = spec.get("ignoreMissingComponents") is not True
        settings["components"] = [
            path for path in _components(spec, source) if required or os.path.exists(path)
        ]
    fields: dict[str, FieldPath] = {key: ("spec", name) for name, key in _SETTINGS.items()}
    edits = Edits("flux", kustomization, source, settings, fields)
    return build_overlay(loaded, _kustomizations(options), edits, options)


def components_of(options: InputOptions) -> list[str]:
    """The folders that the applications of `application` may add to the input."""
    try:
        found = manifests_at(options.application) if options.application else []
    except CannotRunError:
        return []
    source = _source_folder(options)
    settings = [dig_map(one.body, "spec") for one in found if one.body["kind"] == "Kustomization"]
    settings += (dig_map(its, "kustomize") for one in found for its in sources_of(one.body))
    paths = (os.path.normpath(path) for one in settings for path in _components(one, source))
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
