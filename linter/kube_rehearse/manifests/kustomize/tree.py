"""What a kustomization refers to, at any depth. Read before the build, so that it fetches nothing unasked."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeGuard

from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES, kustomization_in, read_once
from kube_rehearse.manifests.kustomize.rewriting import Rewritten, Stated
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

    tree: "Tree"
    folder: str
    origin: TextOrigin
    entries: "list[Layer | str]" = field(default_factory=list)
    """Its bases, components and resource files, in order."""

    @property
    def settings(self) -> Any:
        return self.origin.value

    @cached_property
    def parts(self) -> "list[Layer | TextOrigin]":
        """The entries, with each file's documents in its place."""
        parts: list[Layer | TextOrigin] = []
        for entry in self.entries:
            parts += [entry] if isinstance(entry, Layer) else self.tree.documents_in(self.folder, entry)
        return parts


Prepare = Callable[[Layer, list[Layer]], TextOrigin]
"""Gives the kustomization to build in a layer's place. It also gets the layers that include that one."""


class Tree:
    """Only kustomizations and plugins' settings are parsed at once; resources wait until they are needed."""

    def __init__(
        self,
        folder: str,
        rewritten: Rewritten | None = None,
        prepare: Prepare | None = None,
        *,
        real: str = "",
    ) -> None:
        """`rewritten` stands in for the folder's own kustomization, which then need not exist.

        `real` is the folder with its links followed, where the caller knows that already.
        """
        self.remote: list[Reference] = []
        self.missing: list[Reference] = []
        self.cycles: list[Reference] = []
        self.excess: list[Reference] = []
        self.layers: list[Layer] = []
        self.kustomizations: list[TextOrigin] = []
        self.files: list[str] = []
        """The real path of every file that the build reads, in the order of the references."""
        self.references: dict[str, Reference] = {}
        """Every path that is named, whether or not it exists, before links are followed."""
        self.yaml_files: dict[str, None] = {}
        """The files of resources and patches."""
        self.fetched: dict[str, Stated] = {}
        """The top folder of each remote repository, with the entry that names it."""
        self._prepare = prepare
        self._relative = not os.path.isabs(folder)
        self._contents: dict[str, bytes | None] = {}
        self._documents: dict[str, list[TextOrigin]] = {}
        self._open: list[Layer] = []
        top = real or os.path.realpath(folder)
        self._real_folders = {top: top}
        self.top = self._layer(top, of_plugins=False, rewritten=rewritten)

    @property
    def documents(self) -> dict[str, list[TextOrigin]]:
        return {path: self.documents_in("", path) for path in self.yaml_files}

    def contents(self, path: str) -> bytes | None:
        """Read once, so that a base's files outlive their temporary folder. None if over the size limit."""
        if path not in self._contents:
            self._contents[path] = read_once(path) if os.path.isfile(path) else b""
        return self._contents[path]

    def documents_in(self, folder: str, target: str) -> list[TextOrigin]:
        path = os.path.normpath(os.path.join(folder, target))
        if path not in self._documents:
            self._documents[path] = _parsed(self.shown(path), self.contents(path), Grammar.KUSTOMIZE)
        return self._documents[path]

    def shown(self, path: str) -> str:
        """As reports name it: relative if the folder was given so."""
        return os.path.relpath(path) if self._relative else path

    def in_repository(self, location: Location) -> Location:
        """A place in a remote base becomes the entry that names the base."""
        for top, entry in reversed(self.fetched.items()):
            if os.path.abspath(location.file).startswith(os.path.join(top, "")):
                location = entry.location
        return location

    def _real(self, path: str) -> str:
        """Most paths are in a folder that is already resolved."""
        folder, _, name = path.rpartition(os.sep)
        if os.path.islink(path) or not folder:
            return os.path.realpath(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = self._real(folder)
        return self._real_folders[folder].rstrip(os.sep) + os.sep + name

    def _layer(self, folder: str, *, of_plugins: bool, rewritten: Rewritten | None = None) -> Layer:
        origins: list[TextOrigin] = [rewritten] if rewritten else read_kustomization(self.shown(folder))
        layer = Layer(self, folder, origins[0])
        if self._prepare and not of_plugins:
            origins[0] = layer.origin = self._prepare(layer, self._open)
        self.kustomizations += origins
        self.layers.append(layer)
        self._open.append(layer)
        for origin in origins:
            for reference in _references(origin):
                self._follow(layer, reference, of_plugins=of_plugins)
        self._open.pop()
        return layer

    def _follow(self, layer: Layer, reference: Reference, *, of_plugins: bool) -> None:
        section = str(reference.path[0]).casefold()
        if section in RESOURCE_LISTS:
            layer.entries += self._entries(layer, reference, of_plugins=of_plugins)
        elif section in PLUGIN_LISTS:
            self._plugins(layer, reference)
        elif names_file(reference.path):
            self._note_file(layer, reference, patch=section.startswith("patches"))
        if of_plugins and section.startswith(("patches", "replacements", "transformers", "vars")):
            # An edit of a transformer's settings could give it any address.
            self.remote.append(reference)

    def _entries(self, layer: Layer, reference: Reference, *, of_plugins: bool) -> list[Layer | str]:
        path = os.path.normpath(os.path.join(layer.folder, reference.target))
        if is_remote(reference.target, path):
            self.remote.append(reference)
            return []
        self.references.setdefault(path, reference)
        if os.path.isfile(path):
            self.files.append(self._real(path))
            self.yaml_files[path] = None
            for origin in self.documents_in("", path) if of_plugins else ():
                self._check_plugin(layer, reference, origin.document)
            return [path]
        if not kustomization_in(path):
            self.files.append(path)
            self.missing.append(reference)
        elif (folder := self._real(path)) in (one.folder for one in self._open):
            self.cycles.append(reference)
        elif len(self.layers) >= MOST_LAYERS or len(self._open) >= DEEPEST_LAYER:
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
        self._entries(layer, reference, of_plugins=True)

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
        named = [os.path.normpath(os.path.join(layer.folder, name)) for name in names if name]
        paths = list(filter(os.path.exists, named))
        if not _is_inline(target):
            self.references |= dict.fromkeys(named, reference)
        self.files.extend(map(self._real, paths))
        if any(map(is_url, names)):
            self.remote.append(reference)
        elif not paths and required and not _is_inline(target):
            self.missing.append(reference)
        elif patch:
            self.yaml_files |= dict.fromkeys(paths)


def read_kustomization(folder: str) -> list[TextOrigin]:
    """The documents of the folder's kustomization: at least one."""
    file = kustomization_in(folder)
    origins = _parsed(file, read_once(file), Grammar.KUBECTL) if file else []
    return origins or [empty_kustomization(folder)]


def empty_kustomization(folder: str) -> TextOrigin:
    file = kustomization_in(folder) or os.path.normpath(os.path.join(folder, KUSTOMIZATION_NAMES[0]))
    return TextOrigin(file, None, Document("\n", 0, Parsed(None)))


def _parsed(name: str, data: bytes | None, grammar: Grammar) -> list[TextOrigin]:
    if data is None:
        error = LimitError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
        return [TextOrigin(name, None, Document("", 0, Parsed(None), error=error))]
    documents = documents_of(decode(data), grammar, lenient=True)
    return [TextOrigin(name, None, one) for one in documents if one.error or one.parsed.value is not None]


def is_url(target: object) -> TypeGuard[str]:
    return isinstance(target, str) and _URL.match(target) is not None


def is_remote(target: str, path: str) -> bool:
    """`path` is where the resource would be if it were local."""
    return is_url(target) or bool(_REMOTE.match(target) and not os.path.isfile(path))


def strings_of(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings_of(item, (*path, key))


def _references(origin: TextOrigin) -> Iterator[Reference]:
    return (Reference(origin, path, text) for path, text in strings_of(origin.value) if path)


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
