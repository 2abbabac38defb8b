"""Where the files of a chart and its subcharts are: in helm's output, in our copy, and on disk."""

import os
import re
from pathlib import Path, PurePosixPath

from kube_rehearse.manifests.charts.chart import Chart
from kube_rehearse.manifests.charts.dependencies import identity_of
from kube_rehearse.manifests.charts.files import CHART_YAML, UNPACKED, within_own_chart
from kube_rehearse.manifests.charts.lines.templates import Keys
from kube_rehearse.model.findings import Location

_TOP = PurePosixPath()


class Layout:
    def __init__(self, chart: Chart, label: str) -> None:
        self._chart, self._label = chart, label

    def source(self, template: str) -> tuple[Keys, PurePosixPath] | None:
        """The subchart and the file that a `# Source:` comment names."""
        path = PurePosixPath(*PurePosixPath(template).parts[1:])
        own = within_own_chart(path)
        names = path.parts[1 : len(path.parts) - len(own) : 2]
        file = self._chart.subcharts.get(names, _TOP).joinpath(*own)
        return (names, file) if names in self._chart.subcharts and file in self._chart.files else None

    def on_disk(self, file: PurePosixPath) -> str | None:
        """None for a file in an archive."""
        for at, folder in reversed(self._chart.folders.items()):
            if file.is_relative_to(at):
                inner = file.relative_to(at)
                is_packed = any(part.endswith(UNPACKED) for part in inner.parts)
                return None if is_packed else os.path.normpath(folder / inner)
        return None

    def nearest_on_disk(self, file: PurePosixPath, number: int = 0) -> Location:
        """For a file in an archive: the line that declares its dependency, or else the chart itself."""
        own = within_own_chart(file)
        folder = PurePosixPath(*file.parts[: len(file.parts) - len(own)])
        name = identity_of(self._chart.files, folder)[0]
        label = f"{name}/{'/'.join(own)}" + (f":{number}" if number else "") + ", in an archive"
        while folder != _TOP:
            name, folder = identity_of(self._chart.files, folder)[0], folder.parent.parent
            if described := self.on_disk(folder / CHART_YAML):
                text = self._chart.files[folder / CHART_YAML].decode(errors="replace")
                found = re.search(rf"""[ {{]name: ["']?{re.escape(name)}(?![\w-])""", text)
                return Location(
                    described, text.count("\n", 0, found.start() if found else 0) + 1, label=label
                )
        # Without a line it would only repeat the location's template.
        return self.whole._replace(label=label if number else "")

    @property
    def whole(self) -> Location:
        """A remote chart has no file, and its label stands in."""
        return Location(self.on_disk(CHART_YAML) or self._label)

    def is_gone(self) -> bool:
        """Whether it was a copy of a base."""
        return _TOP in self._chart.folders and not Path(self._chart.folders[_TOP]).exists()
