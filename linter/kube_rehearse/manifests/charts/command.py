"""One run of `helm template`, with no cluster and no network."""

import hashlib
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from kube_rehearse import cache
from kube_rehearse.manifests.charts.values import ValueFlags
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.remote.helm import helm_program

TIMEOUT_SECONDS = 120
_ARCHIVE = "chart.tgz"
_LESS_GARBAGE_COLLECTION = {"GOGC": "off", "GOMEMLIMIT": "256MiB"}
"""Most renders end before they need any."""


@lru_cache(maxsize=16)
def _digest(archive: bytes) -> bytes:
    """Many releases share one archive."""
    return hashlib.sha256(archive).digest()


def _version_command() -> tuple[str, str]:
    return helm_program(), "version"


def ask_version_ahead() -> None:
    """A cache key needs helm's version, which takes as long as reading a chart does."""

    def ask() -> None:
        with suppress(CannotRunError):  # `cache_key` asks again, and then raises it.
            cache.version_from(_version_command())

    threading.Thread(target=ask, daemon=True).start()


class HelmFailedError(Exception):
    """Its text is helm's own, which may quote a Secret's value: never show it as it is."""


class HelmTemplate(NamedTuple):
    label: str
    archive: bytes
    release: str
    flags: tuple[str, ...]
    """Each is joined to its value, so that no value can be read as a flag of its own."""
    values: ValueFlags
    needs_working_directory: bool = False
    """A post-renderer expects to start where the user is."""

    def cache_key(self) -> str:
        inputs: list[str | bytes] = [
            _digest(self.archive),
            *self._arguments(Path()),
            *self.values.files.values(),
        ]
        return cache.key_of(_version_command(), inputs)

    def run(self, *, is_lenient: bool = False) -> str:
        with tempfile.TemporaryDirectory(prefix="rehearse-chart-") as temporary:
            for name, data in {_ARCHIVE: self.archive, **self.values.files}.items():
                Path(temporary, name).write_bytes(data)
            command = [
                helm_program(),
                *self._arguments(Path(temporary if self.needs_working_directory else "")),
            ]
            if any("\0" in word for word in command):
                raise CannotRunError(f"helm cannot render {self.label}: a setting holds a NUL character")
            try:
                done = subprocess.run(
                    command,
                    cwd=None if self.needs_working_directory else temporary,
                    env=self._environment(temporary),
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=TIMEOUT_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise CannotRunError(f"helm did not render {self.label} within {TIMEOUT_SECONDS} s") from None
            except OSError as error:
                raise CannotRunError(f"cannot run helm for {self.label}: {error.strerror}") from None
        if done.returncode < 0:
            raise CannotRunError(f"helm was ended by signal {-done.returncode} as it rendered {self.label}")
        if done.returncode and not (is_lenient and done.stdout.strip()):
            raise HelmFailedError(done.stderr.decode(errors="replace"))
        return done.stdout.decode(errors="replace")

    def _arguments(self, folder: Path) -> Iterator[str]:
        yield from ("template", *self.flags)
        for flag, argument in self.values.flags:
            if flag in ("values", "set-file"):
                key, equals, name = argument.rpartition("=")
                argument = f"{key}{equals}{folder / name}"
            yield f"--{flag}={argument}"
        yield from ("--", self.release, os.path.join(".", folder, _ARCHIVE))

    def _environment(self, temporary: str) -> dict[str, str]:
        own = {name: value for name, value in os.environ.items() if not name.startswith("HELM_KUBE")}
        own |= {"KUBECONFIG": os.devnull, "HELM_DEBUG": "false"}
        if self.needs_working_directory:
            return own
        # Only a post-renderer needs a plugin, and a broken one would fail every render.
        return _LESS_GARBAGE_COLLECTION | own | {"HELM_PLUGINS": f"{temporary}/none"}
