"""One reconciliation of a Flux Kustomization: build, apply in stages, prune."""

from itertools import groupby

from kube_rehearse.appliers.common.replay import Applier, Replay, Write
from kube_rehearse.appliers.gitops.flux.objects import Built, build, unless_dependency
from kube_rehearse.appliers.gitops.flux.ownership import LEFT_ALONE, MANAGER, Owner, marks_of
from kube_rehearse.appliers.gitops.flux.writes import Tried, dry_run
from kube_rehearse.appliers.gitops.metadata import is_without_namespace, note_unlisted
from kube_rehearse.appliers.gitops.progress import (
    Progress,
    is_partial,
    may_be_installed_later,
    with_refusals,
)
from kube_rehearse.model.helm import PRUNE_STAGE
from kube_rehearse.model.objects import CRD, NAMESPACE, RBAC_GROUP, ObjectId
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import dig, dig_map, dig_maps, dig_text
from kube_rehearse.server import verdicts
from kube_rehearse.server.admission.quotas import QUOTA

_DEFINITIONS = (CRD, NAMESPACE, (RBAC_GROUP, "ClusterRole"))
_STAGES = ("definitions", "classes", "resources")
_UNLISTED = "*"
_KIND_ORDER = """
    CustomResourceDefinition Namespace ClusterRole ClusterClass RuntimeClass PriorityClass StorageClass
    VolumeSnapshotClass IngressClass GatewayClass ClusterRoleBinding ResourceQuota ServiceAccount Role
    RoleBinding ConfigMap Secret Service LimitRange Deployment StatefulSet CronJob PodDisruptionBudget
    * MutatingWebhookConfiguration ValidatingWebhookConfiguration
"""
_RANKS = {kind: rank for rank, kind in enumerate(_KIND_ORDER.split())}
_NO_NAMESPACE = Refusal(
    Reason.SYNC_REFUSED,
    ("metadata", "namespace"),
    "is not set, and Flux has no default namespace",
    hint="set it in the manifest, or set the Kustomization's spec.targetNamespace, which moves every object",
)

_Attempt = Step | tuple[Write, Tried]
"""A Step is the fate of an object whose kind is not served."""


def replay_reconciliation(replay: Replay) -> None:
    _impersonate(replay)
    objects, owner = build(replay)
    progress = Progress(replay)
    if replay.failed or any(verdicts.any_certain(each.refusals) for each in objects):
        progress.stop("the build fails, so Flux applies nothing")
    objects.sort(key=lambda each: _order(each.id))
    for stage, members in groupby(objects, key=lambda each: _stage_of(each.id)):
        _apply_stage(replay, progress, stage, list(members))
        replay.server.wait_for_crds()
    if not is_partial(replay):
        prunes = replay.options.prune or dig(replay.application, "spec", "prune") is True
        kept = {each.id for each in objects}
        _prune(replay, owner, kept, "it is no longer in the input", "" if prunes else "pruning is off")
    if awaited := _health_checked(replay):
        progress.wait_for(awaited)
    progress.close()


def _health_checked(replay: Replay) -> list[Step]:
    spec = dig_map(replay.application, "spec")
    if spec.get("wait") is True or replay.options.wait:
        return replay.steps
    checks = {
        (*(dig_text(one, key) for key in ("kind", "namespace", "name")),)
        for one in dig_maps(spec, "healthChecks")
    }
    return [step for step in replay.steps if step.id[1:] in checks]


def replay_finalizer(replay: Replay) -> None:
    _impersonate(replay)
    _prune(replay, Owner(replay, []), set(), "its Kustomization is deleted", _why_orphaned(replay))


def _impersonate(replay: Replay) -> None:
    namespace = dig_text(replay.application, "metadata", "namespace")
    if (account := dig_text(replay.application, "spec", "serviceAccountName")) and namespace:
        replay.server.act_as(f"system:serviceaccount:{namespace}:{account}")


def _why_orphaned(replay: Replay) -> str:
    spec = dig_map(replay.application, "spec")
    policy = spec.get("deletionPolicy") or "MirrorPrune"
    if spec.get("suspend") is True:
        return "that is suspended"
    if policy == "MirrorPrune":
        return "" if spec.get("prune") is True else "pruning is off"
    return "" if policy in ("Delete", "WaitForTermination") else f"the deletionPolicy is {policy}"


def _stage_of(object_id: ObjectId) -> str:
    if object_id.group_kind in _DEFINITIONS:
        return "definitions"
    return "classes" if object_id.kind.endswith("Class") else "resources"


def _order(object_id: ObjectId) -> tuple[int, int, str, str, str, str]:
    group, kind, namespace, name = object_id
    stage = _STAGES.index(_stage_of(object_id))
    return stage, _RANKS.get(kind, _RANKS[_UNLISTED]), group, kind, namespace or "", name


def _apply_stage(replay: Replay, progress: Progress, stage: str, objects: list[Built]) -> None:
    """The dry run decides. A write that loses a race after it goes through at the next reconciliation."""
    attempts = [_try(replay, each) for each in objects]
    if any(map(_fails_dry_run, attempts)):
        progress.stop(f"Flux stops when the dry run of its {stage} stage fails")
    for built, attempt in zip(objects, attempts, strict=True):
        if _shares_quota(replay, attempt):
            attempt = _try(replay, built)
        if isinstance(attempt, Step):
            attempt.stage = stage
            replay.steps.append(attempt)
            continue
        write, (outcome, recreated_after, _) = attempt
        if outcome.after is not None and (outcome.action is not Action.REJECT or replay.server.accepts_all):
            replay.server.commit(write.request.id, outcome)
        if (
            replay.record(write, outcome, stage=stage, recreated_after=recreated_after).action
            is Action.REJECT
        ):
            progress.stop(f"Flux stops when its write of {built.id} fails")


def _fails_dry_run(attempt: _Attempt) -> bool:
    if isinstance(attempt, Step):
        return attempt.action is Action.REJECT
    return attempt[1].outcome.action is Action.REJECT and not attempt[1].passed_dry_run


def _shares_quota(replay: Replay, attempt: _Attempt) -> bool:
    """A dry run charges nothing, so objects that each fit a quota may not fit it together."""
    if isinstance(attempt, Step) or replay.server.accepts_all:
        return False
    write, tried = attempt
    if tried.recreated_after or tried.outcome.action not in (Action.CREATE, Action.UPDATE):
        return False
    return any(replay.server.state.in_namespace(QUOTA, write.request.id.namespace))


def _try(replay: Replay, built: Built) -> _Attempt:
    namespace = dig_text(replay.application, "spec", "targetNamespace")
    write = replay.map(built.manifest, MANAGER, body=built.body, namespace=namespace)
    if isinstance(write, Step):
        if marks_of(built.body) & LEFT_ALONE:
            write.action, write.refusals, write.why = Action.SKIP, (), "it is marked to be left alone"
        elif may_be_installed_later(write):
            outcome = verdicts.refused(None, None, [unless_dependency(replay, r) for r in write.refusals])
            write.action, write.refusals, write.why = outcome.action, outcome.refusals, outcome.why
        write.refusals += built.refusals
        return write
    if not built.id.name or any(refusal.reason is Reason.DUPLICATE for refusal in built.refusals):
        return write, Tried(verdicts.refused(replay.server.state.get(built.id), None, list(built.refusals)))
    if not namespace and _lacks_namespace(replay, built):
        return write, Tried(verdicts.refused(None, None, [_NO_NAMESPACE]))
    tried = dry_run(replay, write.request)
    outcome = tried.outcome
    if outcome.action is Action.REJECT:
        refusals = [
            unless_dependency(replay, r) if _is_absent_namespace(replay, r) else r for r in outcome.refusals
        ]
        outcome = verdicts.refused(outcome.before, outcome.after, refusals)
    return write, tried._replace(outcome=with_refusals(outcome, built.refusals))


def _lacks_namespace(replay: Replay, built: Built) -> bool:
    """Only the Kustomization can show that no targetNamespace is set."""
    if replay.application is None or replay.options.namespace or marks_of(built.body) & LEFT_ALONE:
        return False
    return is_without_namespace(replay, built.body)


def _is_absent_namespace(replay: Replay, refusal: Refusal) -> bool:
    culprit = refusal.culprit if refusal.reason is Reason.NAMESPACE_MISSING else None
    return culprit is not None and replay.server.state.get(culprit) is None


def _prune(replay: Replay, owner: Owner, kept: set[ObjectId], cause: str, why_not: str) -> None:
    if not why_not:
        note_unlisted(replay)
    # A kind whose CRD was still to come was taken to be namespaced.
    kept = kept | {object_id._replace(namespace=None) for object_id in kept}
    dropped = {object_id: live for object_id, live in owner.applied() if object_id not in kept}
    for object_id in sorted(dropped, key=lambda object_id: _order(object_id)[1:], reverse=True):
        live = dropped[object_id]
        api_version = dig_text(live, "apiVersion")
        if not why_not and not marks_of(live) & {*LEFT_ALONE, "prune=disabled"}:
            replay.delete(object_id, api_version, f"Flux prunes it, as {cause}").stage = PRUNE_STAGE
        else:
            why = f"{cause}, and it stays as {why_not or 'it is marked to be kept'}"
            replay.steps.append(Step(object_id, api_version, Action.SKIP, None, live, why=why))


APPLIER = Applier(replay_reconciliation, replay_finalizer)
