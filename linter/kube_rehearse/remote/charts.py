"""Downloads charts with the user's helm, which has their credentials."""

import hashlib
import json
import re
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.remote import downloads
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.helm import helm_program, helm_repositories
from kube_rehearse.remote.programs import run
from kube_rehearse.remote.urls import require_scheme, without_credentials
from kube_rehearse.remote.versions import is_range

_NAME = re.compile(r"\w[\w./-]*")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_INDEX_HAS_DIGESTS = re.compile(rb"""digest"?: *["']?(?:sha256:)?[0-9a-f]{64}""")
_VERSION = re.compile(r"""(?m)^version: ["']?([^\s"']+)""")


class ChartReference(NamedTuple):
    repository_url: str
    """`https://...` or `oci://...` without the chart's name, or `@name` for one that the user has added."""
    name: str
    """Empty if `repository_url` is the address of the archive itself."""
    version_or_range: str = ""
    digest: str = ""
    """Of an OCI manifest, as `sha256:...`."""

    def __str__(self) -> str:
        chart = " ".join(filter(None, (self.name, self.digest or self.version_or_range)))
        return f"the chart {chart} from {without_credentials(self.repository_url)}".replace("  from", "")


class StoredChart(NamedTuple):
    archive: Path
    version: str
    digest: str = ""
    """Of the OCI manifest, where that is known."""


class Index:
    """A chart repository's index, fetched into a folder of our own, so that the user's stays as it is."""

    def __init__(self, url: str) -> None:
        folder = Path(tempfile.mkdtemp(prefix="rehearse-index-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.settings = _helm_settings(folder)
        added = (name for name, own in helm_repositories().items() if own.rstrip("/") == url.rstrip("/"))
        self.name = next(added, "")
        if not self.name:
            self.name, config = "repository", folder / "repositories.yaml"
            config.write_text(json.dumps({"repositories": [{"name": self.name, "url": url}]}))
            self.settings["HELM_REPOSITORY_CONFIG"] = str(config)
        self._file = folder / f"{self.name}-index.yaml"
        what = f"the index of {without_credentials(url)}"
        run([helm_program(), "repo", "update", "--", self.name], what, self.settings, proof=self._file)

    def contradicts(self, sha256: str) -> bool:
        """Helm does not compare an archive with the digest that the index gives for it."""
        text = self._file.read_bytes()
        return sha256.encode() not in text and _INDEX_HAS_DIGESTS.search(text) is not None


def check_reference(reference: ChartReference) -> None:
    url, name, version, digest = reference
    require_scheme(url, "https", "oci")
    is_valid = _NAME.fullmatch(name) if name else url.startswith("https:")
    if not is_valid or not version.isprintable() or (digest and not _DIGEST.fullmatch(digest)):
        raise UnavailableError(f"{reference} is not a valid reference", "Check its name, version and digest.")


def download_chart(reference: ChartReference, index: Index | None) -> Path:
    with downloads.draft_folder() as draft:
        folder, what = draft / "chart", str(reference)
        folder.mkdir()
        settings = index.settings if index else _helm_settings(draft)
        done = run(
            [helm_program(), "pull", f"--destination={folder}", *_naming(reference, index)], what, settings
        )
        pulled = next(folder.iterdir()).rename(folder / "chart.tgz")
        with pulled.open("rb") as archive:
            sha256 = hashlib.file_digest(archive, "sha256").hexdigest()
        found = (
            _DIGEST.search(done.stdout + done.stderr) if reference.repository_url.startswith("oci:") else None
        )
        digest = found[0] if found else ""
        if (index and index.contradicts(sha256)) or (digest and reference.digest not in ("", digest)):
            cause = f"{what} was sent with other content than its digest stands for"
            raise UnavailableError(cause, "Try again. If that does not help, tell the chart's publisher.")
        # This also shows that the archive is whole, and has no path that leaves it.
        version = _VERSION.search(run([helm_program(), "show", "chart", pulled], what, settings).stdout)
        (folder / "chart.json").write_text(json.dumps([version[1] if version else "", digest]))
        return downloads.keep(folder, f"chart-{sha256}{digest[-12:]}")


def chart_in(download: Path) -> StoredChart:
    return StoredChart(download / "chart.tgz", *json.loads((download / "chart.json").read_text()))


def _naming(reference: ChartReference, index: Index | None) -> list[str]:
    url, name, version, digest = reference
    if not name:
        return ["--", url]
    chart = f"{index.name if index else url.rstrip('/')}/{name}"
    if not index and digest:
        return ["--", f"{chart}@{digest}"]
    if not index and version and not is_range(version.replace("_", "+")):
        return ["--", f"{chart}:{version}"]
    return [f"--version={version.replace('_', '+')}", "--", chart]


def _helm_settings(folder: Path) -> dict[str, str]:
    """With no plugins, as an index could otherwise choose a downloader plugin to run."""
    caches = dict.fromkeys(("HELM_REPOSITORY_CACHE", "HELM_CONTENT_CACHE"), str(folder))
    return caches | {"HELM_PLUGINS": str(folder / "none"), "HELM_DEBUG": "false"}
