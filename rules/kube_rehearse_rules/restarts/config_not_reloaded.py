from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from kube_rehearse.model.changes import Change
from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import CONFIG_MAP, SECRET, ObjectId, annotations_of
from kube_rehearse.model.references import references_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig
from kube_rehearse.model.workloads import pod_count, workloads_in
from kube_rehearse_rules.common.config_changes import changed_keys
from kube_rehearse_rules.common.explaining import MOST_SPOTS

EXPLANATION = """
A ConfigMap or Secret changes, and pods that read it only when they start do not restart. That is the case
for `env`, `envFrom`, files mounted by `subPath` and volumes that only an init container mounts. They keep
the old value until they happen to be replaced, and then a bad value shows itself long after the apply. Other
mounted volumes are updated by the kubelet and are not reported, nor are workloads that ask Reloader or Wave
to restart them.

Put a checksum of the data in a pod annotation, generate the name with kustomize, or restart by hand.
"""
_RELOADERS = ("reloader.stakater.com/", "wave.pusher.com/")


@rule(
    "config-not-reloaded",
    Severity.NOTE,
    "Configuration changes and the pods that read it do not restart.",
    EXPLANATION,
)
def config_not_reloaded(rehearsal: Rehearsal) -> Iterator[Problem]:
    changed = {
        step.id: step for step in rehearsal.steps_of(CONFIG_MAP, SECRET) if step.action is Action.UPDATE
    }
    keys_of = cache(_certainly_changed)
    stale: dict[Step, dict[ObjectId, str]] = defaultdict(dict)
    for workload_id, workload in _running_on(rehearsal, dict.fromkeys(key.namespace for key in changed)):
        for read in references_of(workload_id, workload):
            if read.only_at_start and (step := changed.get(read.target)):
                key = next(iter(keys_of(step)), None) if read.part is None else read.part
                if isinstance(key, str) and key in keys_of(step):
                    stale[step].setdefault(workload_id, key)
    for step, readers in stale.items():
        key = next(iter(readers.values()))
        yield Problem(
            f"{step.id} changes, and the pods of {some(readers, 3)} keep the old value",
            "restart them after the apply, or put a checksum of the data in a pod annotation; "
            "either costs a rolling restart",
            (Spot(step, (keys_of(step)[key], key)),),
            commands=tuple(kubectl("rollout restart", r) for r in list(readers)[:MOST_SPOTS]),
        )


def _running_on(rehearsal: Rehearsal, namespaces: Iterable[str | None]) -> Iterator[tuple[ObjectId, Json]]:
    """The workloads whose pods this apply leaves as they are."""
    for namespace in namespaces:
        for key, workload in workloads_in(rehearsal.after, namespace).items():
            if not rehearsal.before.get(key) or pod_count(key, workload) == 0:
                continue
            reloads = any(marker in name for name in annotations_of(workload) for marker in _RELOADERS)
            if not reloads and not any(step.restarts for step in rehearsal.steps_by_object.get(key, ())):
                yield key, workload


def _certainly_changed(step: Step) -> dict[str, str]:
    return {
        key: field
        for key, field in changed_keys(step).items()
        if Change((), dig(step.before, field, key), dig(step.after, field, key)).certain
    }
