"""The input as Argo CD builds it: with the `kustomize` settings of an Application's source."""

import os
import re
from pathlib import Path
from typing import Any

from kube_rehearse.manifests.files import kustomization_in, read_bytes
from kube_rehearse.manifests.gitops.applications import sources_of
from kube_rehearse.manifests.load import load
from kube_rehearse.manifests.syntax.documents import decode
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input
from kube_rehearse.model.targets import InputOptions
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text, without

_UNCHANGED = ("namespace", "namePrefix", "nameSuffix", "commonAnnotations")
_BUILD_VARIABLE = re.compile(r"\$(ARGOCD_\w+)")


def load_for_argo(options: InputOptions, application: Json) -> Input:
    """Any input but one kustomization is taken to be rendered already."""
    sources = sources_of(application)
    # Of several sources, the input does not say which it is.
    own = dig_map(sources, 0, "kustomize") if len(sources) == 1 else {}
    folders = [path for path in (options.kustomize, *options.files) if path]
    source = folders[0] if len(folders) == 1 and kustomization_in(folders[0]) else None
    if not source or not (settings := _settings(own, source)):
        return load(options, "argocd")
    from kube_rehearse.manifests.kustomize.overlay import Edits, build_overlay

    place: FieldPath = ("sources", 0) if dig_list(application, "spec", "sources") else ("source",)
    fields = {
        key: ("spec", *place, "kustomize", "commonLabels" if key == "labels" else key) for key in settings
    }
    return build_overlay(Input(), [source], Edits("argocd", application, source, settings, fields), options)


def _settings(own: Json, source: str) -> Json:
    components = [os.path.join(source, str(name)) for name in dig_list(own, "components")]
    required = own.get("ignoreMissingComponents") is not True
    settings = {
        **{key: own.get(key) for key in _UNCHANGED},
        "labels": _labels(own),
        "images": [_image(str(text)) for text in dig_list(own, "images")],
        "replicas": [{**one, "count": _count(one.get("count"))} for one in dig_maps(own, "replicas")],
        "patches": [_inline(patch, source) for patch in dig_maps(own, "patches")],
        "components": [path for path in components if required or os.path.exists(path)],
    }
    return {key: value for key, value in settings.items() if value}


def _labels(own: Json) -> list[Json]:
    pairs = {key: _as_unknown(str(value)) for key, value in dig_map(own, "commonLabels").items()}
    in_selectors = own.get("labelWithoutSelector") is not True
    in_templates = own.get("labelIncludeTemplates") is True
    return (
        [{"pairs": pairs, "includeSelectors": in_selectors, "includeTemplates": in_templates}]
        if pairs
        else []
    )


def _as_unknown(text: str) -> str:
    """Argo CD fills in its build variables. With braces, they are read as unknown."""
    return _BUILD_VARIABLE.sub(r"${\1}", text)


def _image(text: str) -> Json:
    """`[NAME=]IMAGE[:TAG][@DIGEST]`"""
    name, _, image = _as_unknown(text).rpartition("=")
    image, _, digest = image.partition("@")
    image, tag = image.rsplit(":", 1) if ":" in image.rpartition("/")[2] else (image, "")
    parts = {"name": name or image, "newName": name and image, "newTag": tag, "digest": digest}
    return {key: value for key, value in parts.items() if value}


def _count(value: Any) -> Any:
    return int(value) if isinstance(value, str) and re.fullmatch("[0-9]{1,9}", value) else value


def _inline(patch: Json, source: str) -> Json:
    """The overlay is elsewhere, and may not read the source's files."""
    path = os.path.join(source, dig_text(patch, "path"))
    if not os.path.isfile(path) or not Path(path).resolve().is_relative_to(Path(source).resolve()):
        return patch
    return {**without(patch, "path"), "patch": decode(read_bytes(path) or b"")}
