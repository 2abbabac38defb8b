"""Charts, git repositories and OCI artifacts that a repository refers to, as local files."""

import re
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar, cast

from kube_rehearse.cache import cache_folder
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.progress import show_progress
from kube_rehearse.remote import downloads
from kube_rehearse.remote.artifacts import DIGEST, download_artifact
from kube_rehearse.remote.charts import (
    ChartReference,
    Index,
    StoredChart,
    chart_in,
    check_reference,
    download_chart,
)
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.files import FILE_NAME, download_file
from kube_rehearse.remote.git import COMMIT, download_revision
from kube_rehearse.remote.helm import helm_repositories
from kube_rehearse.remote.urls import without_credentials
from kube_rehearse.remote.versions import best_match, is_exact, is_range, version_in

__all__ = ["ChartReference", "Store", "StoredChart"]

_T = TypeVar("_T")
_PULL = "Run `kubectl rehearse pull`, or pass --allow-remote."
_PULL_CHART = "Run `kubectl rehearse pull`, pass --allow-remote, or put its archive in --chart-archives."


class Store:
    """Threads may share it. Each question is answered once, so a range means one version in a run."""

    def __init__(
        self, chart_archives: str | Path | None = None, allow_remote: bool = False, no_cache: bool = False
    ) -> None:
        self._archives = None if chart_archives is None else Path(chart_archives).absolute()
        if self._archives and not self._archives.is_dir():
            raise CannotRunError(f"--chart-archives {chart_archives}: no such directory")
        self.allow_remote = allow_remote
        self.no_cache = no_cache
        """For the builds that are handed this store. Downloads are kept regardless."""
        self._answers: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def chart(self, reference: ChartReference) -> StoredChart:
        return self.once(reference, lambda: self._in_archives(reference) or self._chart(reference))

    def git(self, url: str, ref: str = "", *, semver: str = "") -> Path:
        """The files of a branch, tag or commit, or of the highest tag in a range. No ref means HEAD."""
        what = f"{semver or ref or 'HEAD'} of the git repository {without_credentials(url)}"
        question = ("git", url.rstrip("/").removesuffix(".git"), semver, "" if semver else ref or "HEAD")
        is_pinned = not semver and COMMIT.fullmatch(ref) is not None
        return self._download(question, what, is_pinned, lambda: download_revision(url, ref, semver, what))

    def artifact(self, url: str, ref: str = "", *, semver: str = "") -> Path:
        """The files of an OCI artifact, by tag, digest or range. No ref means `latest`."""
        what = f"{semver or ref or 'latest'} of the OCI artifact {without_credentials(url)}"
        question = ("artifact", url, semver, "" if semver else ref or "latest")
        is_pinned = not semver and DIGEST.fullmatch(ref) is not None
        return self._download(question, what, is_pinned, lambda: download_artifact(url, ref, semver, what))

    def file(self, url: str) -> Path:
        """One file over https, such as a release's manifests that a kustomization names."""
        what = without_credentials(url)
        return self._download(("file", url), what, False, lambda: download_file(url, what)) / FILE_NAME

    def _in_archives(self, reference: ChartReference) -> StoredChart | None:
        _, name, wanted, digest = reference
        if self._archives is None or (digest and not wanted):
            return None
        offered = {
            version: path for path in self._archives.iterdir() if (version := version_in(path.name, name))
        }
        version = best_match(wanted.replace("_", "+"), offered)
        return StoredChart(offered[version], version, digest) if version else None

    def _chart(self, reference: ChartReference) -> StoredChart:
        reference = reference._replace(repository_url=self._address_of(reference))
        url, name, wanted, digest = reference

        def download() -> Path:
            check_reference(reference)
            is_indexed = name and not url.startswith("oci:")
            folder = download_chart(
                reference, self.once((Index, url), lambda: Index(url)) if is_indexed else None
            )
            if is_range(wanted or "*") and not digest:
                downloads.record_answer(("chart", url, name, chart_in(folder).version), folder)
            return folder

        question, is_pinned = ("chart", url, name, digest or wanted), bool(digest) or is_exact(wanted)
        return chart_in(self._download(question, str(reference), is_pinned, download))

    def _address_of(self, reference: ChartReference) -> str:
        named = re.fullmatch(r"(?:@|alias:)(.*)", reference.repository_url)
        if named is None:
            return reference.repository_url.rstrip("/")
        if url := self.once(helm_repositories, helm_repositories).get(named[1]):
            return url.rstrip("/")
        raise UnavailableError(
            f"{named[1]}/{reference.name}: no such directory or archive, and no such helm repository",
            "Check the path, or add the repository with `helm repo add`.",
        )

    def _download(
        self, question: downloads.Question, what: str, is_pinned: bool, fetch: Callable[[], Path]
    ) -> Path:
        """A name that can move is resolved afresh if that is allowed, and else means what it meant last."""

        def answer() -> Path:
            known = downloads.recorded_answer(question)
            if known and (is_pinned or not self.allow_remote):
                return known
            if not self.allow_remote:
                raise UnavailableError(
                    f"{what} is not in the cache", _PULL_CHART if question[0] == "chart" else _PULL
                )
            show_progress(f"Downloading {what}")
            try:
                folder = fetch()
            except OSError as error:
                cause = f"{what} cannot be written to {cache_folder()}: {error.strerror}"
                raise UnavailableError(cause, "Set XDG_CACHE_HOME to a folder with room.") from None
            downloads.record_answer(question, folder)
            return folder

        return self.once(question, answer)

    def once(self, question: Hashable, work: Callable[[], _T]) -> _T:
        """Whatever else is worked out from these files, such as an unpacked chart, can be shared too."""
        if known := self._answers.get(question):
            return cast(_T, known.result())
        mine: Future[Any] = Future()
        with self._lock:
            answer = self._answers.setdefault(question, mine)
        if answer is mine:
            try:
                mine.set_result(work())
            except BaseException as error:  # Raised again below, and in every thread that waits.
                mine.set_exception(error)
        return cast(_T, answer.result())
