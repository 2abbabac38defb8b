"""What becomes of an Application's objects when the Application is deleted."""

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.gitops.argo.hooks import wave_of
from kube_rehearse.appliers.gitops.argo.settings import Settings, settings_of
from kube_rehearse.appliers.gitops.argo.tracking import Tracking
from kube_rehearse.appliers.gitops.metadata import listed, note_unlisted
from kube_rehearse.model.helm import PRUNE_STAGE
from kube_rehearse.model.objects import CRD, ObjectId, id_of
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_list, dig_text

_FINALIZER = "resources-finalizer.argocd.argoproj.io"
_CASCADING = (_FINALIZER, f"{_FINALIZER}/foreground", f"{_FINALIZER}/background")


def replay_deletion(replay: Replay) -> None:
    """The highest wave goes first."""
    settings, application = settings_of(replay), replay.application or {}
    # A finalizer that was added in the cluster counts as much as one in the manifest.
    bodies = (application, replay.server.state.get(id_of(application)))
    cascades = any(name in _CASCADING for body in bodies for name in dig_list(body, "metadata", "finalizers"))
    if cascades:
        note_unlisted(replay)
    tracked = Tracking(replay, settings.namespace, []).tracked()
    for object_id, live in sorted(tracked, key=lambda found: (-wave_of(found[1]), str(found[0]))):
        if object_id == id_of(application):
            continue
        api_version = dig_text(live, "apiVersion")
        why_not = _why_spared(settings, object_id, live) if cascades else f"that has no {_FINALIZER}"
        if why_not:
            why = f"its Application is deleted, and it stays as {why_not}"
            replay.steps.append(Step(object_id, api_version, Action.SKIP, None, live, why=why))
        else:
            when = ", once that is confirmed" if settings.option("Delete", live) == "confirm" else ""
            why = f"Argo CD deletes it with its Application{when}"
            replay.delete(object_id, api_version, why).stage = PRUNE_STAGE


def _why_spared(settings: Settings, object_id: ObjectId, live: Json) -> str:
    if object_id.group_kind == CRD:
        return "Argo CD deletes no CRD"
    if settings.option("Delete", live) == "false":
        return "it has Delete=false"
    return "it is marked to be kept" if "keep" in listed(live, "helm.sh/resource-policy") else ""
