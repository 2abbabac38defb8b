"""The user's own helm."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from kube_rehearse.model.errors import CannotRunError


def helm_program() -> str:
    name = os.environ.get("HELM_BIN") or "helm"
    if found := shutil.which(name):
        return str(Path(found).absolute())
    raise CannotRunError(f"a chart needs helm, and {name} was not found: put it on PATH, or set HELM_BIN")


def helm_repositories() -> dict[str, str]:
    """The address of each repository that the user has added, by its name."""
    listed = subprocess.run(
        [helm_program(), "repo", "list", "--output=json"], stdin=subprocess.DEVNULL, capture_output=True
    ).stdout
    return {one["name"]: one["url"] for one in json.loads(listed)} if listed.startswith(b"[") else {}
