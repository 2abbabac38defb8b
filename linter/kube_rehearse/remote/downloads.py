"""Downloads on disk. One appears whole or not at all and never changes, so that runs need no lock.

A download is a folder that is named for its content. Each question, such as a chart and a range, has a small
file that names the download that answered it last.
"""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kube_rehearse.cache import cache_folder, private_folder
from kube_rehearse.files import write_atomically

KEPT_DAYS = 30
"""Since it was last used."""

Question = tuple[str, ...]


def recorded_answer(question: Question) -> Path | None:
    record = cache_folder("downloads", _record_name(question))
    with suppress(OSError, ValueError):
        found = stored(record.read_text())
        _mark_used(record)
        return found
    return None


def record_answer(question: Question, download: Path) -> None:
    write_atomically(download.with_name(_record_name(question)), download.name.encode(), private=True)


def stored(name: str) -> Path | None:
    folder = cache_folder("downloads", name)
    if not name or not folder.is_dir():
        return None
    _mark_used(folder)
    return folder


@contextmanager
def draft_folder() -> Iterator[Path]:
    """On the same file system as the downloads, and removed whatever happens."""
    with tempfile.TemporaryDirectory(prefix="draft-", dir=private_folder("downloads")) as draft:
        _remove_unused(Path(draft))
        yield Path(draft)


def keep(folder: Path, name: str) -> Path:
    """Moves a finished folder out of a draft."""
    target = cache_folder("downloads", name)
    try:
        folder.rename(target)
    except OSError:
        if not target.is_dir():  # Otherwise another run was quicker.
            raise
    _mark_used(target)
    return target


def remove_links_that_leave(folder: Path) -> None:
    """Nothing that is downloaded may lead a build to the user's own files."""
    top = folder.resolve()
    links = [
        path
        for parent, folders, files in os.walk(top)
        for name in (*folders, *files)
        if (path := Path(parent, name)).is_symlink()
    ]
    leaving = [
        link
        for link in links
        if link.readlink().is_absolute() or not Path(os.path.realpath(link)).is_relative_to(top)
    ]
    for link in leaving:
        link.unlink()


def _record_name(question: Question) -> str:
    return "answer-" + hashlib.sha256(repr(question).encode()).hexdigest()


def _mark_used(path: Path) -> None:
    with suppress(OSError):  # The cache may be mounted read-only.
        os.utime(path)


def _remove_unused(draft: Path) -> None:
    oldest, discarded = time.time() - KEPT_DAYS * 86400, draft / "discarded"
    discarded.mkdir()
    for path in draft.parent.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < oldest:
                path.rename(discarded / path.name)
    shutil.rmtree(discarded)
