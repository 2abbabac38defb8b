"""A chart's files, from a directory or an archive, with its packed subcharts unpacked."""

import io
import tarfile
import zlib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from kube_rehearse.model.errors import CannotRunError

LARGEST_CHART = 100 << 20
"""Unpacked, as in Helm."""
_DEEPEST = 40
_COST_OF_AN_ENTRY = 2048

ChartFiles = dict[PurePosixPath, bytes]


def read_chart(path: Path) -> ChartFiles:
    if not path.exists():
        raise CannotRunError(
            f"--chart {path}: no such directory or archive (`helm pull` fetches a remote chart)"
        )
    reader = _Reader(path)
    try:
        if path.is_dir():
            reader.read_folder(path, PurePosixPath(), _ignored_patterns(path), ())
        else:
            with path.open("rb") as archive:
                reader.read_archive(archive.read(LARGEST_CHART), PurePosixPath())
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise CannotRunError(f"--chart {path}: an archive cannot be read ({error})") from None
    except OSError as error:
        raise CannotRunError(f"--chart {path}: cannot read {error.filename}: {error.strerror}") from None
    if PurePosixPath("Chart.yaml") not in reader.files:
        raise CannotRunError(f"--chart {path}: there is no Chart.yaml in it")
    return reader.files


def write_chart(files: ChartFiles, folder: Path) -> None:
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


class _Reader:
    def __init__(self, chart: Path) -> None:
        self.files: ChartFiles = {}
        self._chart = chart
        self._size = 0

    def read_folder(
        self, folder: Path, at: PurePosixPath, ignored: list[str], above: tuple[Path, ...]
    ) -> None:
        """Symbolic links are followed, as Helm follows them."""
        if folder.resolve() in above:
            raise CannotRunError(f"--chart {self._chart}: {at} is a link to a folder above it")
        for path in sorted(folder.iterdir()):
            name = at / path.name
            if _is_ignored(name, path.is_dir(), ignored):
                continue
            self._count(name, path.stat().st_size)
            if path.is_dir():
                self.read_folder(path, name, ignored, (*above, folder.resolve()))
            elif path.is_file():
                self._add(name, path.read_bytes())

    def read_archive(self, data: bytes, at: PurePosixPath) -> None:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r|gz") as archive:
            for member in archive:
                parts = PurePosixPath(member.name.replace("\\", "/")).parts
                if ".." in parts or any(":" in part for part in parts[1:2]):
                    raise CannotRunError(f"--chart {self._chart}: an archive has a path outside its chart")
                name = at.joinpath(*parts[1:])
                self._count(name, member.size)
                # Helm applies .helmignore when it packs a chart, and not again.
                wanted = member.isfile() and len(parts) > 1 and name != PurePosixPath(".helmignore")
                if wanted and (content := archive.extractfile(member)):
                    self._add(name, content.read())

    def _add(self, name: PurePosixPath, data: bytes) -> None:
        if name.suffix == ".tgz" and _is_chart_folder(name.with_suffix("")):
            self.read_archive(data, name.with_name(f"{name.stem}.unpacked"))
        else:
            self.files[name] = data

    def _count(self, name: PurePosixPath, size: int) -> None:
        self._size += size + _COST_OF_AN_ENTRY
        if self._size > LARGEST_CHART or len(name.parts) > _DEEPEST:
            raise CannotRunError(
                f"--chart {self._chart}: over {LARGEST_CHART >> 20} MiB unpacked, or {_DEEPEST} folders deep"
            )


def _is_chart_folder(name: PurePosixPath) -> bool:
    return len(name.parts) % 2 == 0 and all(part == "charts" for part in name.parts[::2])


def within_own_chart(name: PurePosixPath) -> tuple[str, ...]:
    """A file's path in the chart or subchart that it belongs to."""
    parts = name.parts
    while len(parts) > 2 and parts[0] == "charts":
        parts = parts[2:]
    return parts


def templates_of(files: ChartFiles) -> Iterator[tuple[PurePosixPath, bytes]]:
    return ((name, data) for name, data in files.items() if within_own_chart(name)[0] == "templates")


def _ignored_patterns(chart: Path) -> list[str]:
    """Helm applies the file itself, so negations can be left to it."""
    path = chart / ".helmignore"
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.is_file() else []
    return [line for line in map(str.strip, lines) if line and line[0] not in "#!"]


def _is_ignored(name: PurePosixPath, is_folder: bool, patterns: list[str]) -> bool:
    for pattern in patterns:
        if pattern.endswith("/") and not is_folder:
            continue
        wanted = pattern.strip("/").split("/")
        parts = name.parts if "/" in pattern.rstrip("/") else (name.name,)
        if len(parts) == len(wanted) and all(map(fnmatchcase, parts, wanted)):
            return True
    return False
