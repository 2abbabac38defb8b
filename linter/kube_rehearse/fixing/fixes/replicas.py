"""Leaves `replicas` to an autoscaler, once doing so no longer resets the workload to one pod."""

import json
import shlex
from collections.abc import Iterator

from kube_rehearse.engine.findings import aimed
from kube_rehearse.fixing.edits import Remove
from kube_rehearse.fixing.proposals import Case, Proposal
from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.objects import LAST_APPLIED, ObjectId, annotations_of
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Unknown, dig, dig_map
from kube_rehearse.server.fields import entries
from kube_rehearse.server.merge import last_applied
from kube_rehearse_rules.common.managers import is_controller, is_server_side
from kube_rehearse_rules.merging.controlled.replicas import REPLICAS, autoscalers_by_target

_RESETS = "the next apply would reset the workload to one pod"
_RUN_FIRST = f"{_RESETS}. Run this, which leaves the pods alone, and then run fix again"


def drop_replicas(case: Case) -> Iterator[Proposal]:
    finding = case.finding
    if finding.field != format_path(REPLICAS):
        return
    for step, manifest in case.steps:
        autoscaler = case.once(_autoscalers).get(step.id)
        # Scaling to zero is how an autoscaler is paused.
        if autoscaler and dig(manifest.body, *REPLICAS):
            obstacle, commands = _obstacle(step, case.rehearsal)
            summary = f"leave spec.replicas to {autoscaler}"
            pipeline = " | ".join(aimed(command, case.rehearsal.cluster_flags) for command in commands)
            run_first = (pipeline,) if pipeline else ()
            yield Proposal(finding, summary, {manifest: [Remove(REPLICAS)]}, "", obstacle, run_first)


def _autoscalers(rehearsal: Rehearsal) -> dict[ObjectId, ObjectId]:
    return autoscalers_by_target(rehearsal.after, {key.namespace for key in rehearsal.steps_by_object})


def _obstacle(step: Step, rehearsal: Rehearsal) -> tuple[str, tuple[str, ...]]:
    """Why dropping the field would scale down, and the parts of a pipeline that changes that."""
    if step.action is Action.CREATE:
        return "", ()
    if step.before is None or rehearsal.before.basis is Basis.BASE:
        return f"only the cluster or a snapshot can show whether {_RESETS}", ()
    if is_server_side(step, rehearsal.options):
        owners = (one.manager for one in entries.read(step.before) if _owns_replicas(one))
        is_shared = any(is_controller(owner, rehearsal.options) for owner in owners)
        return ("", ()) if is_shared else (_RUN_FIRST, _share_with_another_manager(step))
    if rehearsal.options.profile.keeps_release:
        return _RESETS, ()
    previous = last_applied.read(step.before)
    is_hidden = previous is None and isinstance(annotations_of(step.before).get(LAST_APPLIED), Unknown)
    if is_hidden or dig(previous, *REPLICAS) is not None:
        return _RUN_FIRST, _forget_in_last_applied(step)
    return "", ()


def _owns_replicas(entry: entries.Entry) -> bool:
    return "f:replicas" in dig_map(entry.fields, "f:spec")


def _forget_in_last_applied(step: Step) -> tuple[str, ...]:
    return (
        kubectl("apply view-last-applied", step.id, "-o", "json"),
        """kubectl patch --local -f - --type=merge -p '{"spec":{"replicas":null}}' -o json""",
        shlex.join(["kubectl", "apply", "set-last-applied", f"--namespace={step.id.namespace}", "-f", "-"]),
    )


def _share_with_another_manager(step: Step) -> tuple[str, ...]:
    """The count is read as the command runs, since the autoscaler may have changed it by then."""
    metadata = {"name": step.id.name, "namespace": step.id.namespace}
    identity = json.dumps({"apiVersion": step.api_version, "kind": step.id.kind, "metadata": metadata})
    template = identity[:-1] + ', "spec": {"replicas": {{.spec.replicas}} }}'
    return (
        kubectl("get", step.id, "-o", f"go-template={template}"),
        "kubectl apply --server-side --field-manager=handover-to-autoscaler -f -",
    )
