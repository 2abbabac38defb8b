"""Outputs of helm and kustomize, kept on disk between runs. Verdicts are never kept.

The caller puts every input into the key, and leaves the cache alone under `--no-cache` or when an input came
from a Secret or a pipe. A cache that cannot be read or written only costs time, so that is no error.
"""

import hashlib
import os
import re
import subprocess
import threading
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from kube_rehearse.files import write_atomically
from kube_rehearse.model.errors import CannotRunError

LARGEST_CACHE = 256 << 20
_SHELVES = 16
"""Each subfolder keeps to its share of the limit, so that a write need not list the whole cache."""
_SMALLEST_SHARE = 16 << 10
_SECRET = re.compile(rb"""kind["']?: *["']?Secret\b""")
_DATA = re.compile(rb"""\b(?:data|stringData)\\?["']?:""")
_ENCRYPTED = re.compile(rb"^ +mac: ENC\[AES256_GCM,", re.MULTILINE)
_LONGEST_WAIT_SECONDS = 600
_ASKING_VERSION = threading.Lock()


def cache_folder(*names: str) -> Path:
    """Where it would be. `private_folder` makes it."""
    home = os.environ.get("XDG_CACHE_HOME", "")
    return Path(home if Path(home).is_absolute() else Path.home() / ".cache", "kubectl-rehearse", *names)


def private_folder(*names: str) -> Path:
    """Makes a folder of the cache, whose top only its owner can enter."""
    top = cache_folder()
    top.mkdir(mode=0o700, parents=True, exist_ok=True)
    top.chmod(0o700)  # An archive that restored the cache in CI may have made it.
    folder = top.joinpath(*names)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def version_from(command: Sequence[str]) -> bytes:
    """What the command prints. It is run once in each run, as a shim's file would not tell."""
    with _ASKING_VERSION:
        return _version(tuple(command))


def key_of(version_command: Sequence[str], inputs: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256(version_from(version_command))
    for one in inputs:
        data = one.encode(errors="surrogatepass") if isinstance(one, str) else one
        digest.update(b"\0%d\0" % len(data))
        digest.update(data)
    return digest.hexdigest()


def recall(key: str) -> bytes | None:
    path = cache_folder("outputs", key[0], key)
    try:
        output = zlib.decompress(path.read_bytes())
    except (OSError, zlib.error):
        return None
    with suppress(OSError):
        path.touch()
    return output


def remember(key: str, output: bytes) -> None:
    """An output that holds a Secret is not kept."""
    if holds_secret(output):
        return
    with suppress(OSError, CannotRunError):
        shelf = private_folder("outputs", key[0])
        write_atomically(shelf / key, zlib.compress(output, 1), private=True)
        _drop_least_recently_used(shelf)


def holds_secret(text: bytes) -> bool:
    """Whether a document has a Secret's values. A reference to one has no data, and SOPS hides them."""
    return any(
        _SECRET.search(document) and _DATA.search(document) and not _ENCRYPTED.search(document)
        for document in text.split(b"\n---")
    )


def _drop_least_recently_used(shelf: Path) -> None:
    with os.scandir(shelf) as entries:
        files = [(entry.stat(), entry.path) for entry in entries]
    room = LARGEST_CACHE // _SHELVES
    for stat, path in sorted(files, key=lambda file: file[0].st_mtime_ns, reverse=True):
        # Small files count for more than their size, which keeps the list short too.
        room -= max(stat.st_size, _SMALLEST_SHARE)
        if room < 0:
            Path(path).unlink(missing_ok=True)


@cache
def _version(command: tuple[str, ...]) -> bytes:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LONGEST_WAIT_SECONDS
        ).stdout
    except OSError as error:
        raise CannotRunError(f"cannot run {command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise CannotRunError(f"{command[0]} gave no version in {_LONGEST_WAIT_SECONDS} seconds") from None
