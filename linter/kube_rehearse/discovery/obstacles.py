"""Why `check` could not run a target. A fault in its manifests is no obstacle, but a finding."""

from kube_rehearse.discovery.files import text_of
from kube_rehearse.discovery.kustomizations import Kustomizations
from kube_rehearse.discovery.proposals import Proposal
from kube_rehearse.manifests.charts.render import render_chart
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from kube_rehearse.model.values import Json, dig_text
from kube_rehearse.remote.errors import UnavailableError

_EMPTY = "it holds no objects"


def note_obstacle(target: Proposal, kustomizations: Kustomizations) -> None:
    try:
        if "chart" in target.keys:
            target.obstacle = _of_chart(target.keys)
        elif folder := target.keys.get("kustomize"):
            is_empty = kustomizations.is_empty(folder)
            target.obstacle = kustomizations.obstacle_of(folder) or (_EMPTY if is_empty else "")
    except (CannotRunError, OSError) as error:
        target.needs_download = isinstance(error, UnavailableError) and "rehearse pull" in error.remedy
        target.obstacle = "" if target.needs_download else str(error).partition("\n")[0]


def _of_chart(keys: Json) -> str:
    file = f"{keys['chart']}/Chart.yaml"
    if any(dig_text(value, "type") == "library" for value in parse_documents(text_of(file), file)):
        return "it is a library chart"
    # Only helm can tell whether the values are enough, and whether anything comes of them.
    options = InputOptions(chart=f"./{keys['chart']}", values=tuple(keys["values"]))
    apply = ApplyOptions(keys["applier"], release=keys["release"])
    rendered = render_chart(options, apply, ClusterState(Basis.OFFLINE))
    return "" if rendered.manifests or rendered.problems else _EMPTY
