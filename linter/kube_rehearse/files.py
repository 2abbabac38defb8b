"""Finds the top of a repository, and writes a file whole or not at all."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from kube_rehearse.model.errors import CannotRunError

# These may lead to a log file that the shell has open, which must be added to and not replaced.
_DESCRIPTORS = {"/dev/stdout": 1, "/dev/stderr": 2}


def write_atomically(path: str | Path, content: bytes | Iterable[bytes], *, private: bool = False) -> None:
    """Ctrl-C or a full disk leaves the old file as it was. A private file is for its owner alone."""
    pieces = [content] if isinstance(content, bytes) else content
    try:
        if descriptor := _DESCRIPTORS.get(str(path)):
            with open(descriptor, "wb", closefd=False) as stream:
                stream.writelines(pieces)
        elif Path(path).exists() and not Path(path).is_file():
            # A pipe or a device must be written to and not replaced.
            with Path(path).open("wb") as stream:
                stream.writelines(pieces)
        else:
            _replace(Path(os.path.realpath(path)), pieces, private)
    except OSError as error:
        raise CannotRunError(f"cannot write {path}: {error.strerror}") from None


def _replace(target: Path, pieces: Iterable[bytes], private: bool) -> None:
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if not private and target.exists():
                draft.chmod(target.stat().st_mode & 0o777)
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def repository_of(folder: str) -> str:
    """The top of the git repository; outside one, the working directory or else the folder itself."""
    path = Path(folder).resolve()
    tops = (one for one in (path, *path.parents) if (one / ".git").exists())
    return str(next(tops, Path.cwd() if path.is_relative_to(Path.cwd()) else path))
