"""The user's own helm."""

import os
import shutil
from pathlib import Path

from kube_rehearse.model.errors import CannotRunError


def helm_program() -> str:
    name = os.environ.get("HELM_BIN") or "helm"
    if found := shutil.which(name):
        return str(Path(found).absolute())
    raise CannotRunError(f"a chart needs helm, and {name} was not found: put it on PATH, or set HELM_BIN")
