"""What the server's built-in admission does to a bare Pod."""

from kube_rehearse.model.objects import NAMESPACE, SERVICE_ACCOUNT, ObjectId, labels_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, with_value
from kube_rehearse.server.builtin.pods import annotations
from kube_rehearse.server.builtin.pods.affinity import PREFERRED, REQUIRED
from kube_rehearse.server.builtin.pods.defaults import CONTAINER_LISTS
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import differs
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.groups.scheduling import SYSTEM_PRIORITIES

_PRIORITY_CLASS = ("scheduling.k8s.io", "PriorityClass")
_RUNTIME_CLASS = ("node.k8s.io", "RuntimeClass")
_NODE_TAINTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
_POLICY_KINDS = (("", "LimitRange"), ("", "ResourceQuota"))

_TOKEN_PREFIX = "kube-api-access-"
_TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
_TOKEN_FILES = {
    "defaultMode": 0o644,
    "sources": [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {
            "downwardAPI": {
                "items": [
                    {"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}
                ]
            }
        },
    ],
}


def admit(pod: Json, old: Json | None, context: Context) -> Json:
    spec = dict(pod["spec"])
    _tolerate_node_trouble(spec)
    if old is not None:
        kept = {key: old["spec"][key] for key in ("priority", "preemptionPolicy") if key in old["spec"]}
        return {**pod, "spec": {**kept, **spec}}
    if annotations.MIRROR not in dig_map(pod, "metadata", "annotations"):
        _apply_service_account(spec, context)
    for key, value in _priority_of(spec, context.state).items():
        spec.setdefault(key, value)
    _apply_runtime_class(spec, context.state)
    _merge_label_keys(spec, labels_of(pod), context)
    if context.version >= (1, 30):
        _apply_app_armor_annotations(spec, dig_map(pod, "metadata", "annotations"))
    return {**pod, "spec": spec, "status": {"phase": "Pending"}}


def _tolerate_node_trouble(spec: Json) -> None:
    own = spec.get("tolerations", [])
    tolerated = {one.get("key") for one in own if one.get("effect", "NoExecute") == "NoExecute"}
    missing = [] if None in tolerated else [taint for taint in _NODE_TAINTS if taint not in tolerated]
    added = [
        {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300} for key in missing
    ]
    spec["tolerations"] = own + added


def _apply_service_account(spec: Json, context: Context) -> None:
    name = spec["serviceAccount"] = spec.setdefault("serviceAccountName", "default")
    account = context.state.get(ObjectId(*SERVICE_ACCOUNT, context.id.namespace, name))
    if secrets := dig_maps(account, "imagePullSecrets"):
        spec.setdefault("imagePullSecrets", secrets)
    if spec.get("automountServiceAccountToken", dig(account, "automountServiceAccountToken")) is False:
        return
    volumes = spec.get("volumes", [])
    existing = next((volume["name"] for volume in volumes if volume["name"].startswith(_TOKEN_PREFIX)), None)
    mount = {"name": existing or f"{_TOKEN_PREFIX}xxxxx", "readOnly": True, "mountPath": _TOKEN_PATH}
    for key in CONTAINER_LISTS:
        mounted = [_with_mount(container, mount) for container in spec.get(key, [])]
        if mounted != spec.get(key, []):
            spec[key] = mounted
            if not existing:
                spec["volumes"] = [*volumes, {"name": mount["name"], "projected": _TOKEN_FILES}]


def _with_mount(container: Json, mount: Json) -> Json:
    mounts = container.get("volumeMounts", [])
    if any(one["mountPath"] == mount["mountPath"] for one in mounts):
        return container
    return {**container, "volumeMounts": [*mounts, mount]}


def _priority_of(spec: Json, state: ClusterState) -> Json:
    """The fields that the pod's PriorityClass decides; none if that class is not known."""
    name = spec.get("priorityClassName")
    if name in SYSTEM_PRIORITIES:
        found: Json | None = {"value": SYSTEM_PRIORITIES[name]}
    elif name:
        found = state.get(ObjectId(*_PRIORITY_CLASS, None, name))
    else:
        defaults = (
            one for one in state.of_kind(_PRIORITY_CLASS).values() if one.get("globalDefault") is True
        )
        found = next(defaults, {"value": 0})
    if found is None:
        return {}
    fields = {
        "priorityClassName": dig(found, "metadata", "name"),
        "priority": found.get("value", 0),
        "preemptionPolicy": found.get("preemptionPolicy", "PreemptLowerPriority"),
    }
    return {key: value for key, value in fields.items() if value is not None}


def _apply_runtime_class(spec: Json, state: ClusterState) -> None:
    runtime = state.get(ObjectId(*_RUNTIME_CLASS, None, spec.get("runtimeClassName", "")))
    if overhead := dig_map(runtime, "overhead", "podFixed"):
        spec.setdefault("overhead", overhead)
    if selector := dig_map(runtime, "scheduling", "nodeSelector"):
        spec["nodeSelector"] = {**selector, **spec.get("nodeSelector", {})}
    added = [one for one in dig_maps(runtime, "scheduling", "tolerations") if one not in spec["tolerations"]]
    spec["tolerations"] = spec["tolerations"] + added


def _merge_label_keys(spec: Json, labels: Json, context: Context) -> None:
    """The keys that a term lists become expressions in its selector, with the pod's own values."""
    if "topologySpreadConstraints" in spec and context.version >= (1, 34):
        spec["topologySpreadConstraints"] = [
            _merged(term, labels) for term in spec["topologySpreadConstraints"]
        ]
    for side in ("podAffinity", "podAntiAffinity"):
        if terms := dig_list(spec, "affinity", side, REQUIRED):
            spec["affinity"] = with_value(
                spec["affinity"], (side, REQUIRED), [_merged(one, labels) for one in terms]
            )
        if terms := dig_list(spec, "affinity", side, PREFERRED):
            weighted = [{**one, "podAffinityTerm": _merged(one["podAffinityTerm"], labels)} for one in terms]
            spec["affinity"] = with_value(spec["affinity"], (side, PREFERRED), weighted)


def _merged(term: Json, labels: Json) -> Json:
    added = [
        {"key": key, "operator": operator, "values": [labels[key]]}
        for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn"))
        for key in term.get(field, ())
        if key in labels
    ]
    if not added or "labelSelector" not in term:
        return term
    place = ("labelSelector", "matchExpressions")
    return with_value(term, place, dig_list(term, *place) + added)


def _apply_app_armor_annotations(spec: Json, own: Json) -> None:
    def with_profile(container: Json) -> Json:
        profile = annotations.profile_of(own.get(annotations.APP_ARMOR + container["name"], ""))
        place = ("securityContext", "appArmorProfile")
        if profile is None or dig(container, *place) or profile == dig(spec, *place):
            return container
        return with_value(container, place, profile)

    if dig(spec, "os", "name") != "windows":
        spec.update({key: list(map(with_profile, spec[key])) for key in CONTAINER_LISTS if key in spec})


def check_admission(spec: Json, path: FieldPath, review: Review) -> None:
    """A new Pod, unlike a template, is refused if an object that it names is missing."""
    state, namespace = review.context.state, review.context.id.namespace
    stock_account = spec.get("serviceAccountName") == "default" or namespace == "kube-system"
    needed = (
        ("serviceAccountName", SERVICE_ACCOUNT, namespace, stock_account),
        ("priorityClassName", _PRIORITY_CLASS, None, spec.get("priorityClassName") in SYSTEM_PRIORITIES),
        ("runtimeClassName", _RUNTIME_CLASS, None, False),
    )
    for key, kind, scope, is_stock in needed:
        if key in spec and not is_stock and state.lacks(ObjectId(*kind, scope, spec[key])):
            review.refuse((*path, key), f"names a {kind[1]} that does not exist when the Pod is sent")
    _check_derived_fields(spec, path, review)
    enforced = "pod-security.kubernetes.io/enforce" in labels_of(
        state.get(ObjectId(*NAMESPACE, None, namespace or ""))
    )
    if enforced or any(one.namespace == namespace for kind in _POLICY_KINDS for one in state.of_kind(kind)):
        what = "its namespace's limit ranges, quotas and pod security level are not applied to a bare Pod"
        review.context.unchecked(what, review.context.id)


def _check_derived_fields(spec: Json, path: FieldPath, review: Review) -> None:
    state = review.context.state
    if "priorityClassName" in spec or state.covers(Scope(*_PRIORITY_CLASS)):
        for key, value in _priority_of(spec, state).items():
            if key in spec and differs(spec[key], value):
                review.refuse((*path, key), "is decided by the Pod's PriorityClass; leave it out")
    name = spec.get("runtimeClassName")
    runtime = state.get(ObjectId(*_RUNTIME_CLASS, None, name or ""))
    if (
        "overhead" in spec
        and (runtime or not name)
        and differs(spec.get("overhead"), dig(runtime, "overhead", "podFixed"), ("overhead",))
    ):
        review.refuse((*path, "overhead"), "is decided by the Pod's RuntimeClass; leave it out")
    for key, value in dig_map(runtime, "scheduling", "nodeSelector").items():
        if differs(dig_map(spec, "nodeSelector").get(key, value), value):
            review.refuse((*path, "nodeSelector", key), "conflicts with the Pod's RuntimeClass")
