"""A repository for tests of Argo CD's sources and generators."""

from kube_rehearse.remote.errors import UnavailableError
from tests.support.fleets import URL


class Checkouts:
    """Only the repository at `URL` is at hand."""

    def __init__(self, root, files=None):
        self.root = root
        for name, text in (files or {}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)

    def folder_of(self, url, revision, path=""):
        if url != URL:
            raise UnavailableError(f"{url} is not at hand", "Pull it.")
        return self.root
