"""Flux's helm-controller, which runs Helm 4 as a HelmRelease tells it to."""

from dataclasses import replace

from kube_rehearse.appliers.common.replay import Applier, Replay, Write
from kube_rehearse.appliers.helm import hooks, records, sequence, undoing, writes
from kube_rehearse.appliers.helm.helm_release import apply_options, origin_labels
from kube_rehearse.appliers.helm.parts import Parts, divide
from kube_rehearse.appliers.helm.run import Run
from kube_rehearse.manifests.gitops.metadata import with_metadata
from kube_rehearse.model.helm import CRDS_STAGE, History
from kube_rehearse.model.objects import CRD, id_of, labels_of
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.sources import Manifest, Omission
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig, dig_map, dig_text
from kube_rehearse.server.context import Outcome

_HELM = 4
_COMPARE_WITH_RECORDS = "compare with --base, or with a snapshot of the whole cluster"


def _reconcile(replay: Replay) -> None:
    helm_release, parts = replay.application, divide(replay.input.manifests, _HELM)
    spec = dig_map(helm_release, "spec")
    if helm_release and not _is_suspended(replay):
        _uninstall_if_replaced(replay, helm_release, parts)
    run = _begin(replay, parts)
    if _is_suspended(replay):
        _leave_alone(run, replay.input.manifests, "the HelmRelease is suspended")
        return
    if helm_release:
        _add_metadata(run, helm_release, parts)
    records.check_history(run)
    _apply_crds(run, parts.crds, dig_text(spec, run.operation, "crds") or "Create")
    if _is_in_sync(run, parts):
        _leave_alone(run, parts.templates)
        hooks.skip_idle_hooks(run, parts.hooks)
    elif sequence.deploy(run, parts) and run.options.atomic:
        uninstalls = not run.upgrading or dig(spec, "upgrade", "remediation", "strategy") == "uninstall"
        (undoing.uninstall_failed if uninstalls else undoing.roll_back)(run)
    elif helm_release and dig(spec, "test", "enable") is True:
        replay.server.note_unchecked("the Helm tests that follow the release", id_of(helm_release))


def _remove(replay: Replay) -> None:
    """The finalizer of a suspended HelmRelease leaves its release in place."""
    if (helm_release := replay.application) and dig(helm_release, "spec", "suspend") is not True:
        why = f"{id_of(helm_release)} is deleted, so its release is uninstalled"
        _uninstall(replay, helm_release, apply_options(helm_release), why)


def _is_suspended(replay: Replay) -> bool:
    """A base stands for a release that was installed before it was suspended."""
    return dig(replay.application, "spec", "suspend") is True and not replay.server.accepts_all


def _begin(replay: Replay, parts: Parts) -> Run:
    helm_release = replay.application
    run = sequence.begin(
        replay, apply_options(helm_release) if helm_release else replay.options, _HELM, parts
    )
    if helm_release and not run.upgrading:
        run.options = apply_options(helm_release, upgrading=False)
    server_side = run.server_side
    run.options = run.options._replace(
        force_conflicts=server_side, force=run.options.force and not server_side
    )
    if (latest := run.history.latest) and latest.status.startswith("pending"):
        # The controller unlocks the release by marking that revision as failed.
        run.history = History(
            [*run.history.readable[:-1], replace(latest, status="failed")], run.history.damaged
        )
    return run


def _uninstall_if_replaced(replay: Replay, helm_release: Json, parts: Parts) -> None:
    """A new release name, namespace or chart name is no upgrade: the old release is uninstalled first."""
    options, labels = apply_options(helm_release), origin_labels(helm_release).items()
    own = [
        record
        for record in replay.server.state.releases
        if record.status in ("deployed", "failed")
        and any(labels <= labels_of(body).items() for body in record.objects[:1])
    ]
    old = max(own, key=lambda record: record.revision, default=None)
    if old and (changed := _what_changed(old, helm_release, options, parts.chart_name)):
        options = options._replace(
            release=old.name, namespace=old.namespace, storage_namespace=old.stored_in.namespace
        )
        why = f"the HelmRelease's {changed} changes, so release {old.name} is uninstalled first"
        _uninstall(replay, helm_release, options, why)
    elif old is None and (installed := _installed_under_another_name(replay, helm_release, options)):
        why = f"{id_of(helm_release)} gets a new release, so release {installed.release} is uninstalled first"
        replay.omissions.append(Omission(f"{why}, and its records were not read", _COMPARE_WITH_RECORDS))


def _installed_under_another_name(
    replay: Replay, helm_release: Json, new: ApplyOptions
) -> ApplyOptions | None:
    """A live read takes only the new name's records, but the HelmRelease's status has the old name."""
    status = dig_map(replay.server.state.get(id_of(helm_release)), "status")
    old = new._replace(
        release=dig_text(status, "history", 0, "name") or new.release,
        namespace=dig_text(status, "history", 0, "namespace") or new.namespace,
        storage_namespace=dig_text(status, "storageNamespace") or new.storage_namespace,
    )
    return None if old == new else old


def _what_changed(old: ReleaseRecord, helm_release: Json, options: ApplyOptions, chart: str) -> str:
    in_place = dig(helm_release, "spec", "upgrade", "chartNameChangeStrategy") == "InPlaceUpdate"
    changes = {
        "release name": old.name != options.release,
        "target namespace": old.namespace != options.namespace,
        "storage namespace": old.stored_in.namespace != options.storage_namespace,
        "chart name": chart and old.chart and not in_place and not records.is_chart_named(old.chart, chart),
    }
    return next((what for what, differs in changes.items() if differs), "")


def _uninstall(replay: Replay, helm_release: Json, options: ApplyOptions, why: str) -> None:
    no_hooks = dig(helm_release, "spec", "uninstall", "disableHooks") is True
    options = options._replace(no_hooks=no_hooks, helm_server_side=True)
    run = sequence.begin(replay, options, _HELM, Parts([], [], []))
    if run.history.is_upgrade:
        undoing.uninstall(run, why)
    elif not run.records_known:
        cause = f"{why}, but the state lacks Helm's records, which say what that deletes"
        replay.omissions.append(Omission(cause, _COMPARE_WITH_RECORDS))


def _add_metadata(run: Run, helm_release: Json, parts: Parts) -> None:
    spec, origin = dig_map(helm_release, "spec"), origin_labels(helm_release)
    labels = dig_map(spec, "commonMetadata", "labels") | origin
    annotations = dig_map(spec, "commonMetadata", "annotations")
    for manifest in parts.crds:
        run.post_rendered[manifest] = with_metadata(manifest.body, "labels", origin)
    for manifest in parts.templates + ([] if spec.get("postRenderStrategy") == "nohooks" else parts.hooks):
        labelled = with_metadata(manifest.body, "labels", labels)
        run.post_rendered[manifest] = with_metadata(labelled, "annotations", annotations)


def _apply_crds(run: Run, crds: list[Manifest], policy: str) -> None:
    for manifest in crds:
        write = run.map(manifest)
        if policy == "Skip":
            _leave_alone(run, [manifest], "the HelmRelease's CRD policy is Skip", CRDS_STAGE)
        elif id_of(manifest.body).group_kind != CRD:
            _leave_alone(run, [manifest], "helm-controller takes only CRDs from crds/", CRDS_STAGE)
        elif isinstance(write, Step):
            run.stop_if_refused(run.add(replace(write, stage=CRDS_STAGE)))
        else:
            run.stop_if_refused(run.record(write, _write_crd(run, write, policy), stage=CRDS_STAGE))
    run.server.wait_for_crds()


def _write_crd(run: Run, write: Write, policy: str) -> Outcome:
    """Server-side, Helm creates by applying, so that even the policy Create updates a CRD that exists."""
    request = write.request
    live = run.server.state.get(request.id)
    if live is None or run.server_side:
        return writes.create(run, request, force_conflicts=True)
    if policy == "CreateReplace":
        return run.server.replace(request, live, request.manifest)
    return Outcome(Action.SKIP, live, why="the CRD policy Create leaves a CRD that exists alone")


def _is_in_sync(run: Run, parts: Parts) -> bool:
    """The controller upgrades only for a new chart or new values, which an equal manifest speaks against."""
    latest = run.history.latest
    return (
        latest is not None
        and latest.status == "deployed"
        and not run.stopped_because
        and (latest.objects, latest.hooks)
        == (tuple(map(run.body_of, parts.templates)), tuple(map(run.body_of, parts.hooks)))
    )


def _leave_alone(run: Run, manifests: list[Manifest], why: str = "", stage: str = "") -> None:
    """With no reason, the objects are up to date."""
    for manifest in manifests:
        mapped = run.map(manifest)
        object_id = mapped.id if isinstance(mapped, Step) else mapped.request.id
        live = run.server.state.get(object_id)
        step = Step(object_id, manifest.body["apiVersion"], Action.SKIP, manifest, live, why=why, stage=stage)
        if not why and live is not None:
            step.action, step.after = Action.UNCHANGED, live
        elif not why:
            step.why = "the release is up to date"
        run.add(step)


APPLIER = Applier(_reconcile, _remove)
