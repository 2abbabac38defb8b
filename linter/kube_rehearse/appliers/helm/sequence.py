"""The order of `helm upgrade --install`."""

import re

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.helm import checks, hooks, objects, records, writes
from kube_rehearse.appliers.helm.parts import Parts, divide
from kube_rehearse.appliers.helm.run import MANAGER, RECORDS_NOT_KNOWN, Run
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.helm import CRDS_STAGE, NAMESPACE_STAGE, Release, history_of, release_of
from kube_rehearse.model.objects import NAMESPACE, SECRET, ObjectId, Resource, id_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_maps
from kube_rehearse.server.context import Outcome, Request

_RELEASE_NAME = re.compile(r"(?=.{1,53}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")
_NAMESPACES = Resource("", "v1", "Namespace", "namespaces", namespaced=False)


def upgrade_or_install(replay: Replay, major: int) -> None:
    parts = divide(replay.input.manifests, major)
    run = _begin(replay, major, parts)
    records.check_history(run)
    _install_crds(run, parts.crds)
    checked = checks.check(run, parts.templates)
    if replay.options.create_namespace and not run.upgrading:
        _create_namespace(run)
    recorded = records.open_record(run, parts)
    hooks.run_hooks(run, parts.hooks, "pre")
    objects.write_objects(run, checked)
    if replay.options.wait:
        run.server.wait_until_ready()
    hooks.run_hooks(run, parts.hooks, "post")
    hooks.skip_idle_hooks(run, parts.hooks)
    run.finish()
    if recorded:
        records.close_record(run, parts)


def _begin(replay: Replay, major: int, parts: Parts) -> Run:
    state = replay.server.state
    release = release_of(replay.options, state)
    if (
        not replay.options.release
        and state.basis in (Basis.LIVE, Basis.SNAPSHOT)
        and not replay.server.accepts_all
    ):
        raise CannotRunError("name the Helm release with --release: its records say what an upgrade changes")
    if not _RELEASE_NAME.fullmatch(release.name):
        raise CannotRunError(
            f"Helm refuses the release name {release.name!r}: "
            "use at most 53 lower-case letters, digits, dashes and dots"
        )
    history = history_of(release, state)
    secrets = Scope(*SECRET, release.namespace)
    known = bool(history.latest) or state.releases_known or state.covers(secrets)
    if known:
        upgrading = history.is_upgrade
        client_side = upgrading and history.latest is not None and not history.latest.server_side
    else:
        owned = _objects_of(release, parts.templates, state)
        upgrading, client_side = bool(owned), bool(owned) and not any(map(_was_applied_by_helm, owned))
        what = f"{RECORDS_NOT_KNOWN}: whether it is blocked, and what an upgrade removes"
        what += f" ({state.gaps[secrets]})" if secrets in state.gaps else ""
        replay.server.note_unchecked(what, ObjectId(*SECRET, release.namespace, release.record_name("*")))
    return Run(replay, major, release, history, known, upgrading, server_side=major == 4 and not client_side)


def _objects_of(release: Release, templates: list[Manifest], state: ClusterState) -> list[Json]:
    """Without its records, a release still shows in the objects that it has marked."""
    stated = (id_of(manifest.body) for manifest in templates)
    found = (state.get(one) or state.get(one._replace(namespace=release.namespace)) for one in stated)
    return [live for live in found if live is not None and release.owns(live)]


def _was_applied_by_helm(live: Json) -> bool:
    entries = dig_maps(live, "metadata", "managedFields")
    return any((entry.get("manager"), entry.get("operation")) == (MANAGER, "Apply") for entry in entries)


def _install_crds(run: Run, crds: list[Manifest]) -> None:
    for manifest in crds:
        write = run.map(manifest)
        if isinstance(write, Step):
            write.stage = CRDS_STAGE
            if run.upgrading:
                write.action, write.refusals, write.why = Action.SKIP, (), "an upgrade leaves crds/ alone"
            run.stop_if_refused(run.add(write))
            continue
        live = run.server.state.get(write.request.id)
        if run.upgrading:
            outcome = Outcome(Action.SKIP, live, why="an upgrade leaves crds/ alone")
        elif live is not None and not run.server_side:
            outcome = Outcome(Action.SKIP, live, why="Helm 3 leaves what exists of crds/ alone")
        else:
            outcome = writes.create(run, write.request, force_conflicts=run.replay.options.force_conflicts)
        run.stop_if_refused(run.record(write, outcome, stage=CRDS_STAGE))
    run.server.wait_for_crds()


def _create_namespace(run: Run) -> None:
    name = run.release.namespace
    object_id = ObjectId(*NAMESPACE, None, name)
    if run.server.state.get(object_id) is not None and not run.server_side:
        return
    body = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}}
    action, before, after, refusals, _, why = writes.create(
        run, Request(_NAMESPACES, object_id, body, MANAGER)
    )
    step = Step(object_id, "v1", action, None, before, after, refusals, why=why, stage=NAMESPACE_STAGE)
    run.stop_if_refused(run.add(step))
