"""A repository's files, sorted by what they look like. Paths start from the working directory."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from kube_rehearse.cluster import git
from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES, read_bytes
from kube_rehearse.manifests.syntax.documents import decode
from kube_rehearse.model.errors import CannotRunError

_EXTENSIONS = (".yaml", ".yml", ".json")
_NEVER_ENTERED = ("node_modules", "__pycache__", "site-packages")
# Not `test`, which is as often an environment.
_SAMPLES = ("docs", "examples", "fixtures", "samples", "testdata", "tests", "third_party", "vendor")
_DECLARES = re.compile(r"argoproj\.io/v1|kustomize\.toolkit\.fluxcd\.io/v1")
_DECLARED_KIND = re.compile(r"""\bkind["']?: *["']?(?:Application|ApplicationSet|Kustomization)\b""")


class Repository:
    def __init__(self) -> None:
        here = Path.cwd()
        self._top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
        listed = _git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
        paths = [path for path in sorted(set(listed or _walk())) if _is_readable(path)]
        self.remotes = {address_of(url) for url in _git("remote", "-v").split()[1::3]}
        self.charts = {folder_of(path) for path in paths if Path(path).name == "Chart.yaml"}
        self.kustomizations = {folder_of(path) for path in paths if Path(path).name in KUSTOMIZATION_NAMES}
        self.files = [
            path
            for path in paths
            if path.endswith(_EXTENSIONS) and Path(path).name not in KUSTOMIZATION_NAMES
        ]
        self.declaring = {path for path in self.files if _declares(text_of(path))}
        """The files that seem to hold an Application, an ApplicationSet or a Flux Kustomization."""

    def from_top(self, path: str) -> str | None:
        """A controller's path, which starts from the top of the repository. None if it is not here."""
        found = Path(os.path.relpath(self._top / path.replace("\0", "").lstrip("/")))
        return (
            found.as_posix() if os.path.exists(found) and found.resolve().is_relative_to(Path.cwd()) else None
        )


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or "."


def lineage(path: str) -> Iterator[str]:
    """The path, and each folder above it."""
    while path != ".":
        yield path
        path = folder_of(path)
    yield "."


def is_sample(path: str) -> bool:
    return any(part in _SAMPLES or part.startswith(".") for part in PurePosixPath(path).parts)


def address_of(url: str) -> str:
    """`owner/name`, which is the same over SSH and HTTPS."""
    return "/".join(re.split("[/:]", url.lower().rstrip("/").removesuffix(".git"))[-2:])


def text_of(path: str) -> str:
    """Empty for a file that is too large or cannot be read, and for a pipe, which might never end."""
    with suppress(CannotRunError):
        if os.path.isfile(file := f"./{path}"):
            return decode(read_bytes(file) or b"")
    return ""


def _declares(text: str) -> bool:
    return bool(_DECLARES.search(text) and _DECLARED_KIND.search(text))


def _is_readable(path: str) -> bool:
    """A name that is not UTF-8 cannot be written in YAML."""
    return not re.search("[\ud800-\udfff]", path) and os.path.isfile(path)


def _git(*arguments: str) -> str:
    """Empty without git, or outside a repository."""
    with suppress(CannotRunError):
        return git.answer(".", "-c", "core.fsmonitor=false", *arguments) or ""
    return ""


def _walk() -> Iterator[str]:
    for folder, folders, files in os.walk("."):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NEVER_ENTERED]
        yield from (Path(folder, name).as_posix() for name in files)
