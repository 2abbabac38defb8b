"""Writes several files, all of them or none."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.files import write_atomically
from kube_rehearse.model.errors import CannotRunError


class Change(NamedTuple):
    path: Path
    old: bytes | None
    """None for a new file."""
    new: bytes
    private: bool = False
    """It is changed on behalf of a Secret, though it may not say so, as a patch need not."""


def save(changes: list[Change]) -> None:
    """All that needs space is written first, so what follows, and any undoing of it, only renames."""
    with ExitStack() as leftovers:
        try:
            staged = [(_staged(one, one.new, leftovers), _backup(one, leftovers)) for one in changes]
            for change in changes:
                if change.old is not None and (
                    change.path.is_symlink() or change.path.read_bytes() != change.old
                ):
                    raise CannotRunError(f"{change.path} changed in the meantime, so no file was written")
            with ExitStack() as undo:
                for change, (draft, backup) in zip(changes, staged, strict=True):
                    if backup is None:
                        change.path.touch(exist_ok=False)
                        undo.callback(change.path.unlink)
                    else:
                        undo.callback(_restore, backup, draft, change.path)
                    draft.replace(change.path)
                undo.pop_all()
        except OSError as error:
            file = error.filename2 or error.filename
            raise CannotRunError(f"cannot write {file}: {error.strerror}; no file was changed") from None


def _backup(change: Change, leftovers: ExitStack) -> Path | None:
    return None if change.old is None else _staged(change, change.old, leftovers)


def _restore(backup: Path, draft: Path, path: Path) -> None:
    if not draft.exists():
        backup.replace(path)


def _staged(change: Change, data: bytes, leftovers: ExitStack) -> Path:
    """A file beside the one to be replaced, with its mode and, where we may, its owner."""
    staged = change.path.with_name(f".rehearse-{os.urandom(6).hex()}.tmp")
    leftovers.callback(staged.unlink, missing_ok=True)
    try:
        write_atomically(staged, data, private=change.private or change.old is not None)
    except CannotRunError as error:
        raise CannotRunError(f"{error}; no file was changed".replace(str(staged), str(change.path))) from None
    if change.old is not None:
        status = change.path.stat()
        with suppress(OSError, AttributeError):
            os.chown(staged, status.st_uid, status.st_gid)
        staged.chmod(status.st_mode & 0o777)
    return staged
