"""How to replace a workload while its pods keep running."""

from typing import NamedTuple

from kube_rehearse.model.commands import kubectl, kubectl_in
from kube_rehearse.model.display import count
from kube_rehearse.model.objects import ObjectId, Resource
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text, without
from kube_rehearse.model.workloads import (
    DAEMON_SET,
    DEPLOYMENT,
    REPLICA_SET,
    STATEFUL_SET,
    pod_count,
    pod_labels_of,
    pods_replaced,
    template_of,
)
from kube_rehearse.server.builtin.kinds import decode
from kube_rehearse.server.builtin.updates import differs
from kube_rehearse.server.context import Context
from kube_rehearse_rules.common.neighbours import neighbours_before
from kube_rehearse_rules.common.remedies.replacement import Replacement
from kube_rehearse_rules.common.remedies.stateful_sets import with_its_claims
from kube_rehearse_schemas.openapi import nearest_version

# A new DaemonSet is of generation 1, and takes a pod that says the same for up to date.
_GENERATION = "pod-template-generation"
# What each kind adopts, by labels.
_DEPENDENTS = {
    "Deployment": "replicasets,pods",
    "ReplicaSet": "pods",
    "StatefulSet": "pods,controllerrevisions",
    "DaemonSet": "pods,controllerrevisions",
}


class Relabelling(NamedTuple):
    selector: str | None
    """Finds what belongs to the old workload. None if no selector tells that from another workload's."""
    changes: list[str]
    """As `kubectl label` takes them."""
    keeps_owner: bool
    """The old selector still matches afterwards."""


def replace_workload(step: Step, rehearsal: Rehearsal) -> Replacement:
    old, new = step.before or {}, _created_afresh(step, rehearsal)
    plan = _hand_over(step, old, new, rehearsal)
    running, wanted = pod_count(step.id, old), pod_count(step.id, new)
    if running is not None and wanted is not None and wanted < running:
        plan = plan.costing(f"it starts at {count(wanted, 'replica')} where {running} run now")
    return (
        with_its_claims(plan, step.id, old, new, rehearsal.before)
        if step.id.group_kind == STATEFUL_SET
        else plan
    )


def _created_afresh(step: Step, rehearsal: Rehearsal) -> Json:
    """The replacement is made from the manifest alone, without what the merge kept of the live object."""
    if step.manifest is None:
        return step.after or {}
    state, kind = rehearsal.before, step.id.kind
    resource = Resource("apps", "v1", kind, f"{kind.lower()}s", namespaced=True)
    context = Context(resource, step.id, nearest_version(state.version), state, lambda _what, _object: None)
    return {**decode(step.manifest.body, context)[0], "status": dig_map(step.before, "status")}


def _hand_over(step: Step, old: Json, new: Json, rehearsal: Rehearsal) -> Replacement:
    kind, namespace = step.id.kind, step.id.namespace
    orphan, fate = kubectl("delete", step.id, "--cascade=orphan"), _fate_of_pods(step, old, new)
    if rival := _rival(step, pod_labels_of(old), rehearsal):
        return _outright(step, f"{rival} selects them too and would adopt them")
    misleads = step.id.group_kind == DAEMON_SET and differs(template_of(old), template_of(new))
    if not misleads and selects(dig_map(new, "spec", "selector"), pod_labels_of(old)):
        return Replacement(
            f"delete only the {kind}", f"the new one adopts the running pods, {fate}", (orphan,)
        )
    selector, changes, keeps_owner = _relabelling(step, old, new, rehearsal)
    if selector is None:
        return _outright(step, "no label tells them from another workload's")
    if step.id.group_kind == DEPLOYMENT and not keeps_owner:
        return Replacement(
            "delete only the Deployment",
            "old and new pods run side by side until the last command, and a Service that moves to the "
            "new labels has no pod until one is ready",
            (orphan,),
            (kubectl("rollout status", step.id), kubectl_in(namespace, "delete", "replicasets", selector)),
        )
    changes += [f"{_GENERATION}-"] if misleads else []
    # After `--`, as a label in a manifest may start with a dash.
    relabel = kubectl_in(namespace, "label", _DEPENDENTS[kind], selector, "--overwrite", "--", *changes)
    cost = f"the new one adopts them, {fate}"
    if keeps_owner:
        return Replacement(f"relabel its pods, delete only the {kind}", cost, (relabel, orphan))
    cost += "; a Service that selects the old labels loses them at once"
    return Replacement(f"delete only the {kind}, relabel its pods", cost, (orphan, relabel))


def _fate_of_pods(step: Step, old: Json, new: Json) -> str:
    if not differs(template_of(old), template_of(new)):
        return "and does not restart them"
    if step.id.group_kind == REPLICA_SET or pods_replaced(step.id, old, new) == 0:
        return "which keep the old template until they are replaced"
    if dig(new, "spec", "strategy", "type") == "Recreate":
        return "and restarts them all at once"
    return "and rolls them once"


def _outright(step: Step, why: str) -> Replacement:
    command = kubectl("delete", step.id, "--cascade=foreground")
    return Replacement(
        f"delete the {step.id.kind}", f"its pods stop before new ones start, as {why}", (command,)
    )


def _rival(step: Step, labels: Json, rehearsal: Rehearsal) -> ObjectId | None:
    """Orphans go to whichever workload selects them first. A Deployment adopts no pods, only ReplicaSets."""
    kinds = (DEPLOYMENT,) if step.id.group_kind == DEPLOYMENT else (DAEMON_SET, REPLICA_SET)
    selecting = neighbours_before(rehearsal, step.id.namespace).that_select(labels, step.id)
    return next((key for key in selecting if key.group_kind in kinds), None)


def _relabelling(step: Step, old: Json, new: Json, rehearsal: Rehearsal) -> Relabelling:
    live, wanted, selector = pod_labels_of(old), pod_labels_of(new), dig_map(new, "spec", "selector")
    # A label that the selector has no quarrel with, such as a version, stays true to the old pods.
    wrong = {key for key, value in dig_map(selector, "matchLabels").items() if live.get(key) != value} | {
        dig_text(term, "key")
        for term in dig_maps(selector, "matchExpressions")
        if not selects({"matchExpressions": [term]}, live)
    }
    result = {**wanted, **without(live, *wrong)}
    changes = [f"{key}={value}" for key, value in result.items() if live.get(key) != value]
    changes += [f"{key}-" for key in live if key not in result]
    keeps_owner = selects(dig_map(old, "spec", "selector"), result)
    others = neighbours_before(rehearsal, step.id.namespace).labels_that_include(live, step.id)
    return Relabelling(
        _selecting_only(live, others if keeps_owner else [*others, wanted]), changes, keeps_owner
    )


def _selecting_only(live: Json, others: list[Json]) -> str | None:
    """Selectors that overlap are the usual reason to change one, so the old selector itself will not do."""
    extras = [labels.keys() - live.keys() for labels in others if live.items() <= labels.items()]
    if not live or not all(extras):
        return None
    terms = [f"{key}={value}" for key, value in live.items()] + sorted({f"!{min(keys)}" for keys in extras})
    return f"--selector={','.join(terms)}"
