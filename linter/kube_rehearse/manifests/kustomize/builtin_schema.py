"""Spares kustomize the reading of Kubernetes' OpenAPI schema, which is four fifths of a small build.

It reads that at the first strategic merge patch, and needs it only to merge lists of built-in kinds.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from kube_rehearse.manifests.kustomize.tree import PLUGIN_LISTS, Layer, Tree
from kube_rehearse.manifests.syntax.documents import documents_of
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.model.values import dig_list, dig_map, dig_text
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

EMPTY_SCHEMA = '{"definitions": {}}'

_UNJUDGED = (*PLUGIN_LISTS, "openapi", "crds", "patchesstrategicmerge")
# kustomize also uses the schema for a built-in object that a custom resource holds.
_NESTED_VERSION = re.compile(
    rb"""(?m)^(.*?[ {"'])apiVersion["']?: *["']?"""
    rb"""(?:v1\b|\w+/|(?!kustomize\.config|gateway\.)[\w.]+\.k8s\.io/)"""
)


def is_read_in_vain(tree: Tree, files: Iterable[bytes]) -> bool:
    """Whether there are strategic merge patches, and only for custom resources. In doubt, no."""
    sections = {str(key).casefold() for layer in tree.layers for key in dig_map(layer.settings)}
    spellings = {
        key for layer in tree.layers for key in dig_map(layer.settings) if key.casefold() == "patches"
    }
    if spellings != {"patches"} or not sections.isdisjoint(_UNJUDGED):
        return False
    kinds = [kind for layer in tree.layers for kind in _patched_kinds(layer)]
    is_custom = all(kind.isalnum() and kind not in _builtin_kinds() for kind in kinds)
    return bool(kinds) and is_custom and not any(map(_may_nest_an_object, files))


def _patched_kinds(layer: Layer) -> Iterator[str]:
    """For each strategic merge patch, its target's `kind`, which may be empty or a regular expression."""
    for entry in dig_list(layer.settings, "patches"):
        kind = dig_text(entry, "target", "kind")
        if kind.isalnum() and kind not in _builtin_kinds():
            yield kind
            continue
        documents = list(documents_of(dig_text(entry, "patch"), Grammar.KUSTOMIZE)) or [
            origin.document for origin in layer.tree.documents_in(layer.folder, dig_text(entry, "path"))
        ]
        values = [document.parsed.value for document in documents] or [None]
        has_target = set(dig_map(entry)) - {"patch", "path", "options"}
        yield from (
            kind if has_target else dig_text(one, "kind") for one in values if not isinstance(one, list)
        )


def _may_nest_an_object(data: bytes) -> bool:
    """A reference, such as a `scaleTargetRef`, has neither `metadata` nor `spec` beside its `apiVersion`."""
    for before in set(_NESTED_VERSION.findall(data)):
        indent = b"\n" + b" " * len(before)
        if before.strip(b" -") or indent + b"metadata:" in data or indent + b"spec:" in data:
            return True
    return False


@cache
def _builtin_kinds() -> frozenset[str]:
    return frozenset(kind for _, kind in BUILTIN_KINDS)
