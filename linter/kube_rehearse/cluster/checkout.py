"""Makes files copied out of a commit into what a checkout of it would hold."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from kube_rehearse.cluster import git
from kube_rehearse.manifests.charts.dependencies import dependencies_of, descriptions_in, identity_of
from kube_rehearse.manifests.charts.files import read_chart
from kube_rehearse.model.errors import CannotRunError


def convert_as_git_would(top: Path, copies: dict[Path, tuple[Path, str]]) -> None:
    """Line endings and filters make a work tree differ from git's blobs, though git sees no change.

    `copies` has, for each file of the work tree, the copy of its old blob and that blob's id.
    """
    for (file, (copy, old_id)), new_id in zip(copies.items(), git.blob_ids(str(top), copies), strict=False):
        if new_id == old_id:
            shutil.copyfile(file, copy)
            continue
        new, old = file.read_bytes(), copy.read_bytes()
        if b"\r\n" in new and b"\r" not in old and _blob_id(new.replace(b"\r\n", b"\n"), old_id) == new_id:
            copy.write_bytes(old.replace(b"\n", b"\r\n"))


def _blob_id(data: bytes, like: str) -> str:
    return hashlib.new(
        "sha1" if len(like) == 40 else "sha256", b"blob %d\0%s" % (len(data), data)
    ).hexdigest()


def lend_dependencies(chart: Path, old_chart: Path) -> None:
    """Downloaded subcharts are seldom committed. Today's serve the old chart where it asks for the same."""
    lacking = [path for path in _subcharts_in(chart) if not os.path.lexists(old_chart / "charts" / path.name)]
    if not lacking:
        return
    old_needs, new_needs = (dependencies_of(descriptions_in(folder)) for folder in (old_chart, chart))
    vendored = {_identity(path)[0] for path in _subcharts_in(old_chart)}
    for path in lacking:
        name, version = _identity(path)
        repositories = {one.repository for one in new_needs if one.name == name}
        declared = [one for one in old_needs if one.name == name]
        is_needed = any(
            one.accepts(name, version)
            and one.repository in repositories
            and not ((folder := one.folder_beside(old_chart)) and folder.exists())
            for one in declared
        )
        is_undeclared = not declared and not repositories and git.is_ignored(str(path))
        if name not in vendored and (is_needed or is_undeclared):
            (old_chart / "charts").mkdir(exist_ok=True)
            (old_chart / "charts" / path.name).symlink_to(path.absolute())


def _subcharts_in(chart: Path) -> Iterator[Path]:
    found = (path for path in chart.glob("charts/*") if path.name[0] not in "._")
    return (path for path in found if path.suffix == ".tgz" or (path / "Chart.yaml").is_file())


def _identity(subchart: Path) -> tuple[str, str]:
    try:
        return identity_of(descriptions_in(subchart) if subchart.is_dir() else read_chart(subchart))
    except CannotRunError:  # Rendering the chart reports it.
        return "", ""
