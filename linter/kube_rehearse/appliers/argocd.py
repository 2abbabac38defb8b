"""One Argo CD sync: phases, and in them waves, each healthy before the next begins."""

from itertools import groupby

from kube_rehearse.appliers.common.replay import Applier, Replay
from kube_rehearse.appliers.gitops.argo import hooks
from kube_rehearse.appliers.gitops.argo.deletion import replay_deletion
from kube_rehearse.appliers.gitops.argo.settings import SYNC_OPTIONS, Settings, settings_of
from kube_rehearse.appliers.gitops.argo.tasks import Task, plan_tasks
from kube_rehearse.appliers.gitops.argo.writes import MANAGER, send
from kube_rehearse.appliers.gitops.metadata import note_unlisted
from kube_rehearse.appliers.gitops.progress import (
    Progress,
    is_unreadable,
    may_be_installed_later,
    with_refusals,
    worth_retrying,
)
from kube_rehearse.manifests.gitops.metadata import with_metadata
from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Location
from kube_rehearse.model.helm import PRUNE_STAGE
from kube_rehearse.model.objects import CLAIM, CRD, NAMESPACE, ObjectId
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.sources import Omission
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_map, dig_text
from kube_rehearse.server.context import Request
from kube_rehearse.server.verdicts import any_certain

_HOLD_DATA = (CRD, NAMESPACE, CLAIM)
_SKIP_DRY_RUN = "SkipDryRunOnMissingResource=true"
_KIND_MAY_COME = "its kind is not served yet, and SkipDryRunOnMissingResource lets the sync bring it"


def replay_sync(replay: Replay) -> None:
    settings = settings_of(replay)
    replay.omissions += _unevaluated(replay)
    tasks = plan_tasks(replay, settings)
    on_failure = [task for task in tasks if task.phase == hooks.SYNC_FAIL]
    progress = Progress(replay)
    if why := _why_not_started(replay, settings, tasks):
        progress.stop(why)
    started = not progress.stopped
    _create_namespace(replay, settings, tasks)
    regular = [task for task in tasks if task.phase != hooks.SYNC_FAIL]
    for stage, wave in groupby(regular, key=lambda task: task.stage):
        first = len(replay.steps)
        if not _run_wave(replay, settings, list(wave)):
            progress.stop(f"the sync stops after {stage} fails")
        # A sync succeeds as soon as its last wave is applied, and that wave's hooks have finished.
        progress.wait_for([step for step in replay.steps[first:] if step.hook or stage != regular[-1].stage])
    progress.close()
    if started and progress.stopped:
        _run_wave(replay, settings, on_failure)
    else:
        replay.steps += (task.step(Action.SKIP, "it runs only if the sync fails") for task in on_failure)
    if not progress.stopped:
        _remove_spent_hooks(replay, tasks)
    if settings.prune:
        note_unlisted(replay)


def _unevaluated(replay: Replay) -> list[Omission]:
    files = [file for file in replay.input.skipped if file.endswith(".jsonnet")]
    cause = f"Jsonnet is not evaluated, so neither what {some(files)} makes nor what is pruned was rehearsed"
    remedy = "pipe `argocd app manifests --local` to `-f -`"
    return [Omission(cause, remedy, Location(files[0]))] if files else []


def _why_not_started(replay: Replay, settings: Settings, tasks: list[Task]) -> str:
    if is_unreadable(replay):
        return "Argo CD syncs nothing while a file cannot be read"
    if settings.refuses_empty and tasks and not replay.input.manifests:
        return "an automated sync does not prune every object, unless allowEmpty is set"
    for task in tasks:
        if any_certain(task.refusals):
            is_shared = any(refusal.reason is Reason.SHARED for refusal in task.refusals)
            fault = "is shared with another Application" if is_shared else "has no namespace"
            return f"the sync does not start, as {task.id} {fault}"
        _, refusal = replay.server.catalog.map(task.body["apiVersion"], task.id.kind)
        if not task.manifest or refusal is None or refusal.force is not Force.CERTAIN:
            continue
        if refusal.reason is not Reason.CRD_NOT_ESTABLISHED and not settings.has(_SKIP_DRY_RUN, task.body):
            return f"the sync does not start, as the kind of {task.id} is not served"
    return ""


def _create_namespace(replay: Replay, settings: Settings, tasks: list[Task]) -> None:
    server, namespace_id = replay.server, ObjectId(*NAMESPACE, None, settings.namespace)
    if not settings.has("CreateNamespace=true") or any(t.id == namespace_id and t.manifest for t in tasks):
        return
    body: Json = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": settings.namespace}}
    if (managed := settings.namespace_metadata) is not None:
        annotations = {**dig_map(managed, "annotations"), SYNC_OPTIONS: "ServerSideApply=true"}
        body = with_metadata(
            with_metadata(body, "labels", dig_map(managed, "labels")), "annotations", annotations
        )
    elif server.state.get(namespace_id) is not None:
        return
    resource = server.catalog.map("v1", "Namespace").resource
    assert resource is not None
    outcome, _ = send(replay, settings, Request(resource, namespace_id, body, MANAGER))
    replay.steps.append(Step(namespace_id, "v1", outcome.action, None, *outcome[1:], stage="CreateNamespace"))


def _run_wave(replay: Replay, settings: Settings, tasks: list[Task]) -> bool:
    """A wave runs to its end whatever is refused. Returns whether nothing was."""
    server, first = replay.server, len(replay.steps)
    for task in tasks:
        if task.manifest is None:
            _prune(replay, settings, task)
        elif task.hook and hooks.BEFORE_CREATION in hooks.delete_policies(task.body):
            _delete_old_hook(replay, task)
    raced: list[tuple[Task, int, Json | None]] = []
    for kind, group in groupby(
        (task for task in tasks if task.manifest), key=lambda task: task.id.group_kind
    ):
        for task in group:
            stored = server.state.get(task.id)
            step = _write(replay, settings, task)
            if settings.retries and worth_retrying(step.refusals):
                raced.append((task, len(replay.steps) - 1, stored))
        if kind == CRD:
            server.wait_for_crds()
    if raced:
        server.wait_until_ready()
    for task, position, stored in raced:
        # The first write is undone, so that the retry shows what it changes.
        server.overwrite(replay.steps[position].id, stored)
        _write(replay, settings, task)
        replay.steps[position] = replay.steps.pop()
    return not any(step.action is Action.REJECT for step in replay.steps[first:])


def _write(replay: Replay, settings: Settings, task: Task) -> Step:
    assert task.manifest is not None
    write = replay.map(task.manifest, MANAGER, body=task.body, namespace=settings.namespace)
    if isinstance(write, Step):
        if settings.has(_SKIP_DRY_RUN, task.body) and _kind_may_come(replay, write):
            replay.server.note_unchecked("objects of a kind that the sync itself may install", task.id)
            write = task.step(Action.UNKNOWN, _KIND_MAY_COME)
        write.hook, write.stage = task.hook, task.stage
        replay.steps.append(write)
        return write
    outcome, recreated_after = send(replay, settings, write.request)
    outcome = with_refusals(outcome, task.refusals)
    return replay.record(write, outcome, hook=task.hook, stage=task.stage, recreated_after=recreated_after)


def _kind_may_come(replay: Replay, refused: Step) -> bool:
    """An operator that this sync has started, or told to, may yet install the CRD."""
    return may_be_installed_later(refused) and any(
        step.action in (Action.CREATE, Action.UPDATE, Action.UNKNOWN) for step in replay.steps
    )


def _prune(replay: Replay, settings: Settings, task: Task) -> None:
    option = settings.option("Prune", task.body)
    if not settings.prune or option == "false":
        reason = "it has Prune=false" if settings.prune else "pruning is off"
        replay.steps.append(task.step(Action.SKIP, f"it is no longer in the input, and stays as {reason}"))
        return
    when = ", once that is confirmed" if option == "confirm" else ""
    why = f"Argo CD prunes it in {task.stage}{when}, as it is no longer in the input"
    replay.delete(task.id, task.body["apiVersion"], why).stage = PRUNE_STAGE


def _delete_old_hook(replay: Replay, task: Task) -> None:
    """Routine, and so no step of the plan, unless data goes with the object."""
    if task.id.group_kind in _HOLD_DATA and replay.server.state.get(task.id) is not None:
        why = "Argo CD deletes a hook's old object before every run (BeforeHookCreation)"
        step = replay.delete(task.id, task.body["apiVersion"], why)
        step.hook, step.stage = task.hook, task.stage
    else:
        replay.server.overwrite(task.id, None)


def _remove_spent_hooks(replay: Replay, tasks: list[Task]) -> None:
    """A hook with a generated name may stay, but no later sync meets it again."""
    for task in tasks:
        if task.hook and task.manifest:
            generated = not dig_text(task.manifest.body, "metadata", "name")
            if generated or hooks.SUCCEEDED in hooks.delete_policies(task.body):
                replay.server.overwrite(task.id, None)


APPLIER = Applier(replay_sync, replay_deletion)
