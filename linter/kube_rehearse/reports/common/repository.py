"""The files that a code host can annotate."""

import os
from functools import cache
from pathlib import Path

from kube_rehearse.files import repository_of
from kube_rehearse.model.findings import Location

_STAND_INS = (".rehearse.yaml", "README.md")


class Repository:
    """That of the working directory. Outside any, the working directory stands in."""

    def __init__(self) -> None:
        self._top = Path(repository_of("."))
        self._file = cache(self._look_up)

    def place_of(self, location: Location) -> Location | None:
        """Rendered text has no file, but its template may. Helm names that from the chart's parent folder."""
        if file := self._file(location.file):
            path, lines = file
            place = location._replace(file=path, excerpt=None, template=None)
            return place if location.line <= lines else Location(path, label=location.label)
        template = location.template or ""
        names = (template, f"charts/{template}", template.partition("/")[2])
        return next(
            (Location(file[0], label=location.label) for file in map(self._file, names) if file), None
        )

    def any_place(self) -> Location | None:
        for folder, folders, files in os.walk(self._top):
            folders[:] = sorted(set(folders) - {".git"})
            for name in sorted(set(files) - {".git"}, key=lambda name: (name not in _STAND_INS, name)):
                if place := self.place_of(Location(str(Path(folder, name)))):
                    return place
        return None

    def _look_up(self, file: str) -> tuple[str, int] | None:
        """Its path from the top, and its number of lines."""
        if not os.path.isfile(file) or not os.access(file, os.R_OK):  # noqa: PTH113 (it takes any name)
            return None
        if not (path := Path(file).resolve()).is_relative_to(self._top):
            return None
        with path.open("rb") as lines:
            return path.relative_to(self._top).as_posix(), max(1, sum(1 for _ in lines))
