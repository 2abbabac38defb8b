"""Rollbacks and uninstalls, which work from a stored revision and not from the chart."""

from dataclasses import dataclass, replace
from typing import Literal

from kube_rehearse.appliers.common.replay import Replay, Write
from kube_rehearse.appliers.helm import checks, hooks, objects
from kube_rehearse.appliers.helm.parts import Parts, divide
from kube_rehearse.appliers.helm.run import Run
from kube_rehearse.model.findings import Location
from kube_rehearse.model.helm import PRUNE_STAGE, RESOURCE_POLICY, History, history_of
from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.steps import Action, Step

_WRITTEN = (Action.CREATE, Action.UPDATE)


@dataclass(frozen=True, slots=True)
class _InRecord:
    """The origin of a stored manifest. It is no file, so no step of the plan keeps it."""

    file: str
    template: None = None

    def locate(self, path: FieldPath) -> Location:
        return Location(self.file)


def delete_created(run: Run) -> None:
    """`--cleanup-on-fail`"""
    for step in run.replay.steps:
        if step.action is Action.CREATE and not step.hook and not step.stage:
            run.server.delete(step.id, step.api_version)
            step.why = "deleted again, as Helm cleans up after a failed upgrade"


def roll_back(run: Run) -> None:
    """Undo the failed revision that the run has just stored."""
    history = history_of(run.release, run.server.state)
    failed = history.readable[-1]
    good = [record for record in history.readable if record.status in ("deployed", "superseded")]
    if not good:
        return
    rollback, parts = _run_from(run, good[-1], "rollback")
    rollback.history = History([failed], [])
    rollback.options = run.options._replace(take_ownership=True)
    checked = checks.check(rollback, parts.templates)
    checked.adopted.clear()  # A rollback patches from the failed manifest alone.
    hooks.run_hooks(rollback, parts.hooks, "pre")
    objects.write_objects(rollback, checked)
    hooks.run_hooks(rollback, parts.hooks, "post")
    rollback.finish()
    stopped = rollback.stopped_because
    record = replace(
        good[-1],
        stored_in=failed.stored_in._replace(name=run.release.record_name(history.next_revision)),
        revision=history.next_revision,
        status="failed" if stopped else "deployed",
        server_side=rollback.server_side,
    )
    run.server.store_release(record, supersedes=failed if stopped else good[-1])
    _show_in_plan(run, rollback, f"the rollback to revision {good[-1].revision}")


def uninstall_failed(run: Run) -> None:
    """Uninstall the failed revision that the run has just stored."""
    _show_in_plan(run, _uninstalled(run), "the uninstall of the failed release")


def uninstall(run: Run, why: str) -> None:
    for step in _uninstalled(run, why).replay.steps:
        run.replay.steps.append(replace(step, manifest=None))


def _uninstalled(run: Run, why: str = "") -> Run:
    history = history_of(run.release, run.server.state)
    latest = history.readable[-1]
    removal, parts = _run_from(run, latest, "delete")
    hooks.run_hooks(removal, parts.hooks, "pre")
    steps = [removal.add(step) for one in reversed(parts.templates) if (step := _delete(removal, one, why))]
    for step in steps:
        removal.stop_if_refused(step)
    hooks.run_hooks(removal, parts.hooks, "post")
    removal.finish()
    if not removal.stopped_because:
        run.server.delete_releases(history.readable)
    return removal


def _delete(run: Run, manifest: Manifest, why: str) -> Step | None:
    write = run.map(manifest)
    if not isinstance(write, Write) or run.server.state.lacks(write.request.id):
        return None
    object_id, api_version = write.request.id, write.request.resource.api_version
    live = run.server.state.get(object_id)
    # Unlike an upgrade, an uninstall reads the policy from the stored manifest, and any value keeps.
    if RESOURCE_POLICY in annotations_of(manifest.body):
        return Step(object_id, api_version, Action.SKIP, before=live, why=f"its {RESOURCE_POLICY} keeps it")
    outcome = run.server.delete(object_id, api_version)
    return Step(
        object_id, api_version, outcome.action, None, live, None, outcome.refusals, why=why, stage=PRUNE_STAGE
    )


def _run_from(run: Run, record: ReleaseRecord, operation: Literal["rollback", "delete"]) -> tuple[Run, Parts]:
    """A run on the same server, with a plan of its own."""
    origin = _InRecord(str(record.stored_in))
    stored = Input([Manifest(body, origin) for body in (*record.objects, *record.hooks)])
    replay = Replay(run.server, stored, run.options)
    client_side = operation == "rollback" and not record.server_side
    further = Run(replay, run.options, run.major, run.release, run.history, True, operation, client_side)
    return further, divide(stored.manifests, run.major)


def _show_in_plan(run: Run, undoing: Run, title: str) -> None:
    """Say which writes do not last, and list what is lost: objects that were there before the run."""
    undone = {step.id: step for step in undoing.replay.steps if step.action in (*_WRITTEN, Action.DELETE)}
    created = {step.id for step in run.replay.steps if step.before is None}
    for step in run.replay.steps:
        if step.action in (*_WRITTEN, Action.DELETE) and not step.hook and not step.why:
            if step.id in undone:
                step.why = f"undone by {title}"
            elif undoing.stopped_because:
                step.why = f"{title} fails too, as {undoing.stopped_because}"
    for step in undone.values():
        if step.action is Action.DELETE and not step.hook and step.id not in created:
            run.replay.steps.append(replace(step, why=f"{title} deletes it, though it was there before"))
