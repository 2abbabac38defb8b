"""Runs kustomize over objects that are rendered already, as a HelmRelease's post-renderer does."""

import os
from dataclasses import replace
from typing import Any

from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.kustomize.build import build_tree
from kube_rehearse.manifests.kustomize.rewriting import Rewritten, Stated
from kube_rehearse.manifests.kustomize.tree import Tree, empty_kustomization, strings_of
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.values import Json, Unknown, dig_maps

# It exists only in the temporary copy, so that a patch can name no file of this machine's.
_FOLDER = os.path.join(os.sep, "post-renderer")
_IMAGE_FIELDS = ("name", "newName", "newTag", "digest")


def post_render(rendered: Input, settings: Json, stated: Stated) -> Input:
    """`settings` holds `patches` and `images`, and `stated` is where. Order and origins are kept."""
    patches = [_only(patch, ("patch", "target")) for patch in dig_maps(settings, "patches")]
    images = [_only(image, _IMAGE_FIELDS) for image in dig_maps(settings, "images")]
    if not (patches or images) or not rendered.manifests or rendered.first_error:
        return rendered
    own = {"patches": patches, "images": images, "sortOptions": {"order": "fifo"}}
    rewritten = Rewritten.of(empty_kustomization(_FOLDER), own)
    rewritten.added[()], rewritten.rendered = stated, rendered.manifests
    return rebuilt(
        rendered, build_tree(Tree(_FOLDER, rewritten), DIALECTS["flux"], _FOLDER, allow_remote=False)
    )


def rebuilt(rendered: Input, built: Input) -> Input:
    """`built`, with all that was known of the objects before they went through kustomize."""
    strings = (text for manifest in rendered.manifests for _, text in strings_of(manifest.body))
    unknown = {str(text): text for text in strings if isinstance(text, Unknown)}
    manifests = [
        Manifest(_restored(one.body, unknown) if unknown else one.body, one.origin) for one in built.manifests
    ]
    unstable = {id_of(manifest.body): paths for manifest, paths in rendered.unstable.items()}
    return replace(
        rendered,
        manifests=manifests,
        problems=rendered.problems + built.problems,
        omissions=rendered.omissions + built.omissions,
        ignore_comments=rendered.ignore_comments + built.ignore_comments,
        unstable={one: unstable[id_of(one.body)] for one in manifests if id_of(one.body) in unstable},
    )


def _only(entry: Json, names: tuple[str, ...]) -> Json:
    return {name: entry[name] for name in names if name in entry}


def _restored(value: Any, unknown: dict[str, Unknown]) -> Any:
    if isinstance(value, dict):
        return {key: _restored(item, unknown) for key, item in value.items()}
    if isinstance(value, list):
        return [_restored(item, unknown) for item in value]
    return unknown.get(value, value) if isinstance(value, str) else value
