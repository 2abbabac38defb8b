"""Downloads an OCI artifact with the user's flux, which uses Docker's credentials."""

import re
from pathlib import Path

from kube_rehearse.remote import downloads
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.programs import run
from kube_rehearse.remote.urls import require_scheme
from kube_rehearse.remote.versions import best_match

DIGEST = re.compile(r"sha256:([0-9a-f]{64})")
_TAG = re.compile(r"\w[\w.-]*")
_LISTED_TAG = re.compile(r"(?m)^\S+:(\w[\w.-]*)\s")


def download_artifact(url: str, ref: str, semver: str, what: str) -> Path:
    require_scheme(url, "oci")
    if semver:
        listing = run(["flux", "list", "artifacts", "--", url], what, {}).stdout
        ref = best_match(semver, _LISTED_TAG.findall(listing)) or ""
    if not DIGEST.fullmatch(ref) and not _TAG.fullmatch(ref or ("" if semver else "latest")):
        raise UnavailableError(f"{what} does not exist", "Check the tag, digest or range.")
    named = f"{url}@{ref}" if DIGEST.fullmatch(ref) else f"{url}:{ref or 'latest'}"
    with downloads.draft_folder() as draft:
        files = draft / "files"
        files.mkdir()
        said = run(["flux", "pull", "artifact", f"--output={files}", "--", named], what, {}).stderr
        downloads.remove_links_that_leave(files)
        digests = DIGEST.findall(said)
        return downloads.keep(files, f"artifact-{digests[-1] if digests else draft.name}")
