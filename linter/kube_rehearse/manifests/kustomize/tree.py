"""What a kustomization refers to, at any depth. Read before the build, so that it fetches nothing unasked."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kube_rehearse.manifests.files import kustomization_in, read_bytes
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import Document, decode, documents_of
from kube_rehearse.manifests.syntax.errors import MAX_FILE_BYTES, LimitError
from kube_rehearse.manifests.syntax.parsed import Parsed
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath

MOST_LAYERS = 2000
DEEPEST_LAYER = 64

RESOURCE_LISTS = ("resources", "bases", "components")
PLUGIN_LISTS = ("generators", "transformers", "validators")
_FILES = ("crds", "configurations", "patchesstrategicmerge", "path", "paths", "files", "envs", "env")
_FILES_OF_PLUGINS = ("targetfilepath",)
_PARENTS_OF_FILES = (
    "patches",
    "patchesjson6902",
    "replacements",
    "openapi",
    "configmapgenerator",
    "secretgenerator",
)
_REMOTE = re.compile(r"\s*(?:git::|[a-z][a-z0-9+.-]*://|github\.com[:/]|[a-z][a-z0-9-]*@)", re.IGNORECASE)
_URL = re.compile(r"\s*https?:", re.IGNORECASE)


class Reference(NamedTuple):
    origin: TextOrigin
    path: FieldPath
    target: str

    @property
    def location(self) -> Location:
        return self.origin.locate(self.path)


@dataclass(eq=False)
class Layer:
    """One kustomization."""

    folder: str
    origin: TextOrigin
    parts: "list[Layer | TextOrigin]" = field(default_factory=list)
    """Its bases, components and resource documents, in order."""

    @property
    def settings(self) -> Any:
        return self.origin.document.parsed.value


class Tree:
    def __init__(self, folder: str) -> None:
        self.remote: list[Reference] = []
        self.missing: list[Reference] = []
        self.cycles: list[Reference] = []
        self.excess: list[Reference] = []
        self.kustomizations: list[TextOrigin] = []
        self.documents: dict[str, list[TextOrigin]] = {}
        self.files: list[str] = []
        """The real path of every file that the build reads, in the order of the references."""
        self._relative = not os.path.isabs(folder)
        self._open: list[str] = []
        self._layers = 0
        self.top = self._layer(os.path.realpath(folder), of_plugins=False)

    def documents_in(self, folder: str, target: str) -> list[TextOrigin]:
        path = os.path.normpath(os.path.join(folder, target))
        if path not in self.documents:
            self.documents[path] = self._read(path, Grammar.KUSTOMIZE) if os.path.isfile(path) else []
        return self.documents[path]

    def _read(self, path: str, grammar: Grammar) -> list[TextOrigin]:
        name = os.path.relpath(path) if self._relative else path
        if (data := read_bytes(path)) is None:
            error = LimitError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
            return [TextOrigin(name, None, Document("", 0, Parsed(None), error=error))]
        documents = documents_of(decode(data), grammar, lenient=True)
        return [TextOrigin(name, None, one) for one in documents if one.error or one.parsed.value is not None]

    def _layer(self, folder: str, *, of_plugins: bool) -> Layer:
        file = kustomization_in(folder)
        assert file is not None
        origins = self._read(file, Grammar.KUBECTL) or [
            TextOrigin(file, None, Document("\n", 0, Parsed(None)))
        ]
        layer = Layer(folder, origins[0])
        self.kustomizations += origins
        self._layers += 1
        self._open.append(folder)
        for origin in origins:
            for reference in _references(origin):
                self._follow(layer, reference, of_plugins=of_plugins)
        self._open.pop()
        return layer

    def _follow(self, layer: Layer, reference: Reference, *, of_plugins: bool) -> None:
        section = str(reference.path[0]).casefold()
        if section in RESOURCE_LISTS:
            layer.parts += self._parts(layer, reference, of_plugins=of_plugins)
        elif section in PLUGIN_LISTS:
            self._plugins(layer, reference)
        elif names_file(reference.path):
            self._note_file(layer, reference, patch=section.startswith("patches"))
        if of_plugins and section.startswith(("patches", "replacements", "transformers", "vars")):
            # An edit of a transformer's settings could give it any address.
            self.remote.append(reference)

    def _parts(self, layer: Layer, reference: Reference, *, of_plugins: bool) -> list[Layer | TextOrigin]:
        path = os.path.normpath(os.path.join(layer.folder, reference.target))
        if is_remote(reference.target, path):
            self.remote.append(reference)
        elif os.path.isfile(path):
            self.files.append(os.path.realpath(path))
            origins = self.documents_in(layer.folder, reference.target)
            for origin in origins if of_plugins else ():
                self._check_plugin(layer, reference, origin.document)
            return list(origins)
        elif not kustomization_in(path):
            self.files.append(os.path.realpath(path))
            self.missing.append(reference)
        elif (folder := os.path.realpath(path)) in self._open:
            self.cycles.append(reference)
        elif self._layers >= MOST_LAYERS or len(self._open) >= DEEPEST_LAYER:
            self.excess.append(reference)
        else:
            return [self._layer(folder, of_plugins=of_plugins)]
        return []

    def _plugins(self, layer: Layer, reference: Reference) -> None:
        """An entry is the plugin's settings themselves if it reads as a mapping, and else a path to them."""
        documents = list(documents_of(reference.target, Grammar.KUSTOMIZE, lenient=True))
        if any(one.error or isinstance(one.parsed.value, dict | list) for one in documents):
            for document in documents:
                self._check_plugin(layer, reference, document)
            if not os.path.exists(os.path.join(layer.folder, reference.target)):
                return
        self._parts(layer, reference, of_plugins=True)

    def _check_plugin(self, layer: Layer, reference: Reference, document: Document) -> None:
        if document.error:
            self.kustomizations.append(TextOrigin(reference.origin.file, None, document))
        for path, text in strings_of(document.parsed.value):
            if _last_key(path) in _FILES + _FILES_OF_PLUGINS:
                self._note_file(
                    layer, reference._replace(target=text), patch=path[-2:-1] == ("paths",), required=False
                )

    def _note_file(
        self, layer: Layer, reference: Reference, *, patch: bool = False, required: bool = True
    ) -> None:
        target = reference.target
        names = (target,) if patch else (target, target.partition("=")[2])
        paths = [path for name in names if name and os.path.exists(path := os.path.join(layer.folder, name))]
        self.files.extend(map(os.path.realpath, paths))
        if any(map(_URL.match, names)):
            self.remote.append(reference)
        elif not paths and required and not _is_inline(target):
            self.missing.append(reference)
        elif patch:
            self.documents_in(layer.folder, target)


def is_remote(target: str, path: str) -> bool:
    """`path` is where the resource would be if it were local."""
    return bool(_URL.match(target) or (_REMOTE.match(target) and not os.path.isfile(path)))


def strings_of(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings_of(item, (*path, key))


def _references(origin: TextOrigin) -> Iterator[Reference]:
    return (Reference(origin, path, text) for path, text in strings_of(origin.document.parsed.value) if path)


def _is_inline(text: str) -> bool:
    return "\n" in text or text.lstrip().startswith("{")


def _last_key(path: FieldPath) -> str:
    """kustomize matches its keys whatever their case."""
    return next((part.casefold() for part in reversed(path) if isinstance(part, str)), "")


def names_file(path: FieldPath) -> bool:
    keys = [part.casefold() for part in path if isinstance(part, str)]
    return (
        bool(keys)
        and keys[-1] in _FILES
        and (len(keys) == 1 or (len(keys) == 2 and keys[0] in _PARENTS_OF_FILES))
    )
