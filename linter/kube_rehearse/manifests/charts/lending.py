"""Downloaded subcharts are seldom committed. Today's serve an old chart where it asks for the same."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from kube_rehearse.manifests.charts.dependencies import dependencies_of, descriptions_in, identity_of
from kube_rehearse.manifests.charts.files import read_chart
from kube_rehearse.model.errors import CannotRunError


def lend_dependencies(chart: Path, old_chart: Path, is_ignored: Callable[[str], bool]) -> None:
    """Adds links to the old chart's charts/. `is_ignored` says whether git ignores a path."""
    lacking = [path for path in _subcharts_in(chart) if not os.path.lexists(old_chart / "charts" / path.name)]
    if not lacking:
        return
    old_needs, new_needs = (dependencies_of(descriptions_in(folder)) for folder in (old_chart, chart))
    vendored = {_identity(path)[0] for path in _subcharts_in(old_chart)}
    for path in lacking:
        name, version = _identity(path)
        repositories = {one.repository for one in new_needs if one.name == name}
        declared = [one for one in old_needs if one.name == name]
        is_needed = any(
            one.accepts(name, version)
            and one.repository in repositories
            and not ((folder := one.folder_beside(old_chart)) and folder.exists())
            for one in declared
        )
        is_undeclared = not declared and not repositories and is_ignored(str(path))
        if name not in vendored and (is_needed or is_undeclared):
            (old_chart / "charts").mkdir(exist_ok=True)
            (old_chart / "charts" / path.name).symlink_to(path.absolute())


def _subcharts_in(chart: Path) -> Iterator[Path]:
    found = (path for path in chart.glob("charts/*") if path.name[0] not in "._")
    return (path for path in found if path.suffix == ".tgz" or (path / "Chart.yaml").is_file())


def _identity(subchart: Path) -> tuple[str, str]:
    try:
        return identity_of(descriptions_in(subchart) if subchart.is_dir() else read_chart(subchart))
    except CannotRunError:  # Rendering the chart reports it.
        return "", ""
