"""Writes the stages into a folder, in place of an earlier run's and of nothing else."""

import re
from collections.abc import Sequence
from pathlib import Path

from kube_rehearse.files import write_atomically
from kube_rehearse.manifests.syntax.writing import yaml_document
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import SECRET
from kube_rehearse.staging.plan import Plan, Stage
from kube_rehearse.staging.script import script_for

SCRIPT = "apply.sh"
_MARK = b"# Written by `kubectl rehearse order`, whose next run replaces or deletes this file.\n"
_SHEBANG = b"#!/bin/sh\n"
_STAGE_FILE = re.compile(r"stage-\d+\.yaml")


def write_folder(folder: Path, plan: Plan, cluster_flags: Sequence[str]) -> None:
    """The script goes first and comes back last, so that it never applies a mix of two runs."""
    for path in (folder / name for name in (SCRIPT, *(stage.file for stage in plan.stages))):
        if (path.exists() or path.is_symlink()) and not is_ours(path):
            raise CannotRunError(f"{path} is in the way, and `order` did not write it; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    clear_folder(folder)
    for stage in plan.stages:
        documents = (yaml_document(manifest.body).encode() for manifest in stage.manifests)
        write_atomically(folder / stage.file, [_MARK, *documents], private=holds_secrets(stage))
    script = folder / SCRIPT
    write_atomically(
        script, [_SHEBANG, _MARK, script_for(plan, cluster_flags).encode(errors="surrogateescape")]
    )
    mode = script.stat().st_mode
    script.chmod(mode | (mode & 0o444) >> 2)


def clear_folder(folder: Path) -> None:
    """Delete an earlier run's files."""
    for path in filter(is_ours, [folder / SCRIPT, *folder.glob("stage-*.yaml")]):
        path.unlink()


def is_ours(path: Path) -> bool:
    if (
        not (path.name == SCRIPT or _STAGE_FILE.fullmatch(path.name))
        or path.is_symlink()
        or not path.is_file()
    ):
        return False
    with path.open("rb") as file:
        return file.read(len(_SHEBANG + _MARK)).removeprefix(_SHEBANG).startswith(_MARK)


def holds_secrets(stage: Stage) -> bool:
    return any(node.id.kind == SECRET[1] for node in stage.objects)
