"""Downloads one file over https, with no credentials, as kustomize does."""

import hashlib
from pathlib import Path

from kube_rehearse.remote import downloads
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.programs import TIMEOUT_SECONDS, failure_of
from kube_rehearse.remote.urls import require_scheme

FILE_NAME = "download.yaml"
LARGEST_FILE = 64 << 20


def download_file(url: str, what: str) -> Path:
    require_scheme(url, "https")
    data = _get(url, what)
    if len(data) > LARGEST_FILE:
        raise UnavailableError(f"{what} is larger than {LARGEST_FILE >> 20} MiB", "Name a smaller file.")
    with downloads.draft_folder() as draft:
        (draft / "file").mkdir()
        (draft / "file" / FILE_NAME).write_bytes(data)
        return downloads.keep(draft / "file", f"file-{hashlib.sha256(data).hexdigest()}")


def _get(url: str, what: str) -> bytes:
    from http.client import HTTPException, IncompleteRead
    from urllib import request

    # With no handler for any other scheme, a redirect cannot leave https.
    opener = request.OpenerDirector()
    for handler in (
        request.ProxyHandler(),
        request.HTTPSHandler(),
        request.HTTPRedirectHandler(),
        request.HTTPErrorProcessor(),
        request.HTTPDefaultErrorHandler(),
        request.UnknownHandler(),
    ):
        opener.add_handler(handler)
    try:
        with opener.open(url, timeout=TIMEOUT_SECONDS) as response:
            data: bytes = response.read(LARGEST_FILE + 1)
            if response.length and len(data) <= LARGEST_FILE:
                raise IncompleteRead(b"")
            return data
    except (OSError, HTTPException, ValueError) as error:
        raise failure_of("kubectl rehearse", what, str(error)) from None
