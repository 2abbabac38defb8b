"""A request's values, as flags for helm and the files that those name."""

import re
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path, PurePosixPath
from posixpath import normpath
from typing import NamedTuple

from kube_rehearse.manifests.charts.files import ChartFiles
from kube_rehearse.manifests.charts.references import files_set_by
from kube_rehearse.manifests.charts.request import ChartFile, ChartRequest, Values, ValuesFile
from kube_rehearse.manifests.charts.stand_ins import StandIns, as_numbers
from kube_rehearse.manifests.files import read_bytes
from kube_rehearse.manifests.syntax.errors import MAX_FILE_BYTES
from kube_rehearse.manifests.syntax.writing import as_json
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.values import Json, Unknown, dig_map


class MissingValuesError(CannotRunError):
    """A values file that the request names is not in the chart."""


class ValueFlags(NamedTuple):
    """Helm gets copies of the files: it would fetch a URL, split a name at commas, and drain a pipe."""

    flags: tuple[tuple[str, str], ...] = ()
    files: dict[str, bytes] = {}  # noqa: RUF012

    def with_numbers(self) -> "ValueFlags":
        """With the second set of stand-ins."""
        return self._replace(
            files={
                name: as_numbers(data.decode("latin-1")).encode("latin-1")
                for name, data in self.files.items()
            }
        )


def value_flags(
    values: Iterable[Values], request: ChartRequest, files: ChartFiles, stand_ins: StandIns
) -> ValueFlags:
    copies: dict[str, bytes] = {}

    def copy(path: str, data: bytes) -> str:
        name = f"{len(copies) + 1}-" + re.sub(r"[^\w.-]", "_", Path(path).name, flags=re.ASCII)[-100:]
        copies[name] = data
        return name

    flags = [("values", copy(*one)) for one in _as_files(values, request, files, stand_ins)]
    for flag, setting in request.settings:
        if flag != "set-file":
            flags.append((flag, setting))
            continue
        for key, path in files_set_by([setting]):
            flags.append((flag, f"{key}={copy(*read_values(path, '--set-file'))}"))
    return ValueFlags(tuple(flags), copies)


def read_values(path: str, flag: str = "--values") -> ValuesFile:
    if re.match(r"\w+://", path):
        raise CannotRunError(f"{flag} takes no URL, as nothing is fetched: download the file first")
    data = read_bytes(path)
    if data is None:
        raise CannotRunError(f"{flag} {path}: it is larger than {MAX_FILE_BYTES >> 20} MiB")
    return ValuesFile(path, data)


def default_values(request: ChartRequest, files: ChartFiles, stand_ins: StandIns) -> Json | None:
    """What takes the place of values.yaml, if anything does."""
    found = list(_as_files(request.default_values, request, files, stand_ins))
    documents = (value for path, data in found for value in parse_documents(data, path))
    return reduce(merged, map(dig_map, documents), Json()) if found else None


def merged(low: Json, high: Json) -> Json:
    """As Helm merges values files: mappings key by key, and anything else whole."""
    result = dict(low)
    for key, value in high.items():
        both = isinstance(value, dict) and isinstance(low.get(key), dict)
        result[key] = merged(low[key], value) if both else value
    return result


def _as_files(
    values: Iterable[Values], request: ChartRequest, files: ChartFiles, stand_ins: StandIns
) -> Iterator[ValuesFile]:
    for one in values:
        if isinstance(one, ValuesFile):
            yield one
        elif isinstance(one, ChartFile):
            yield from _in_chart(one, request, files)
        elif not isinstance(one, Unknown):
            yield ValuesFile("values.json", as_json(stand_ins.as_words(one)).encode())


def _in_chart(wanted: ChartFile, request: ChartRequest, files: ChartFiles) -> Iterator[ValuesFile]:
    name = normpath(wanted.name)
    on_disk = request.chart / name
    if PurePosixPath(name) in files:
        yield ValuesFile(name, files[PurePosixPath(name)])
    elif on_disk.is_file() and on_disk.resolve().is_relative_to(request.chart.resolve()):
        yield read_values(str(on_disk))  # .helmignore hides it from the chart, and not from `--values`.
    elif not wanted.optional:
        raise MissingValuesError(f"it has no values file {wanted.name}")
