"""The ways in which a Helm source gives values. Later ones win: files, inline values, then parameters."""

import glob
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.following.argo.paths import GLOB_SIGN, Repositories, inside
from kube_rehearse.following.argo.sources import Checkout, Source, all_sources, root_of
from kube_rehearse.following.paths import fixed_part
from kube_rehearse.manifests.charts.errors import ChartRenderError
from kube_rehearse.manifests.charts.request import ChartFile, Values, ValuesFile
from kube_rehearse.manifests.charts.values import read_values
from kube_rehearse.model.values import (
    Json,
    Placeholder,
    Unknown,
    dig_list,
    dig_map,
    dig_maps,
    dig_text,
    with_value,
)
from kube_rehearse.remote.errors import UnavailableError

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_BARE_COMMA = re.compile(r"(?<!\\),")
_BARE_DOT = re.compile(r"(?<!\\)\.")


class _InRepository(NamedTuple):
    root: Path
    pattern: str
    """From the root. It may be a glob."""


class HelmValues:
    """`checkout` is None for a chart from a chart repository."""

    def __init__(
        self, source: Source, checkout: Checkout | None, repositories: Repositories, label: str
    ) -> None:
        self._source, self._checkout, self._repositories, self._label = source, checkout, repositories, label
        self._helm = dig_map(source.settings, "helm")
        self._file_names = [str(name) for name in dig_list(self._helm, "valueFiles")]
        self._files_are_optional = self._helm.get("ignoreMissingValueFiles") is True

    def paths(self) -> Iterator[Path]:
        """The files that give values, or for a glob the folder in which they would be."""
        set_files = (dig_text(one, "path") for one in dig_maps(self._helm, "fileParameters"))
        for name in (*self._file_names, *set_files):
            with suppress(ChartRenderError, UnavailableError):
                if isinstance(found := self._find(name), _InRepository):
                    yield found.root / fixed_part(found.pattern)

    def values(self) -> Iterator[Values]:
        yield from self._files()
        if (inline := self._helm.get("valuesObject")) is not None:
            yield dig_map(inline)
        elif text := dig_text(self._helm, "values"):
            yield (
                text
                if isinstance(text, Unknown) and not isinstance(text, Placeholder)
                else ValuesFile("helm.values", text.encode(errors="replace"))
            )
        for (_, key), value in self._parameters().items():
            if _needs_mapping(key, value):
                yield with_value({}, tuple(part.replace("\\.", ".") for part in _BARE_DOT.split(key)), value)

    def settings(self) -> Iterator[tuple[str, str]]:
        for (flag, key), value in self._parameters().items():
            if not _needs_mapping(key, value):
                yield flag, f"{key}={_escaped(value)}"
        for parameter in dig_maps(self._helm, "fileParameters"):
            name = dig_text(parameter, "path")
            found = self._find(name)
            if not isinstance(found, _InRepository):
                cause = f"its file parameter {name} is not in a git repository"
                raise UnavailableError(cause, "Give the file by a `$ref` source.")
            if not (file := found.root / found.pattern).is_file():
                raise ChartRenderError(self._label, f"the file parameter {name} does not exist")
            yield "set-file", f"{dig_text(parameter, 'name')}={_escaped(str(file))}"

    def _parameters(self) -> dict[tuple[str, str], str]:
        return {
            (
                "set-string" if one.get("forceString") is True else "set",
                dig_text(one, "name"),
            ): self._source.expanded(_text(one))
            for one in dig_maps(self._helm, "parameters")
        }

    def _files(self) -> Iterator[Values]:
        """A file counts once. One that is named outright keeps its place, even if a glob finds it earlier."""
        wanted = [self._find(name) for name in self._file_names]
        named = {one.root / one.pattern for one in wanted if isinstance(one, _InRepository)}
        seen: set[Path] = set()
        for name, found in zip(self._file_names, wanted, strict=True):
            if not isinstance(found, _InRepository):
                yield found
                continue
            matches = glob.glob(found.pattern, root_dir=found.root, recursive=True, include_hidden=True)  # noqa: PTH207
            files = [found.root / one for one in sorted(matches, key=_glob_order)]
            files = [file for file in files if inside(found.root, file) and file.is_file()]
            if not files and not self._files_are_optional:
                raise ChartRenderError(self._label, f"the values file {name} does not exist")
            for file in files:
                if file not in seen and not (GLOB_SIGN.search(found.pattern) and file in named):
                    seen.add(file)
                    yield read_values(str(file))

    def _find(self, name: str) -> _InRepository | ChartFile | Unknown:
        first, _, rest = name.partition("/")
        lenders = (
            one for one in all_sources(self._source.application) if f"${one.settings.get('ref')}" == first
        )
        lender = next(lenders, None)
        path = self._source.expanded(rest if lender else name)
        if isinstance(path, Unknown) or (not lender and _URL.match(path)):
            return Unknown(name)  # Such as a download, or a file that the helm-secrets plugin decrypts.
        if lender:
            root = start = root_of(lender, self._repositories)
        elif self._checkout:
            root = self._checkout.root
            start = root if path.startswith("/") else self._checkout.folder
        elif GLOB_SIGN.search(path):
            return Unknown(name)
        else:
            return ChartFile(path.lstrip("/"), self._files_are_optional)
        if not (file := inside(root, start / path.lstrip("/"))):
            raise ChartRenderError(self._label, f"{name} is outside the repository, which Argo CD refuses")
        return _InRepository(root, file.relative_to(root).as_posix())


def _glob_order(path: str) -> list[tuple[bool, str]]:
    """In each folder, its own files come before those of the folders below it."""
    *folders, name = path.split("/")
    return [*((True, folder) for folder in folders), (False, name)]


def _text(parameter: Json) -> str:
    value = parameter.get("value")
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def _needs_mapping(key: str, value: str) -> bool:
    """A flag cannot carry an unknown value. In a list, it goes as `${VAR}`, which is read as unknown too."""
    return isinstance(value, Unknown) and "[" not in key


def _escaped(value: str) -> str:
    """Argo CD keeps a comma from starting another setting, except in a list such as `{a,b}`."""
    return value if value.startswith("{") and value.endswith("}") else _BARE_COMMA.sub(r"\\,", value)
