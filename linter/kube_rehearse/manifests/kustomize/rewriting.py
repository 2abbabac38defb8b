"""A kustomization as a controller rewrites it before the build. The user's file is never written."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.sources import Input, Manifest, Origin
from kube_rehearse.model.values import Json, dig, dig_list


class Stated(NamedTuple):
    """A field of an application."""

    origin: Origin
    path: FieldPath

    def at(self, *path: str | int) -> "Stated":
        return Stated(self.origin, (*self.path, *path))

    @property
    def location(self) -> Location:
        return self.origin.locate(self.path)


@dataclass(slots=True, eq=False)
class Rewritten(TextOrigin):
    """`document` is the file as written. What the application adds is located in the application."""

    settings: Json = field(default_factory=dict)
    added: dict[FieldPath, Stated] = field(default_factory=dict)
    rendered: Input = field(default_factory=Input)
    """Further resources, which are in no file."""
    from_helm: set[Manifest] = field(default_factory=set)
    """Those of them that `helmCharts` made."""

    @classmethod
    def of(cls, own: TextOrigin, settings: Json) -> "Rewritten":
        return cls(own.file, None, own.document, settings=dict(settings))

    @property
    def value(self) -> Any:
        return dig(self.settings, *self.path)

    @property
    def as_written(self) -> TextOrigin:
        return TextOrigin(self.file, None, self.document)

    def put(self, name: str, value: Any, stated: Stated) -> None:
        self.settings[name] = value
        self.added[name,] = stated

    def append(self, name: str, item: Any, stated: Stated) -> None:
        items = dig_list(self.settings, name)
        self.settings[name] = [*items, item]
        self.added[name, len(items)] = stated
        if not items:
            self.added[name,] = stated

    def stated_at(self, path: FieldPath) -> Stated | None:
        depths = (depth for depth in range(len(path), -1, -1) if path[:depth] in self.added)
        return next((self.added[path[:depth]].at(*path[depth:]) for depth in depths), None)

    def locate(self, path: FieldPath) -> Location:
        stated = self.stated_at(self.path + path)
        return stated.location if stated else TextOrigin.locate(self, path)
