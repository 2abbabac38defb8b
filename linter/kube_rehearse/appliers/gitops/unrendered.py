"""Objects that stand for a chart which only a controller will render."""

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.model.appliers import ARGO_APPLICATION, HELM_RELEASE
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.values import Json

NOT_RENDERED = "what its chart holds, as the chart was not rendered (rehearse that with --chart)"
_KINDS = {ARGO_APPLICATION[1], HELM_RELEASE[1]}


def note_unrendered(replay: Replay) -> None:
    for manifest in replay.input.manifests:
        if manifest.body["kind"] in _KINDS and _names_a_chart(manifest.body):
            replay.server.note_unchecked(NOT_RENDERED, id_of(manifest.body))


def _names_a_chart(body: Json) -> bool:
    kind = id_of(body).group_kind
    if kind == ARGO_APPLICATION:
        from kube_rehearse.manifests.gitops.applications import sources_of

        return any("chart" in source or "helm" in source for source in sources_of(body))
    return kind == HELM_RELEASE
