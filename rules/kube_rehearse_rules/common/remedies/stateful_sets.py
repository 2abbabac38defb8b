"""What replacing a StatefulSet leaves undone: its claims, and its pods' volumes and addresses."""

import json
import re

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.objects import CLAIM, STORAGE_CLASS, ObjectId
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import Json, dig, dig_map, dig_maps, dig_text, with_value
from kube_rehearse.model.workloads import pod_count, template_of
from kube_rehearse.server.admission.default_classes import default_class
from kube_rehearse.server.builtin import quantities
from kube_rehearse.server.builtin.updates import differs
from kube_rehearse_rules.common.remedies.replacement import Replacement

SIZE = ("spec", "resources", "requests", "storage")
_MOST_PODS = 100


def with_its_claims(
    plan: Replacement, set_id: ObjectId, old: Json, new: Json, state: ClusterState
) -> Replacement:
    before, after = _templates(old), _templates(new)
    pods = _pods(set_id, old)
    for name in sorted(before.keys() & after.keys()):
        if grows(before[name], after[name]):
            commands = growing(_claims(name, set_id, pods, state), before[name], after[name], state)
            plan = plan._replace(
                action=f"grow each {name} claim, {plan.action}", before=(*commands, *plan.before)
            )
            plan = plan.costing(
                "a claim cannot shrink again, and grows only if its StorageClass and driver allow it"
            )
        if differs(_apart_from_growth(before[name], after[name]), after[name]):
            plan = plan.costing(f"the existing {name} claims stay as they are, and only new replicas' differ")
    if after.keys() - before.keys():
        plan = plan._replace(after=tuple(command for pod in pods for command in _restart(pod)))
        plan = plan.costing("a running pod cannot gain a claim, so the last commands restart each in turn")
    elif dig(old, "spec", "serviceName") != dig(new, "spec", "serviceName") and not differs(
        template_of(old), template_of(new)
    ):
        plan = plan._replace(after=(kubectl("rollout restart", set_id),))
        plan = plan.costing("the last command then rolls them, as only new pods get the new DNS names")
    if (pod_count(set_id, old) or 0) > _MOST_PODS:
        plan = plan.costing(f"commands for single pods and claims stop at {_MOST_PODS}")
    return plan


def grows(old: Json | None, new: Json | None) -> bool:
    before, after = (quantities.parse(dig(claim, *SIZE)) for claim in (old, new))
    return before is not None and after is not None and after > before


def class_that_forbids_growth(claim: Json | None, state: ClusterState) -> ObjectId | None:
    name = dig_text(claim, "spec", "storageClassName") or default_class(state, STORAGE_CLASS)
    key = ObjectId(*STORAGE_CLASS, None, name or "")
    found = state.get(key)
    return key if found is not None and not found.get("allowVolumeExpansion") else None


def growing(
    claims: list[ObjectId], old: Json | None, new: Json | None, state: ClusterState
) -> tuple[str, ...]:
    """The commands that give claims like `old` the size of `new`."""
    classes = dict.fromkeys(class_that_forbids_growth(state.get(key) or old, state) for key in claims)
    patches = [(key, {"allowVolumeExpansion": True}) for key in classes if key]
    size = with_value({}, SIZE, dig(new, *SIZE))
    return tuple(
        kubectl("patch", key, "--type=merge", f"--patch={json.dumps(patch, separators=(',', ':'))}")
        for key, patch in (*patches, *((key, size) for key in claims))
    )


def _apart_from_growth(old: Json, new: Json) -> Json:
    return with_value(old, SIZE, dig(new, *SIZE)) if grows(old, new) else old


def _templates(stateful_set: Json) -> dict[str, Json]:
    claims = dig_maps(stateful_set, "spec", "volumeClaimTemplates")
    return {
        dig_text(claim, "metadata", "name"): {key: dig_map(claim, key) for key in ("metadata", "spec")}
        for claim in claims
    }


def _pods(set_id: ObjectId, stateful_set: Json) -> list[ObjectId]:
    start = dig(stateful_set, "spec", "ordinals", "start")
    first = start if isinstance(start, int) else 0
    number = min(pod_count(set_id, stateful_set) or 0, _MOST_PODS)
    return [ObjectId("", "Pod", set_id.namespace, f"{set_id.name}-{first + i}") for i in range(number)]


def _claims(template: str, set_id: ObjectId, pods: list[ObjectId], state: ClusterState) -> list[ObjectId]:
    """Those of the running pods, and any that the state shows to be left from a larger set."""
    expected = (ObjectId(*CLAIM, pod.namespace, f"{template}-{pod.name}") for pod in pods)
    pattern = re.compile(re.escape(f"{template}-{set_id.name}-") + r"\d+")
    listed = (key for key in state.in_namespace(CLAIM, set_id.namespace) if pattern.fullmatch(key.name))
    return list(
        dict.fromkeys(
            [*(key for key in expected if state.basis is Basis.BASE or not state.lacks(key)), *listed]
        )
    )


def _restart(pod: ObjectId) -> tuple[str, ...]:
    waits = (kubectl("wait", pod, f"--for={what}", "--timeout=10m") for what in ("create", "condition=Ready"))
    return kubectl("delete", pod), *waits
