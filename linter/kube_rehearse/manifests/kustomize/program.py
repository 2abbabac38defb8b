"""Runs the user's kubectl or kustomize, with plugins and Helm left off."""

import os
import shutil
import subprocess
from typing import NamedTuple

from kube_rehearse.model.errors import CannotRunError

_LONGEST_BUILD_SECONDS = 600


class Built(NamedTuple):
    output: bytes
    error: str | None


def run_build(folder: str, *, allow_remote: bool, unrestricted: bool) -> Built:
    """`unrestricted` lets a kustomization read files outside its own folder, as Flux does."""
    # An absolute path is never taken for a flag or a repository's address.
    command = [*_command(), os.path.abspath(folder)]
    if unrestricted:
        command.append("--load-restrictor=LoadRestrictionsNone")
    environment = {**os.environ, "KUBERC": "off"}
    if not allow_remote:
        environment["GIT_ALLOW_PROTOCOL"] = "none"
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_LONGEST_BUILD_SECONDS,
        )
    except OSError as error:
        raise CannotRunError(f"cannot run {command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise CannotRunError(f"building {folder} took over {_LONGEST_BUILD_SECONDS} seconds") from None
    if done.returncode < 0:
        raise CannotRunError(f"{command[0]} was ended by signal {-done.returncode} while building {folder}")
    return Built(done.stdout, done.stderr.decode(errors="replace") if done.returncode else None)


def _command() -> list[str]:
    if kubectl := os.environ.get("KUBECTL_PATH") or shutil.which("kubectl"):
        return [kubectl, "kustomize"]
    if kustomize := shutil.which("kustomize"):
        return [kustomize, "build"]
    raise CannotRunError("a kustomization needs kubectl or kustomize on PATH, or KUBECTL_PATH set")
