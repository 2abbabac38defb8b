"""The kustomization that kustomize-controller writes: the source's own, with the settings added."""

import os
import re
from typing import Any

from kube_rehearse.manifests.kustomize.failures import BuildError, build_problem
from kube_rehearse.manifests.kustomize.rewriting import Rewritten, Stated
from kube_rehearse.model.values import Json, dig_list, dig_maps, without

_NAMES = {"targetNamespace": "namespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix"}
_NOT_LOCAL = re.compile(r"(?:git::|gh:|ssh://|https?://|git@|github\.com[:/]|(?:file://)?/)", re.IGNORECASE)


def _fields(names: str, **nested: Any) -> Json:
    return dict.fromkeys(names.split()) | nested


# kustomize's Go types. A list has the shape of its items; `str` takes numbers and booleans as text too.
_TEXTS = {"*": str}
_ID = "group version kind name namespace"
_SELECTOR = _fields(_ID, labelSelector=str, annotationSelector=str)
_PATCH = {"path": str, "patch": str, "target": _SELECTOR, "options": None}
_IMAGE = dict.fromkeys(("name", "newName", "tagSuffix", "newTag", "digest"), str)
_OPTIONS = "disableNameSuffixHash immutable"
_GENERATOR = _fields(
    "namespace name behavior literals files envs env", options=_fields(f"{_OPTIONS} labels annotations")
)
_FIELD_OPTIONS = _fields("delimiter index encoding create")
_KUSTOMIZATION = _fields(
    "apiVersion kind vars sortOptions helmGlobals helmCharts helmChartInflationGenerator",
    **dict.fromkeys(
        ("namePrefix", "nameSuffix", "namespace", "resources", "components", "crds", "bases"), str
    ),
    **dict.fromkeys(("configurations", "generators", "transformers", "validators", "buildMetadata"), str),
    **dict.fromkeys(("openapi", "commonLabels", "commonAnnotations"), _TEXTS),
    metadata={"name": str, "namespace": str, "labels": _TEXTS, "annotations": _TEXTS},
    labels=_fields(
        "includeSelectors includeTemplates", pairs=_TEXTS, fields=_fields("group version kind path create")
    ),
    patchesStrategicMerge=str,
    patchesJson6902=_PATCH,
    patches=_PATCH,
    images=_IMAGE,
    imageTags=_IMAGE,
    replacements=_fields(
        "path sourceValue",
        source=_fields(f"{_ID} fieldPath", options=_FIELD_OPTIONS),
        targets=_fields("fieldPaths", select=_SELECTOR, reject=_SELECTOR, options=_FIELD_OPTIONS),
    ),
    replicas={"name": str, "count": None},
    configMapGenerator=_GENERATOR,
    secretGenerator={**_GENERATOR, "type": str},
    generatorOptions=_fields(_OPTIONS, labels=_TEXTS, annotations=_TEXTS),
)


def read_leniently(settings: Json) -> Json:
    """Flux drops the fields that kustomize would refuse as unknown, and takes `newTag: 2` as text."""
    kept: Json = _as_shape(settings, _KUSTOMIZATION)
    if not kept.get("resources"):
        # Flux sets this so that kustomize does not refuse the file as empty.
        kept["buildMetadata"] = ["originAnnotations"]
    return kept


def add_settings(rewritten: Rewritten, spec: Json, stated: Stated, folder: str) -> None:
    """`stated` is the Kustomization's `spec`."""
    for name, own_name in _NAMES.items():
        if spec.get(name):
            rewritten.put(own_name, spec[name], stated.at(name))
    for index, patch in enumerate(dig_maps(spec, "patches")):
        entry = _as_shape(without(patch, "path", "options"), _PATCH)
        rewritten.append("patches", entry, stated.at("patches", index))
    for index, component in enumerate(map(str, dig_list(spec, "components"))):
        place = stated.at("components", index)
        if _NOT_LOCAL.match(component):
            remedy = "give the component's path from spec.path"
            raise BuildError(build_problem("a component must be local and relative", remedy, place.location))
        if spec.get("ignoreMissingComponents") is not True or os.path.exists(os.path.join(folder, component)):
            rewritten.append("components", component, place)
    for index, image in enumerate(dig_maps(spec, "images")):
        _set_image(rewritten, _as_shape(without(image, "tagSuffix"), _IMAGE), stated.at("images", index))
    if spec.get("buildMetadata"):
        rewritten.put("buildMetadata", spec["buildMetadata"], stated.at("buildMetadata"))


def _set_image(rewritten: Rewritten, image: Json, stated: Stated) -> None:
    """An entry of that name keeps what the Kustomization does not set. Tag and digest count as one."""
    images = dig_maps(rewritten.settings, "images")
    index = next((index for index, own in enumerate(images) if own.get("name") == image.get("name")), None)
    if index is None:
        rewritten.append("images", image, stated)
        return
    given = {name: value for name, value in image.items() if value}
    kept = (
        without(images[index], "newTag", "digest") if given.keys() & {"newTag", "digest"} else images[index]
    )
    rewritten.settings["images"] = [*images[:index], kept | given, *images[index + 1 :]]
    rewritten.added["images", index] = stated


def _as_shape(value: Any, shape: Any) -> Any:
    if isinstance(value, list):
        return [_as_shape(item, shape) for item in value]
    if shape is str and isinstance(value, bool | int | float):
        return f"{value:.7g}" if isinstance(value, float) else str(value).lower()
    if not isinstance(value, dict) or not isinstance(shape, dict):
        return value
    if "*" in shape:
        return {key: _as_shape(item, shape["*"]) for key, item in value.items()}
    known = (
        (key if key in shape else _in_any_case(key, shape), item)
        for key, item in value.items()
        if item is not None
    )
    return {name: _as_shape(item, shape[name]) for name, item in known if name}


def _in_any_case(key: str, shape: Json) -> str | None:
    return next((name for name in shape if name.casefold() == key.casefold()), None)
