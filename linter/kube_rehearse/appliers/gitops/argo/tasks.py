"""The tasks of a sync, in the order that Argo CD runs them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.gitops.argo import hooks
from kube_rehearse.appliers.gitops.argo.hooks import PHASES, SYNC
from kube_rehearse.appliers.gitops.argo.settings import Settings
from kube_rehearse.appliers.gitops.argo.tracking import Tracking
from kube_rehearse.appliers.gitops.metadata import is_without_namespace, settled_id
from kube_rehearse.appliers.gitops.progress import is_partial
from kube_rehearse.model.objects import CRD, NAMESPACE, ObjectId
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_text, with_value
from kube_rehearse.server.catalog import kind_defined_by

_KIND_ORDER = """
    Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget ServiceAccount
    Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
    ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList RoleBinding
    RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler
    StatefulSet Job CronJob IngressClass Ingress APIService
"""
_RANKS = {kind: rank for rank, kind in enumerate(_KIND_ORDER.split())}
_NO_NAMESPACE = Refusal(
    Reason.SYNC_REFUSED,
    ("metadata", "namespace"),
    "is not set, and the Application has no destination namespace, so Argo CD syncs nothing",
    hint="set it in the manifest, or set the Application's spec.destination.namespace",
)


@dataclass(slots=True, eq=False)
class Task:
    """One object to write, or with no manifest, to prune."""

    id: ObjectId
    body: Json
    manifest: Manifest | None
    phase: str
    wave: int
    hook: str = ""
    refusals: tuple[Refusal, ...] = ()
    """What Argo CD holds against it before the sync starts."""

    @property
    def stage(self) -> str:
        return f"wave {self.wave}" if self.phase == SYNC else f"{self.phase} wave {self.wave}"

    def step(self, action: Action, why: str) -> Step:
        """For a task that sends nothing."""
        live = None if self.manifest else self.body
        api_version = dig_text(self.body, "apiVersion")
        return Step(
            self.id, api_version, action, self.manifest, live, why=why, hook=self.hook, stage=self.stage
        )


def plan_tasks(replay: Replay, settings: Settings) -> list[Task]:
    """Manifests that no task writes are recorded as skipped."""
    wanted = _last_definitions(replay, settings)
    tracking = Tracking(replay, settings.namespace, [object_id for object_id, _ in wanted])
    tasks = []
    for object_id, manifest in wanted:
        body, wave = tracking.stamp(manifest.body, object_id), hooks.wave_of(manifest.body)
        if not hooks.is_hook(body):
            refusals = _shared(tracking.other_owner(object_id), settings)
            refusals += (_NO_NAMESPACE,) if _lacks_namespace(replay, body) else ()
            tasks.append(Task(object_id, body, manifest, SYNC, wave, refusals=refusals))
        elif phases := hooks.phases_of(body):
            tasks += (_hook_task(object_id, body, manifest, phase, wave) for phase in phases)
        else:
            _skip(replay, object_id, manifest, "it is a hook that no sync runs")
    if not is_partial(replay):
        tasks += _prune_tasks(tracking, {object_id for object_id, _ in wanted}, tasks, settings)
    tasks.sort(key=lambda t: (PHASES.index(t.phase), t.wave, _RANKS.get(t.id.kind, len(_RANKS)), t.id.name))
    tasks = _hoisted(tasks, NAMESPACE, lambda task: task.id.name, lambda task: task.id.namespace)
    return _hoisted(tasks, CRD, lambda task: kind_defined_by(task.body), lambda task: task.id.group_kind)


def _last_definitions(replay: Replay, settings: Settings) -> list[tuple[ObjectId, Manifest]]:
    found = [(settled_id(replay, each.body, settings.namespace), each) for each in replay.input.manifests]
    last = dict(found)
    wanted = []
    for object_id, manifest in found:
        if last[object_id] is manifest or not object_id.name:
            wanted.append((object_id, manifest))
        else:
            _skip(replay, object_id, manifest, "Argo CD applies only the last definition of an object")
    return wanted


def _skip(replay: Replay, object_id: ObjectId, manifest: Manifest, why: str) -> None:
    live = replay.server.state.get(object_id)
    replay.steps.append(Step(object_id, manifest.body["apiVersion"], Action.SKIP, manifest, live, why=why))


def _shared(owner: str, settings: Settings) -> tuple[Refusal, ...]:
    if not owner:
        return ()
    force = Force.CERTAIN if settings.has("FailOnSharedResource=true") else Force.TOLERATED
    return (Refusal(Reason.SHARED, (), f"is tracked by the Application {owner}", force=force, party=owner),)


def _lacks_namespace(replay: Replay, body: Json) -> bool:
    """Only the Application can show that it has no destination namespace."""
    destination = dig_text(replay.application, "spec", "destination", "namespace")
    if replay.application is None or destination or replay.options.namespace:
        return False
    return is_without_namespace(replay, body)


def _hook_task(object_id: ObjectId, body: Json, manifest: Manifest, phase: str, wave: int) -> Task:
    if not object_id.name and (prefix := dig_text(body, "metadata", "generateName")):
        # Argo CD fills in a short commit id and a Unix time. Their lengths count toward the name's limit.
        object_id = object_id._replace(name=f"{prefix}{'0' * 7}-{phase.lower()}-{'0' * 10}")
        body = with_value(body, ("metadata", "name"), object_id.name)
    return Task(object_id, body, manifest, phase, wave, hook=phase)


def _prune_tasks(
    tracking: Tracking, kept: set[ObjectId], writes: list[Task], settings: Settings
) -> list[Task]:
    # A kind whose CRD is still to come was taken to be namespaced.
    kept = kept | {object_id._replace(namespace=None) for object_id in kept}
    tasks = [
        Task(object_id, live, None, SYNC, hooks.wave_of(live))
        for object_id, live in tracking.tracked()
        if object_id not in kept and not hooks.is_hook(live)
    ]
    waves = sorted({task.wave for task in tasks})
    mirrored = dict(zip(waves, reversed(waves), strict=True))
    last = max([0, *waves, *(task.wave for task in writes if task.phase == SYNC)]) + 1
    for task in tasks:
        task.wave = last if settings.has("PruneLast=true", task.body) else mirrored[task.wave]
    return tasks


def _hoisted(
    tasks: list[Task],
    kind: tuple[str, str],
    provides: Callable[[Task], Hashable],
    needs: Callable[[Task], Hashable],
) -> list[Task]:
    """A Namespace or CRD moves ahead of its first user, into that one's phase and wave."""
    providers = {provides(task): task for task in tasks if task.manifest and task.id.group_kind == kind}
    if not providers:
        return tasks
    ordered: dict[Task, None] = {}
    for task in tasks:
        provider = providers.get(needs(task)) if task.manifest else None
        if provider is not None and provider not in ordered:
            provider.phase, provider.wave = task.phase, task.wave
            ordered[provider] = None
        ordered[task] = None
    return list(ordered)
