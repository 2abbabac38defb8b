"""A plain kubectl apply onto an object that Helm, Argo CD or Flux manages."""

from collections.abc import Iterator
from typing import NamedTuple

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.helm import RELEASE_NAME
from kube_rehearse.model.objects import annotations_of, labels_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text

EXPLANATION = """
    kubectl writes an object whose labels or annotations say that it belongs to a Helm release, an Argo CD
    Application or a Flux Kustomization. That tool does not know of this apply, so its next run can undo the
    change, conflict with it, or delete the object.

    Make the change in the chart or repository that the tool applies, or remove the object from there first.
"""


class _Tool(NamedTuple):
    section: str
    key: str
    owner: str
    manager: str
    consequence: str


_TOOLS = (
    _Tool("labels", "helm.toolkit.fluxcd.io/name", "Flux HelmRelease", "helm-controller", "the next upgrade"),
    _Tool(
        "labels",
        "kustomize.toolkit.fluxcd.io/name",
        "Flux Kustomization",
        "kustomize-controller",
        "the next reconciliation",
    ),
    _Tool(
        "annotations",
        "argocd.argoproj.io/tracking-id",
        "Argo CD application",
        "argocd-controller",
        "the next sync",
    ),
    _Tool("annotations", RELEASE_NAME, "Helm release", "helm", "the next upgrade"),
)
_MARKS = {tool.key for tool in _TOOLS}


@rule("managed-elsewhere", Severity.WARNING, "kubectl writes what another tool manages.", EXPLANATION)
def managed_elsewhere(rehearsal: Rehearsal) -> Iterator[Problem]:
    if not rehearsal.options.profile.is_kubectl:
        return
    for step in rehearsal.steps:
        if step.before is None or step.manifest is None:
            continue
        if _MARKS.isdisjoint(labels_of(step.before)) and _MARKS.isdisjoint(annotations_of(step.before)):
            continue
        metadata = dig_map(step.before, "metadata")
        for tool in _TOOLS:
            marks = metadata.get(tool.section)
            if (
                isinstance(marks, dict)
                and tool.key in marks
                and not _is_copied(tool, step.manifest.body, metadata)
            ):
                owner = f"{tool.owner} {dig_text(marks, tool.key).partition(':')[0]}"
                yield Problem(
                    f"{step.id} is managed by {owner}, and {tool.consequence} can undo this apply",
                    f"change the source of {owner} instead, which takes effect with {tool.consequence}",
                    (Spot(step),),
                )
                break


def _is_copied(tool: _Tool, manifest: Json, live_metadata: Json) -> bool:
    """An exported manifest brings the marks along to a cluster where the tool never touched it."""
    managers = (entry.get("manager") for entry in dig_maps(live_metadata, "managedFields"))
    return tool.key in dig_map(manifest, "metadata", tool.section) and tool.manager not in managers
