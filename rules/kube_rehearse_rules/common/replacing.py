"""How to replace an object that cannot be changed, and what that costs."""

import json
import shlex
from typing import NamedTuple

from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.selectors import format_selector, selects
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import dig_map
from kube_rehearse.model.workloads import DEPLOYMENT, pod_labels_of

_COSTS = {
    "Job": "it runs again, and the old pods and their logs go",
    "RoleBinding": "its subjects lack the role in between",
    "ClusterRoleBinding": "its subjects lack the role in between",
    "Service": "it gets new addresses, and takes no traffic in between",
    "PersistentVolumeClaim": "the volume's data is lost unless its reclaim policy is Retain",
    "PersistentVolume": "the deletion waits until no claim is bound to it",
    "Pod": "it stops, and loses what is not on a persistent volume",
    "ConfigMap": "running pods keep the old data until they restart",
    "Secret": "running pods keep the old data until they restart",
    "StorageClass": "existing volumes stay as they are",
    "CustomResourceDefinition": "every object of its kind is deleted with it",
}


class Replacement(NamedTuple):
    advice: str
    commands: tuple[str, ...]


def kubectl(namespace: str | None, *words: str) -> str:
    return shlex.join(["kubectl", *([f"--namespace={namespace}"] if namespace else []), *words])


def reference_to(object_id: ObjectId) -> str:
    return f"{'.'.join(filter(None, (object_id.kind.lower(), object_id.group)))}/{object_id.name}"


def replacement_of(step: Step) -> Replacement:
    if step.id.group == "apps":
        return _replace_workload(step)
    cost = _COSTS.get(step.id.kind, "it is absent in between, and what it owns is deleted with it")
    return Replacement(
        f"delete it and apply again; {cost}", (kubectl(step.id.namespace, "delete", reference_to(step.id)),)
    )


def _replace_workload(step: Step) -> Replacement:
    namespace, name = step.id.namespace, reference_to(step.id)
    orphan = kubectl(namespace, "delete", name, "--cascade=orphan")
    selector, live_labels = dig_map(step.after, "spec", "selector"), pod_labels_of(step.before)
    old_selector = dig_map(step.before, "spec", "selector")
    if selects(selector, live_labels):
        advice = f"delete only the {step.id.kind} and apply again; the new one adopts the running pods, with no downtime"
        return Replacement(advice, (orphan,))
    missing = {
        key: value for key, value in pod_labels_of(step.after).items() if live_labels.get(key) != value
    }
    if step.id.group_kind != DEPLOYMENT:
        pairs = [f"{key}={value}" for key, value in missing.items()]
        relabel = kubectl(
            namespace, "label", "pods", f"--selector={format_selector(old_selector)}", "--overwrite", *pairs
        )
        advice = f"delete only the {step.id.kind}, relabel its pods and apply again; it adopts them and rolls them once"
        return Replacement(advice, (orphan, relabel))
    if selects(old_selector, {**live_labels, **missing}):
        patch = json.dumps({"spec": {"template": {"metadata": {"labels": missing}}}})
        commands = (
            kubectl(namespace, "patch", name, f"--patch={patch}"),
            kubectl(namespace, "rollout", "status", name),
            orphan,
        )
        advice = "give the pods the new labels, delete only the Deployment and apply again; that costs a rolling restart"
        return Replacement(advice, commands)
    clean_up = kubectl(namespace, "delete", "replicasets", f"--selector={format_selector(old_selector)}")
    advice = f"delete only the Deployment and apply again; old and new pods run side by side until you run: {clean_up}"
    return Replacement(advice, (orphan,))
