"""Why `check` could not run a target. A fault in its manifests is no obstacle, but a finding."""

from pathlib import Path

from kube_rehearse.discovery.kustomizations import Kustomizations
from kube_rehearse.discovery.proposals import Proposal
from kube_rehearse.discovery.repository import text_of
from kube_rehearse.manifests.charts.files import read_chart, within_own_chart
from kube_rehearse.manifests.charts.render import render_chart
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import entries_of
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from kube_rehearse.model.values import Json, dig_maps, dig_text

_EMPTY = "it holds no objects"


def obstacle_of(proposal: Proposal, kustomizations: Kustomizations) -> str:
    try:
        if "chart" in proposal.keys:
            return _of_chart(proposal.keys)
        return _of_manifests(proposal, kustomizations)
    except (CannotRunError, OSError) as error:
        return str(error).partition("\n")[0]


def _of_manifests(proposal: Proposal, kustomizations: Kustomizations) -> str:
    keys = proposal.keys
    dialect, recursive = DIALECTS.get(keys["applier"], DIALECTS["kubectl"]), keys.get("recursive", False)
    entries = [
        entry
        for path in keys.get("files", ())
        for entry in entries_of(f"./{path}", dialect, recursive=recursive, missing_ok=True)
    ]
    built = [entry.path for entry in entries if entry.is_kustomization]
    built += [keys["kustomize"]] if "kustomize" in keys else []
    built += proposal.paths[1:] if keys.get("applier") == "flux" else []
    if obstacle := next(filter(None, map(kustomizations.obstacle_of, built)), ""):
        return obstacle
    files = [entry.path for entry in entries if not entry.is_kustomization]
    if any(file.endswith(".jsonnet") for file in files):
        return "it is written in Jsonnet"
    is_empty = all(map(kustomizations.is_empty, built)) and not any("apiVersion" in text_of(f) for f in files)
    return _EMPTY if is_empty else ""


def _of_chart(keys: Json) -> str:
    chart = keys["chart"]
    if any("\0" in text for text in (keys["release"], keys.get("namespace", ""), *(keys["set"] or ()))):
        return "one of its Helm settings holds a NUL character"
    files = read_chart(Path(chart))
    described = [
        (len(name.parts), value)
        for name, data in files.items()
        if within_own_chart(name) in (("Chart.yaml",), ("requirements.yaml",))
        for value in parse_documents(data, f"{chart}/{name}")
    ]
    own = [value for depth, value in described if depth == 1]
    if any(dig_text(value, "type") == "library" for value in own):
        return "it is a library chart"
    needed = {dig_text(one, "name") for value in own for one in dig_maps(value, "dependencies")}
    if needed - {dig_text(value, "name") for depth, value in described if depth > 1}:
        return "its chart needs `helm dependency build`"
    # Only helm can tell whether the values are enough, and whether anything comes of them.
    options = InputOptions(chart=chart, values=tuple(keys["values"]), set_values=tuple(keys["set"] or ()))
    apply = ApplyOptions("helm4", keys.get("namespace"), release=keys["release"])
    rendered = render_chart(options, apply, ClusterState(Basis.OFFLINE))
    return "" if rendered.manifests or rendered.problems else _EMPTY
