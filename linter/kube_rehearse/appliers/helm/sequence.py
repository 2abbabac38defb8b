"""The order of `helm upgrade --install`."""

import re
from dataclasses import replace
from typing import Literal

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.helm import checks, hooks, objects, records, undoing, writes
from kube_rehearse.appliers.helm.parts import Parts, divide
from kube_rehearse.appliers.helm.run import RECORDS_NOT_KNOWN, Run
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.helm import CRDS_STAGE, NAMESPACE_STAGE, Release, history_of, release_of
from kube_rehearse.model.objects import NAMESPACE, SECRET, ObjectId, Resource, id_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig_maps
from kube_rehearse.model.workloads import JOB
from kube_rehearse.server.context import Outcome, Request

_RELEASE_NAME = re.compile(r"(?=.{1,53}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")
_NAMESPACES = Resource("", "v1", "Namespace", "namespaces", namespaced=False)


def upgrade_or_install(replay: Replay, major: int) -> None:
    parts = divide(replay.input.manifests, major)
    run = begin(replay, replay.options, major, parts)
    records.check_history(run)
    _install_crds(run, parts.crds)
    if deploy(run, parts) and run.options.atomic:
        (undoing.roll_back if run.upgrading else undoing.uninstall_failed)(run)


def deploy(run: Run, parts: Parts) -> bool:
    """All that follows crds/. True if Helm stores a failed revision, which can then be undone."""
    checked = checks.check(run, parts.templates)
    if run.options.create_namespace and not run.upgrading:
        _create_namespace(run)
    recorded = records.open_record(run, parts)
    hooks.run_hooks(run, parts.hooks, "pre")
    first = len(run.replay.steps)
    objects.write_objects(run, checked)
    if run.options.wait:
        written = run.replay.steps[first:]
        run.wait_for([step for step in written if run.options.wait_for_jobs or step.id.group_kind != JOB])
    hooks.run_hooks(run, parts.hooks, "post")
    hooks.skip_idle_hooks(run, parts.hooks)
    run.finish()
    if recorded:
        records.close_record(run, parts)
    failed = recorded and bool(run.stopped_because)
    if failed and run.upgrading and run.options.cleanup_on_fail:
        undoing.delete_created(run)
    return failed


def begin(replay: Replay, options: ApplyOptions, major: int, parts: Parts) -> Run:
    state = replay.server.state
    release = release_of(options, state)
    if replay.server.accepts_all:  # The base revision was deployed, by whichever command.
        options = options._replace(helm_command="upgrade --install")
    elif not options.release and state.basis in (Basis.LIVE, Basis.SNAPSHOT):
        raise CannotRunError("name the Helm release with --release: its records say what an upgrade changes")
    if not _RELEASE_NAME.fullmatch(release.name):
        raise CannotRunError(
            f"Helm refuses the release name {release.name!r}: "
            "use at most 53 lower-case letters, digits, dashes and dots"
        )
    history = history_of(release, state)
    latest, secrets = history.latest, Scope(*SECRET, release.records_namespace)
    known = bool(latest) or state.releases_known or (state.covers(secrets) and state.basis is not Basis.LIVE)
    if latest:
        upgrading = history.is_upgrade and not records.may_replace(options.helm_command, latest)
        client_side = upgrading and not latest.server_side
        if not upgrading:  # An install compares with no earlier manifest.
            history = history._replace(readable=[replace(latest, status="uninstalled")])
    elif known:
        upgrading = client_side = False
    else:
        owned = _objects_of(release, parts.templates, state)
        manager = options.profile.field_manager
        upgrading = bool(owned) or options.helm_command == "upgrade"
        client_side = bool(owned) and not any(_was_applied_by(manager, live) for live in owned)
        what = f"{RECORDS_NOT_KNOWN}: whether it is blocked, and what an upgrade removes"
        what += f" ({state.gaps[secrets]})" if secrets in state.gaps else ""
        replay.server.note_unchecked(what, ObjectId(*SECRET, secrets.namespace, release.record_name("*")))
    operation: Literal["install", "upgrade"] = "upgrade" if upgrading else "install"
    return Run(replay, options, major, release, history, known, operation, client_side)


def _objects_of(release: Release, templates: list[Manifest], state: ClusterState) -> list[Json]:
    """Without its records, a release still shows in the objects that it has marked."""
    stated = (id_of(manifest.body) for manifest in templates)
    found = (state.get(one) or state.get(one._replace(namespace=release.namespace)) for one in stated)
    return [live for live in found if live is not None and release.owns(live)]


def _was_applied_by(manager: str, live: Json) -> bool:
    entries = dig_maps(live, "metadata", "managedFields")
    return any((entry.get("manager"), entry.get("operation")) == (manager, "Apply") for entry in entries)


def _install_crds(run: Run, crds: list[Manifest]) -> None:
    left_alone = "--skip-crds leaves crds/ out" if run.options.skip_crds else ""
    left_alone = "an upgrade leaves crds/ alone" if run.upgrading else left_alone
    for manifest in crds:
        write = run.map(manifest)
        if isinstance(write, Step):
            write.stage = CRDS_STAGE
            if left_alone:
                write.action, write.refusals, write.why = Action.SKIP, (), left_alone
            run.stop_if_refused(run.add(write))
            continue
        live = run.server.state.get(write.request.id)
        if left_alone:
            outcome = Outcome(Action.SKIP, live, why=left_alone)
        elif live is not None and not run.server_side:
            outcome = Outcome(
                Action.SKIP, live, why="a client-side install leaves what exists of crds/ alone"
            )
        else:
            outcome = writes.create(run, write.request, force_conflicts=run.options.force_conflicts)
        run.stop_if_refused(run.record(write, outcome, stage=CRDS_STAGE))
    run.server.wait_for_crds()


def _create_namespace(run: Run) -> None:
    name = run.release.namespace
    object_id = ObjectId(*NAMESPACE, None, name)
    if run.server.state.get(object_id) is not None and not run.server_side:
        return
    body = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}}
    action, before, after, refusals, _, why = writes.create(
        run, Request(_NAMESPACES, object_id, body, run.manager)
    )
    step = Step(object_id, "v1", action, None, before, after, refusals, why=why, stage=NAMESPACE_STAGE)
    run.stop_if_refused(run.add(step))
