"""The krew manifest of the archives in a folder."""

import hashlib
import platform
from pathlib import Path

from ruamel.yaml import YAML

from kube_rehearse.version import __version__

# A placeholder, until the project has a public address.
HOMEPAGE = "https://github.com/OWNER/kubectl-rehearse"

_STEM = f"kubectl-rehearse_v{__version__}"
_GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}


def archive_name() -> str:
    """For this machine."""
    return f"{_STEM}_{platform.system().lower()}_{_GO_ARCHITECTURES[platform.machine()]}.tar.gz"


def write_manifest(folder: Path) -> Path:
    manifest = {
        "apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
        "kind": "Plugin",
        "metadata": {"name": "rehearse"},
        "spec": {
            "version": f"v{__version__}",
            "homepage": HOMEPAGE,
            "shortDescription": "Say what an apply will refuse, restart and race",
            "description": (
                "Replays an apply by kubectl, Helm, Argo CD or Flux against a model of the API server. "
                "It compares with a cluster, a snapshot or a git revision, and never writes to a cluster."
            ),
            "platforms": [_platform(archive) for archive in sorted(folder.glob(f"{_STEM}_*.tar.gz"))],
        },
    }
    path = folder / "rehearse.yaml"
    YAML().dump(manifest, path)
    return path


def _platform(archive: Path) -> dict[str, object]:
    system, architecture = archive.name.removesuffix(".tar.gz").split("_")[-2:]
    return {
        "selector": {"matchLabels": {"os": system, "arch": architecture}},
        "uri": f"{HOMEPAGE}/releases/download/v{__version__}/{archive.name}",
        "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
        "bin": "kubectl-rehearse",
    }
