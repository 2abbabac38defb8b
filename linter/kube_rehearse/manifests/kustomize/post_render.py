"""Runs kustomize over objects that are rendered already, as a HelmRelease's post-renderer does."""

import os

from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.kustomize.build import build_tree
from kube_rehearse.manifests.kustomize.rewriting import Rewritten, Stated
from kube_rehearse.manifests.kustomize.tree import Tree, empty_kustomization
from kube_rehearse.model.sources import Input
from kube_rehearse.model.values import Json, dig_maps
from kube_rehearse.remote.store import Store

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
    rewritten.added[()], rewritten.rendered = stated, rendered
    # What was rendered may hold a Secret's values.
    return build_tree(Tree(_FOLDER, rewritten), DIALECTS["flux"], _FOLDER, Store(no_cache=True))


def _only(entry: Json, names: tuple[str, ...]) -> Json:
    return {name: entry[name] for name in names if name in entry}
