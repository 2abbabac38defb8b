"""Charts, git repositories and OCI artifacts that a repository refers to, as local files."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.versions import best_match

_T = TypeVar("_T")
_PULL = "Run `kubectl rehearse pull`, or pass --allow-remote"


class ChartReference(NamedTuple):
    repository_url: str
    """`https://...` or `oci://...`, without the chart's name."""
    name: str
    version_or_range: str = ""
    digest: str = ""
    """Of an OCI manifest, as `sha256:...`."""


class StoredChart(NamedTuple):
    archive: Path
    version: str
    digest: str = ""
    """Of the OCI manifest, where that is known."""


class Store:
    """Threads may share it. Each question is answered once, so a range means one version in a run."""

    def __init__(self, chart_archives: str | Path | None = None, allow_remote: bool = False) -> None:
        self._archives = None if chart_archives is None else Path(chart_archives).absolute()
        if self._archives and not self._archives.is_dir():
            raise CannotRunError(f"--chart-archives {chart_archives}: no such directory")
        self.allow_remote = allow_remote
        self._answers: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def chart(self, reference: ChartReference) -> StoredChart:
        return self.once(reference, lambda: self._chart(reference))

    def git(self, url: str, ref: str = "", *, semver: str = "") -> Path:
        """The files of a branch, tag or commit, or of the highest tag in a range. No ref means HEAD."""
        raise UnavailableError("a git repository is not in the cache", f"{_PULL}.")

    def artifact(self, url: str, ref: str = "", *, semver: str = "") -> Path:
        """The files of an OCI artifact, by tag, digest or range. No ref means `latest`."""
        raise UnavailableError("an OCI artifact is not in the cache", f"{_PULL}.")

    def _chart(self, reference: ChartReference) -> StoredChart:
        _, name, wanted, digest = reference
        if self._archives and (wanted or not digest):
            offered = {
                path.name[len(name) + 1 : -len(".tgz")]: path
                for path in self._archives.iterdir()
                if path.name.startswith(f"{name}-") and path.name.endswith(".tgz")
            }
            if version := best_match(wanted.replace("_", "+"), offered):
                return StoredChart(offered[version], version, digest)
        raise UnavailableError(
            f"the chart {name} {wanted or digest or '*'} is not at hand",
            f"{_PULL}, or put its archive in the --chart-archives folder.",
        )

    def once(self, question: Hashable, work: Callable[[], _T]) -> _T:
        """Whatever else is worked out from these files, such as an unpacked chart, can be shared too."""
        mine: Future[Any] = Future()
        with self._lock:
            answer = self._answers.setdefault(question, mine)
        if answer is mine:
            try:
                mine.set_result(work())
            except BaseException as error:  # Raised again below, and in every thread that waits.
                mine.set_exception(error)
        return cast(_T, answer.result())
