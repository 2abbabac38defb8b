"""The subcharts that a chart declares, put in place as `helm dependency build` would."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from kube_rehearse.manifests.charts.files import (
    UNPACKED,
    ChartFiles,
    is_chart_folder,
    read_chart,
    templates_of,
)
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location
from kube_rehearse.model.sources import Omission
from kube_rehearse.model.values import Json, dig_maps, dig_text
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference, Store
from kube_rehearse.remote.versions import best_match, version_in

LOCAL = "file://"


class Dependency(NamedTuple):
    name: str
    version: str
    """The locked version, or else the declared range."""
    repository: str
    alias: str = ""

    def accepts(self, name: str, version: str) -> bool:
        return name == self.name and (not self.version or best_match(self.version, [version]) is not None)

    def folder_beside(self, chart: Path) -> Path | None:
        if not self.repository.startswith(LOCAL):
            return None
        return Path(os.path.normpath(chart / self.repository.removeprefix(LOCAL)))


class Completed(NamedTuple):
    files: ChartFiles
    folders: dict[PurePosixPath, Path]
    """Where on disk the chart and each `file://` subchart are. An archive has no entry."""
    stale: list[Omission]


def mapping_in(files: ChartFiles, name: str | PurePosixPath) -> Json:
    """Empty if the file is missing or broken: helm says so in its own words when it renders."""
    with suppress(CannotRunError):
        for value in parse_documents(files.get(PurePosixPath(name), b""), str(name)):
            return value if isinstance(value, dict) else {}
    return {}


def identity_of(files: ChartFiles, folder: PurePosixPath | str = "") -> tuple[str, str]:
    """The name and version of the chart or subchart in a folder."""
    described = mapping_in(files, PurePosixPath(folder, "Chart.yaml"))
    return dig_text(described, "name"), str(described.get("version", ""))


def dependencies_of(files: ChartFiles, folder: PurePosixPath | str = "") -> list[Dependency]:
    def listed(*names: str) -> Iterator[Dependency]:
        for name in names:
            for one in dig_maps(mapping_in(files, PurePosixPath(folder, name)), "dependencies"):
                version, repository = str(one.get("version") or ""), dig_text(one, "repository")
                yield Dependency(dig_text(one, "name"), version, repository, dig_text(one, "alias"))

    locks = list(listed("Chart.lock", "requirements.lock"))

    def locked(wanted: Dependency) -> Dependency:
        fitting = (lock.version for lock in locks if wanted.accepts(lock.name, lock.version))
        return wanted._replace(version=next(fitting, wanted.version))

    return [locked(one) for one in listed("Chart.yaml", "requirements.yaml")]


def subcharts_of(files: ChartFiles, folder: PurePosixPath | str = "") -> dict[PurePosixPath, tuple[str, str]]:
    """The folders of a chart's own subcharts, each with its name and version."""
    charts = PurePosixPath(folder, "charts")
    folders = (name.parent for name in files if name.name == "Chart.yaml" and name.parent.parent == charts)
    return {one: identity_of(files, one) for one in folders if is_chart_folder(one)}


def with_dependencies(
    path: Path, label: str, store: Store, within: Path | None, above: tuple[Path, ...] = ()
) -> Completed:
    """What is vendored stays, as helm would use it. The rest comes from `file://` folders and the store."""
    if path.resolve() in above:
        raise CannotRunError(f"chart {label}: its file:// dependencies lead back to itself")
    chart = Completed(read_chart(path, label, within), {PurePosixPath(): path} if path.is_dir() else {}, [])
    vendored = subcharts_of(chart.files)
    for dependency in dict.fromkeys(one._replace(alias="") for one in dependencies_of(chart.files)):
        if present := {at: own for at, own in vendored.items() if own[0] == dependency.name}:
            chart.stale.extend(_staleness(chart.files, path, label, dependency, present))
            continue
        source = _source_of(dependency, path, label, store)
        is_local = dependency.repository.startswith(LOCAL)
        name = str(source) if is_local else dependency.name
        subchart = with_dependencies(
            source, name, store, within if is_local else None, (*above, path.resolve())
        )
        at = PurePosixPath("charts", "-".join(identity_of(subchart.files)).replace("/", "-") + UNPACKED)
        chart.files.update((at / name, data) for name, data in subchart.files.items())
        chart.folders.update((at / name, folder) for name, folder in subchart.folders.items())
        chart.stale.extend(subchart.stale)
    return chart


def _source_of(dependency: Dependency, chart: Path, label: str, store: Store) -> Path:
    needs = f"chart {label} needs its dependency {dependency.name}"
    folder = dependency.folder_beside(chart)
    if folder and chart.is_dir() and folder.exists():
        return folder
    if folder or not dependency.repository:
        places = f"neither in charts/ nor at {dependency.repository}" if folder else "not in charts/"
        raise UnavailableError(f"{needs}, which is {places}", "Put that chart in place, and commit it.")
    try:
        return store.chart(ChartReference(dependency.repository, dependency.name, dependency.version)).archive
    except UnavailableError as error:
        remedy = f"{error.remedy} For a chart in the work tree, `helm dependency build` does it too."
        raise UnavailableError(f"{needs}, and {error.cause}", remedy) from None


def _staleness(
    files: ChartFiles,
    chart: Path,
    label: str,
    dependency: Dependency,
    present: dict[PurePosixPath, tuple[str, str]],
) -> Iterator[Omission]:
    """Helm renders whatever charts/ holds, so a bump that was not built would look like no change."""
    if not chart.is_dir() or not dependency.repository:
        return
    at, (_, version) = next(iter(present.items()))
    folder = dependency.folder_beside(chart)
    if not any(dependency.accepts(*own) for own in present.values()):
        cause = f"chart {label} asks for {dependency.name} {dependency.version}, but charts/ holds {version}"
    elif folder and (folder / "Chart.yaml").is_file() and _differs(files, at, read_chart(folder)):
        cause = f"in chart {label}, the copy of {dependency.name} in charts/ differs from {folder}"
    else:
        return
    remedy = "Run `helm dependency update`. Until then, what charts/ holds is rendered."
    yield Omission(cause, remedy, Location(str(chart / "Chart.yaml")))


def _differs(files: ChartFiles, at: PurePosixPath, original: ChartFiles) -> bool:
    """Packing a chart rewrites its Chart.yaml, so only templates and values are compared."""
    names = [name for name, _ in templates_of(original) if name.parts[0] != "charts"]
    return any(files.get(at / name) != original.get(name) for name in (*names, PurePosixPath("values.yaml")))


def sources_of(chart: Path) -> tuple[list[Path], list[ChartReference]]:
    """What a chart's folder needs from outside: `file://` folders, and charts that are not vendored."""
    folders, references = [chart], []
    for folder in folders:
        files = descriptions_in(folder)
        vendored = [path.name for path in folder.glob("charts/*")]
        for one in dependencies_of(files):
            if beside := one.folder_beside(folder):
                folders += [beside] if beside.resolve() not in map(Path.resolve, folders) else []
            elif one.repository and not any(
                name == one.name or version_in(name, one.name) for name in vendored
            ):
                references.append(ChartReference(one.repository, one.name, one.version))
    return folders[1:], references


def descriptions_in(folder: Path) -> ChartFiles:
    """Just the files that `dependencies_of` reads."""
    paths = (folder / name for name in ("Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"))
    return {PurePosixPath(path.name): path.read_bytes() for path in paths if path.is_file()}
