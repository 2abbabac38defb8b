"""A chart's files, from a directory or an archive, with its packed subcharts unpacked."""

import gzip
import io
import os
import tarfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, cast

from kube_rehearse.model.errors import CannotRunError

LARGEST_CHART = 100 << 20
"""Unpacked, as in Helm."""
UNPACKED = ".unpacked"
"""Ends the name of the folder that stands for a subchart's archive."""
CHART_YAML, VALUES_YAML = PurePosixPath("Chart.yaml"), PurePosixPath("values.yaml")

_DEEPEST = 40
_COST_OF_AN_ENTRY = 2048
_ALWAYS_IGNORED = "templates/.?*"

ChartFiles = dict[PurePosixPath, bytes]


def read_chart(path: Path, label: str = "", within: Path | None = None) -> ChartFiles:
    """With `within`, nothing is read from outside that repository, nor from its .git."""
    chart = f"chart {label or path}"
    if not path.exists():
        raise CannotRunError(f"{chart}: no such directory or archive")
    reader = _Reader(chart, within)
    try:
        reader.check_place(path)
        if path.is_dir():
            reader.read_folder(path, PurePosixPath(), _ignore_rules(path), ())
        else:
            with path.open("rb") as archive:
                reader.read_archive(archive.read(LARGEST_CHART), PurePosixPath())
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise CannotRunError(f"{chart}: an archive cannot be read ({error})") from None
    except OSError as error:
        raise CannotRunError(f"{chart}: cannot read {error.filename}: {error.strerror}") from None
    if CHART_YAML not in reader.files:
        raise CannotRunError(f"{chart}: there is no Chart.yaml in it")
    return reader.files


def packed(files: ChartFiles) -> bytes:
    """An archive for helm to read at once: not compressed, and the same bytes for the same files."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(f"chart/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), compresslevel=0, mtime=0)


class _Reader:
    def __init__(self, chart: str, within: Path | None) -> None:
        self.files: ChartFiles = {}
        self._chart = chart
        self._within = within
        self._size = 0

    def check_place(self, path: Path) -> None:
        """A template can print any of its chart's files, and a report may be posted for all to read."""
        real = Path(os.path.realpath(path))
        if self._within and (
            not real.is_relative_to(self._within) or real.is_relative_to(self._within / ".git")
        ):
            raise CannotRunError(f"{self._chart}: {path} leads out of the repository's files")

    def read_folder(self, folder: Path, at: PurePosixPath, rules: list[str], above: tuple[Path, ...]) -> None:
        """Symbolic links are followed, as Helm follows them."""
        if folder.resolve() in above:
            raise CannotRunError(f"{self._chart}: {at} is a link to a folder above it")
        for path in sorted(folder.iterdir()):
            name = at / path.name
            if _is_ignored(name, path.is_dir(), rules) or (self._within and path.name == ".git"):
                continue
            if path.is_symlink():
                self.check_place(path)
            self._count(name, path.stat().st_size)
            if path.is_dir():
                self.read_folder(path, name, rules, (*above, folder.resolve()))
            elif path.is_file():
                self._add(name, path.read_bytes())

    def read_archive(self, data: bytes, at: PurePosixPath) -> None:
        # Helm fills the gzip header's extra field, which tarfile's own `r|gz` misreads on Python 3.11.
        stream = cast(IO[bytes], gzip.GzipFile(fileobj=io.BytesIO(data)))
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                parts = PurePosixPath(member.name.replace("\\", "/")).parts
                if ".." in parts or any(":" in part for part in parts[1:2]):
                    raise CannotRunError(f"{self._chart}: an archive has a path outside its chart")
                name = at.joinpath(*parts[1:])
                self._count(name, member.size)
                if member.isfile() and len(parts) > 1 and (content := archive.extractfile(member)):
                    self._add(name, content.read())

    def _add(self, name: PurePosixPath, data: bytes) -> None:
        if name.suffix == ".tgz" and is_chart_folder(name):
            self.read_archive(data, name.with_suffix(UNPACKED))
        else:
            self.files[name] = data.removeprefix(BOM_UTF8)

    def _count(self, name: PurePosixPath, size: int) -> None:
        self._size += size + _COST_OF_AN_ENTRY
        if self._size > LARGEST_CHART or len(name.parts) > _DEEPEST:
            raise CannotRunError(
                f"{self._chart}: over {LARGEST_CHART >> 20} MiB unpacked, or {_DEEPEST} folders deep"
            )


def is_chart_folder(name: PurePosixPath) -> bool:
    """Whether Helm looks for a chart or a subchart there."""
    parts = name.parts
    return len(parts) % 2 == 0 and all(
        charts == "charts" and folder[0] not in "._"
        for charts, folder in zip(parts[::2], parts[1::2], strict=True)
    )


def within_own_chart(name: PurePosixPath) -> tuple[str, ...]:
    """A file's path in the chart or subchart that it belongs to."""
    parts = name.parts
    while len(parts) > 2 and parts[0] == "charts":
        parts = parts[2:]
    return parts


def templates_of(files: ChartFiles) -> Iterator[tuple[PurePosixPath, bytes]]:
    return ((name, data) for name, data in files.items() if within_own_chart(name)[0] == "templates")


def _ignore_rules(chart: Path) -> list[str]:
    path = chart / ".helmignore"
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.is_file() else []
    return [*(line for line in map(str.strip, lines) if line and line[0] != "#"), _ALWAYS_IGNORED]


def _is_ignored(name: PurePosixPath, is_folder: bool, rules: list[str]) -> bool:
    """Unlike git, Helm takes `!pattern` to ignore everything that does not match."""
    return any(_matches(name, is_folder, rule.removeprefix("!")) != rule.startswith("!") for rule in rules)


def _matches(name: PurePosixPath, is_folder: bool, pattern: str) -> bool:
    if pattern.endswith("/") and not is_folder:
        return False
    wanted = pattern.replace("[^", "[!").strip("/").split("/")
    parts = name.parts if "/" in pattern.rstrip("/") else (name.name,)
    return len(parts) == len(wanted) and all(map(fnmatchcase, parts, wanted))
