"""Runs the user's kubectl or kustomize, with plugins and Helm left off."""

import os
import re
import shlex
import shutil
import subprocess
from functools import cache
from typing import NamedTuple

from kube_rehearse.cache import version_from
from kube_rehearse.model.errors import CannotRunError

_LONGEST_BUILD_SECONDS = 600


class Built(NamedTuple):
    output: bytes
    error: str | None


class Run(NamedTuple):
    """How a build is run."""

    command: tuple[str, ...]
    allow_remote: bool
    unrestricted: bool
    """A kustomization may read files outside its own folder, as under Flux."""


def build_command(*, for_controller: bool) -> tuple[str, ...]:
    """`kubectl apply -k` builds with kubectl's own copy of kustomize.

    A controller has another copy, so for it the standalone program is as good, and four times as quick.
    """
    return _build_command(os.environ.get("KUBECTL_PATH"), os.environ.get("PATH"), for_controller)


def version_command(build: tuple[str, ...]) -> tuple[str, ...]:
    program, verb = build
    return (program, "version") if verb == "build" else (program, "version", "--client")


def run_build(folder: str, run: Run) -> Built:
    # An absolute path is never taken for a flag or a repository's address.
    flags = ["--load-restrictor=LoadRestrictionsNone"] if run.unrestricted else []
    environment = {} if run.allow_remote else {"GIT_ALLOW_PROTOCOL": "none"}
    return _run([*run.command, os.path.abspath(folder), *flags], environment)


@cache
def _build_command(kubectl: str | None, search_path: str | None, for_controller: bool) -> tuple[str, ...]:
    kubectl = kubectl or shutil.which("kubectl", path=search_path)
    kustomize = shutil.which("kustomize", path=search_path)
    if kustomize and (not kubectl or (for_controller and _is_recent(kustomize))):
        return kustomize, "build"
    if kubectl:
        return kubectl, "kustomize"
    raise CannotRunError("a kustomization needs kubectl or kustomize on PATH, or KUBECTL_PATH set")


def _is_recent(kustomize: str) -> bool:
    """Flux and Argo CD have shipped kustomize 5 since 2023."""
    version = re.search(rb"v(\d+)\.\d+", version_from((kustomize, "version")))
    return version is not None and int(version[1]) >= 5


def _run(command: list[str], environment: dict[str, str]) -> Built:
    """Go collects garbage less often under GOGC, which saves a quarter of a small build."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**os.environ, "KUBERC": "off", "GOGC": "400", **environment},
            timeout=_LONGEST_BUILD_SECONDS,
        )
    except OSError as error:
        raise CannotRunError(f"cannot run {command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise CannotRunError(f"`{shlex.join(command)}` took over {_LONGEST_BUILD_SECONDS} seconds") from None
    if done.returncode < 0:
        raise CannotRunError(f"`{shlex.join(command)}` was ended by signal {-done.returncode}")
    return Built(done.stdout, done.stderr.decode(errors="replace") if done.returncode else None)
