"""Where in a chart an object comes from."""

from typing import NamedTuple

from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath


class ChartOrigin(NamedTuple):
    file: str
    template: str | None = None

    def locate(self, path: FieldPath) -> Location:
        return Location(self.file)
