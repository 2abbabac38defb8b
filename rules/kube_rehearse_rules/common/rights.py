"""What RBAC lets a workload's pods do."""

from collections.abc import Iterator

from kube_rehearse.model.objects import RBAC_GROUP, ObjectId, labels_of
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import template_of

_WRITES = ("create", "update", "patch")


def binding_that_lets_write(
    state: ClusterState, workload_id: ObjectId, workload: Json, group: str, plural: str
) -> ObjectId | None:
    pod = dig_map(template_of(workload), "spec")
    account = dig_text(pod, "serviceAccountName") or "default"
    for kind in ("ClusterRoleBinding", "RoleBinding"):
        for binding_id, binding in state.of_kind((RBAC_GROUP, kind)).items():
            subjects = dig_maps(binding, "subjects")
            if any(
                _is_account(subject, binding_id, workload_id.namespace, account) for subject in subjects
            ) and any(
                _allows(rule, "apiGroups", group)
                and _allows(rule, "resources", plural)
                and _allows(rule, "verbs", *_WRITES)
                for rule in _rules_granted(state, binding_id, binding)
            ):
                return binding_id
    return None


def _is_account(subject: Json, binding_id: ObjectId, namespace: str | None, account: str) -> bool:
    if subject.get("kind") == "ServiceAccount":
        return (
            subject.get("name") == account and (subject.get("namespace") or binding_id.namespace) == namespace
        )
    return subject.get("name") in (
        f"system:serviceaccount:{namespace}:{account}",
        f"system:serviceaccounts:{namespace}",
        "system:serviceaccounts",
    )


def _rules_granted(state: ClusterState, binding_id: ObjectId, binding: Json) -> Iterator[Json]:
    kind, name = dig_text(binding, "roleRef", "kind"), dig_text(binding, "roleRef", "name")
    if (kind, name) == ("ClusterRole", "cluster-admin"):  # a stock role, which dumps may leave out
        yield {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
    role = state.get(ObjectId(RBAC_GROUP, kind, binding_id.namespace if kind == "Role" else None, name))
    yield from dig_maps(role, "rules")
    for selector in dig_maps(role, "aggregationRule", "clusterRoleSelectors"):
        for part in state.of_kind((RBAC_GROUP, "ClusterRole")).values():
            if selects(selector, labels_of(part)):
                yield from dig_maps(part, "rules")


def _allows(rule: Json, key: str, *wanted: str) -> bool:
    return any(entry == "*" or entry in wanted for entry in dig_list(rule, key))
