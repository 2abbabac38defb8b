"""A kustomization's patches: whom each one is for, and where it writes each field."""

import re
from collections.abc import Iterator
from dataclasses import replace
from textwrap import indent
from typing import Any, NamedTuple

from kube_rehearse.manifests.kustomize.rewriting import Rewritten
from kube_rehearse.manifests.kustomize.tree import Layer, Tree
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import documents_of
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.model.findings import Location
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.sources import Origin
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_text

_LITERAL_BLOCK = re.compile(r"\|[-+]?\s*(?:#.*)?$")
_WILDCARD = re.compile(r"\.[*+]")
_PATTERN_SYNTAX = re.compile(r"[\\\[\]()*+?{}]")


class Written(NamedTuple):
    """As much of a field as one file holds."""

    depth: int
    """How many parts of the field's path are there."""
    value: Any
    origin: Origin
    path: FieldPath

    @property
    def location(self) -> Location:
        return self.origin.locate(self.path)


class Patch(NamedTuple):
    target: Json
    origin: TextOrigin
    entry: FieldPath | None = None
    """Where it is in `origin`, for an inline patch whose own lines cannot be told apart."""
    value: Any = None

    def is_for(self, kind: str, names: list[str]) -> bool:
        if not self.target:
            stated = id_of(dig_map(self.value))
            return stated.kind == kind and stated.name in names
        pattern = dig_text(self.target, "name")
        return _matches(dig_text(self.target, "kind"), kind) and any(
            _matches(pattern, name) for name in names
        )

    def writes(self, path: FieldPath, built: Json) -> Iterator[Written]:
        """The last write first."""
        if isinstance(self.value, list):
            found = (
                _operation(self.origin, self.value, n, path, built) for n in reversed(range(len(self.value)))
            )
        else:
            found = (written_in(self.origin, value, path, built) for value in (self.value,))
        return (one._replace(path=self.entry or one.path) for one in found if one)


def written_in(origin: Origin, value: Any, path: FieldPath, built: Any) -> Written:
    own = translate(path, built, value)
    return Written(len(own), dig(value, *own), origin, own)


def patches_of(layer: Layer, tree: Tree) -> Iterator[Patch]:
    for section in ("patchesStrategicMerge", "patches", "patchesJson6902"):
        for index, entry in enumerate(dig_list(layer.settings, section)):
            target = dig_map(entry, "target")
            text = entry if isinstance(entry, str) else dig_text(entry, "patch")
            origins = tree.documents_in(layer.folder, dig_text(entry, "path") or text)
            yield from (Patch(target, origin, value=origin.document.parsed.value) for origin in origins)
            if text and not origins:
                yield from _inline(layer, (section, index, "patch"), target, text)


def _inline(layer: Layer, path: FieldPath, target: Json, text: str) -> Iterator[Patch]:
    if isinstance(layer.origin, Rewritten) and layer.origin.stated_at(path):
        documents = documents_of(text, Grammar.KUSTOMIZE)
        yield from (Patch(target, layer.origin, path, document.parsed.value) for document in documents)
        return
    outer = layer.origin.document
    line = outer.find(path).line
    first = outer.line_text(line + 1)
    in_place = first.strip() and _LITERAL_BLOCK.search(outer.line_text(line)) and "---" not in text
    if in_place:
        text = indent(text, " " * (len(first) - len(first.lstrip(" "))))
    for document in documents_of(text, Grammar.KUSTOMIZE):
        if in_place:
            moved = replace(document, line=outer.line + line + 1 + document.line)
            origin = TextOrigin(layer.origin.file, None, moved)
            yield Patch(target, origin, value=document.parsed.value)
        else:
            yield Patch(target, layer.origin, path, document.parsed.value)


def _operation(
    origin: TextOrigin, operations: Any, index: int, path: FieldPath, built: Json
) -> Written | None:
    """What one operation of a JSON patch writes of the field."""
    operation = dig_map(operations, index)
    pointer = [
        part.replace("~1", "/").replace("~0", "~") for part in dig_text(operation, "path").split("/")[1:]
    ]
    if "value" not in operation or len(pointer) > len(path):
        return None
    holder = dig(built, *path[: len(pointer)])
    for stated, part in zip(pointer, path, strict=False):
        if stated != str(part) and not (
            stated == "-" and isinstance(part, int) and holder == operation["value"]
        ):
            return None
    inner = written_in(origin, operation["value"], path[len(pointer) :], holder)
    return inner._replace(depth=len(pointer) + inner.depth, path=(index, "value", *inner.path))


def _matches(pattern: str, text: str) -> bool:
    """Targets are regular expressions. They are not run, as one could take for ever: a doubt is a match."""
    if not pattern or _PATTERN_SYNTAX.search(_WILDCARD.sub("", pattern)):
        return True
    for choice in pattern.strip("^$").split("|"):
        first, *others = _WILDCARD.split(choice)
        if text.startswith(first) and all(part in text for part in others) if others else text == first:
            return True
    return False
