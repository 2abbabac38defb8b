"""Finds the real Kubernetes programs, or installs them from conda-forge."""

import fcntl
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

TOOLS = Path(os.environ.get("REHEARSE_TOOLS", Path(__file__).parents[2] / ".tools"))
KUBERNETES = "1.34"
HAS_CEL = sys.version_info < (3, 15)
"""cel-expr-python has no build for later ones."""


class MissingProgramError(Exception):
    pass


def conda_program(folder, name, *packages):
    """A program from a conda-forge environment of its own under .tools/."""
    path = TOOLS / folder / "bin" / name
    TOOLS.mkdir(parents=True, exist_ok=True)
    with (TOOLS / f"{folder}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            if not shutil.which("micromamba"):
                raise MissingProgramError(f"{name} was not found, and there is no micromamba to install it")
            command = ["micromamba", "create", "-qy", "-p", TOOLS / folder, "-c", "conda-forge", *packages]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                raise MissingProgramError(f"could not install {name}: {done.stderr[-500:]}")
    return path


@cache
def kubernetes_program(name, version=KUBERNETES):
    """etcd, kube-apiserver, kubectl or kube-controller-manager, all from one place."""
    if version == KUBERNETES:
        on_path = shutil.which("kube-apiserver")
        for folder in filter(None, (os.environ.get("KUBEBUILDER_ASSETS"), on_path and Path(on_path).parent)):
            if found := shutil.which(name, path=os.pathsep.join((str(folder), os.environ["PATH"]))):
                return Path(found)
    packages = (f"kubernetes-server={version}", f"kubernetes-client={version}", "etcd")
    return conda_program(f"kubernetes-{version}", name, *packages)


@cache
def helm_program(major):
    return conda_program(f"helm{major}", "helm", {3: "kubernetes-helm=3.19", 4: "kubernetes-helm=4.2"}[major])


if __name__ == "__main__":
    print(kubernetes_program("kube-apiserver"), helm_program(3), helm_program(4), sep="\n")
