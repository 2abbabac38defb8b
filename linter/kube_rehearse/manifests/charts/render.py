"""Renders a chart with the user's own helm, as the target cluster would have it rendered."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from kube_rehearse.manifests.charts.edits import API_QUESTION, as_helm_would_run_it
from kube_rehearse.manifests.charts.errors import without_values
from kube_rehearse.manifests.charts.files import ChartFiles, read_chart, templates_of, write_chart
from kube_rehearse.manifests.syntax.errors import MAX_FILE_BYTES
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.changes import changes
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.helm import Release, history_of, is_in_crds_folder, release_of
from kube_rehearse.model.objects import CRD, SECRET, KubeVersion, id_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from kube_rehearse.model.values import Json, Unknown, dig_maps, dig_text, with_value
from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from kube_rehearse_schemas.openapi import NEWEST

_TIMEOUT_SECONDS = 120
_LOOKUP = re.compile(rb"(?:\{\{-?|[(=|]|\b(?:if|with|range))\s*lookup\s")
_NOW = re.compile(rb"(?:\{\{-?|[(=\"])\s*now\s*[-|)}\"]")
_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*#.*")


@dataclass(frozen=True, slots=True)
class _Template:
    """One `helm template` command."""

    chart: str
    files: ChartFiles
    folder: Path
    release: Release
    version: KubeVersion
    apis: frozenset[str]
    value_flags: tuple[str, ...]
    upgrade: bool

    def run(self) -> str:
        # Each value is joined to its flag, so that none can be read as a flag of its own.
        command = [
            _helm(),
            "template",
            "--include-crds",
            f"--namespace={self.release.namespace}",
            "--kube-version={}.{}.0".format(*self.version),
            *(f"--api-versions={api}" for api in sorted(self.apis)),
            *self.value_flags,
            *(["--is-upgrade"] if self.upgrade else []),
            "--",
            self.release.name,
            "./chart",
        ]
        if any("\0" in word for word in command):
            raise CannotRunError(f"helm cannot render {self.chart}: a setting holds a NUL character")
        try:
            done = subprocess.run(
                command,
                cwd=self.folder,
                env={**os.environ, "KUBECONFIG": os.devnull, "HELM_DEBUG": "false"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise CannotRunError(f"helm did not render {self.chart} within {_TIMEOUT_SECONDS} s") from None
        if done.returncode:
            said = without_values(
                done.stderr.decode(errors="replace"), self.files, self.value_flags, self.folder
            )
            raise CannotRunError(f"helm cannot render {self.chart}: {said}")
        return done.stdout.decode(errors="replace")

    def read(self, text: str) -> Input:
        return read_text(text, f"{self.chart} (rendered)", "helm")


def render_chart(options: InputOptions, apply: ApplyOptions, state: ClusterState) -> Input:
    """Rendered twice, to show which values differ on every render."""
    chart = options.chart or "."
    files = read_chart(Path(chart))
    sources = b"\n".join(text for _, text in templates_of(files))
    uses_lookup = _LOOKUP.search(sources) is not None
    release, version = release_of(apply, state), state.version or NEWEST
    history, apis = history_of(release, state), _apis_of(state, version)
    with tempfile.TemporaryDirectory(prefix="rehearse-chart-") as temporary:
        folder = Path(temporary)
        write_chart(as_helm_would_run_it(files, apis, history.next_revision), folder / "chart")
        flags = (*_copy_values(options.values, folder), *(f"--set={value}" for value in options.set_values))
        if not flags and history.base and history.base.values:
            # Given no values, an upgrade takes those of the revision that it starts from.
            (folder / "reused.json").write_text(json.dumps(history.base.values))
            flags = ("--values=reused.json",)
        template = _Template(chart, files, folder, release, version, apis, flags, history.is_upgrade)
        template, text = _first_render(template, uses_lookup)
        rendered = template.read(text)
        # An install renders after crds/ is in place.
        own_apis = _apis_defined_by(
            m.body for m in rendered.manifests if is_in_crds_folder(m.origin.template)
        )
        asked = {api.decode(errors="replace") for api in API_QUESTION.findall(sources)}
        if not history.is_upgrade and asked & (own_apis - apis):
            template = replace(template, apis=apis | own_apis)
            text = template.run()
            rendered = template.read(text)
        if _NOW.search(sources):
            time.sleep(1 - time.time() % 1)
        again = template.run()
    rendered.uses_lookup, rendered.chart_size = uses_lookup, _stored_size(files)
    if again != text:
        _note_unstable(rendered, template.read(again).manifests)
    return rendered


def _helm() -> str:
    name = os.environ.get("HELM_BIN") or "helm"
    if found := shutil.which(name):
        return str(Path(found).absolute())
    raise CannotRunError(f"--chart needs helm, and {name} was not found: put it on PATH, or set HELM_BIN")


def _first_render(template: _Template, uses_lookup: bool) -> tuple[_Template, str]:
    try:
        return template, template.run()
    except CannotRunError:
        if not (template.upgrade and uses_lookup):
            raise
    # Such charts refuse an upgrade when `lookup` does not find their passwords, which here it never does.
    as_install = replace(template, upgrade=False)
    text = as_install.run()
    print(
        f"note: {template.chart} needs a cluster to render an upgrade; rendered as an install",
        file=sys.stderr,
    )
    return as_install, text


def _copy_values(paths: Iterable[str], folder: Path) -> list[str]:
    """Helm would fetch a URL and split a name at its commas, and a pipe can be read only once."""
    flags = []
    for number, path in enumerate(paths, 1):
        copy = f"{number}-" + re.sub(r"[^\w.-]", "_", Path(path).name)[-100:]
        try:
            with Path(path).open("rb") as source:
                data = source.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise CannotRunError(f"--values {path}: {error.strerror}") from None
        if len(data) > MAX_FILE_BYTES:
            raise CannotRunError(f"--values {path}: it is larger than {MAX_FILE_BYTES >> 20} MiB")
        (folder / copy).write_bytes(data)
        flags.append(f"--values={copy}")
    return flags


def _apis_of(state: ClusterState, version: KubeVersion) -> frozenset[str]:
    served = state.served or [
        key
        for key, kind in BUILTIN_KINDS.items()
        if kind.on_by_default
        and kind.introduced <= version
        and not (kind.removed and kind.removed <= version)
    ]
    return _as_capabilities(served) | _apis_defined_by(state.of_kind(CRD).values())


def _apis_defined_by(crds: Iterable[Json]) -> frozenset[str]:
    return _as_capabilities(
        (
            f"{dig_text(crd, 'spec', 'group')}/{dig_text(version, 'name')}",
            dig_text(crd, "spec", "names", "kind"),
        )
        for crd in crds
        for version in dig_maps(crd, "spec", "versions")
        if version.get("served")
    )


def _as_capabilities(kinds: Iterable[tuple[str, str]]) -> frozenset[str]:
    names = (name for api_version, kind in kinds for name in (api_version, f"{api_version}/{kind}"))
    return frozenset(name for name in names if re.fullmatch(r"[\w./-]+", name))


def _note_unstable(rendered: Input, again: list[Manifest]) -> None:
    if len(again) == len(rendered.manifests):  # Names may be random too.
        twins = [manifest.body for manifest in again]
    else:
        by_id = {id_of(manifest.body): manifest.body for manifest in again}
        twins = [by_id.get(id_of(manifest.body), manifest.body) for manifest in rendered.manifests]
    for index, (manifest, twin) in enumerate(zip(rendered.manifests, twins, strict=True)):
        paths = [change.path for change in changes(twin, manifest.body)]
        if paths and rendered.uses_lookup and id_of(manifest.body).group_kind == SECRET:
            # A real upgrade may look these values up and keep them.
            body = manifest.body
            for path in paths:
                if len(path) == 2 and path[0] in ("data", "stringData"):
                    body = with_value(body, (str(path[0]), str(path[1])), Unknown("generated"))
            manifest = rendered.manifests[index] = Manifest(body, manifest.origin)
        if paths:
            rendered.unstable[manifest] = paths


def _stored_size(files: ChartFiles) -> int:
    """A record holds the chart's files in base64 and its values without comments, and no subchart."""
    stored = (
        _COMMENT_LINE.sub(b"", data) if str(name) == "values.yaml" else base64.b64encode(data)
        for name, data in files.items()
        if name.parts[0] != "charts"
    )
    return len(zlib.compress(b"".join(stored)))
