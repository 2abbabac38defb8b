"""What a Pod gets from its ServiceAccount, PriorityClass and RuntimeClass, all of which must exist."""

from kube_rehearse.model.objects import SERVICE_ACCOUNT, ObjectId
from kube_rehearse.model.references import PRIORITY_CLASS, RUNTIME_CLASS
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, Unknown, dig, dig_map, dig_maps
from kube_rehearse.model.workloads import POD
from kube_rehearse.server.admission.plugin import CREATE, Attempt, Plugin
from kube_rehearse.server.builtin.pods.annotations import MIRROR
from kube_rehearse.server.builtin.pods.defaults import CONTAINER_LISTS
from kube_rehearse.server.builtin.updates import differs
from kube_rehearse.server.unknowns import known
from kube_rehearse_schemas.groups.scheduling import SYSTEM_PRIORITIES

_NODE_TAINTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")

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
_CLASS_FIELDS = {"priorityClassName", "runtimeClassName", "priority", "preemptionPolicy", "overhead"}


def names_a_class_or_missing_account(spec: Json, namespace: str | None, state: ClusterState) -> bool:
    return not _CLASS_FIELDS.isdisjoint(spec) or bool(_missing("serviceAccountName", spec, namespace, state))


def _missing(key: str, spec: Json, namespace: str | None, state: ClusterState) -> ObjectId | None:
    """The object that a field names, if it is known not to exist."""
    name = spec.get(key)
    kind, scope, is_stock = {
        "serviceAccountName": (SERVICE_ACCOUNT, namespace, name == "default" or namespace == "kube-system"),
        "priorityClassName": (PRIORITY_CLASS, None, name in SYSTEM_PRIORITIES),
        "runtimeClassName": (RUNTIME_CLASS, None, False),
    }[key]
    if not name or is_stock or isinstance(name, Unknown) or isinstance(scope, Unknown):
        return None
    object_id = ObjectId(*kind, scope, name)
    return object_id if state.lacks(object_id) else None


def _spec_to_change(attempt: Attempt, naming_field: str = "") -> Json:
    """The attempt's own copy of the spec. The Pod is refused if that field names a missing object."""
    spec = dict(known(attempt.body, "spec"))
    attempt.body = {**attempt.body, "spec": spec}
    namespace, state = attempt.context.id.namespace, attempt.context.state
    if naming_field and attempt.old is None and (missing := _missing(naming_field, spec, namespace, state)):
        _refuse(
            attempt,
            (naming_field,),
            f"names a {missing.kind} that does not exist when the Pod is sent",
            missing,
        )
    return spec


def _refuse(attempt: Attempt, path: tuple[str, ...], message: str, culprit: ObjectId | None = None) -> None:
    value = dig(attempt.body, "spec", *path)
    attempt.refusals.append(Refusal(Reason.INVALID, ("spec", *path), message, new=value, culprit=culprit))


def _tolerate_node_trouble(attempt: Attempt) -> None:
    spec = _spec_to_change(attempt)
    own = spec.get("tolerations", [])
    tolerated = {one.get("key") for one in own if one.get("effect", "NoExecute") == "NoExecute"}
    missing = [] if None in tolerated else [taint for taint in _NODE_TAINTS if taint not in tolerated]
    added = [
        {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300} for key in missing
    ]
    spec["tolerations"] = own + added


def _apply_service_account(attempt: Attempt) -> None:
    if MIRROR in dig_map(attempt.body, "metadata", "annotations"):
        return
    spec, context = _spec_to_change(attempt, "serviceAccountName"), attempt.context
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


def _apply_priority(attempt: Attempt) -> None:
    spec, state = _spec_to_change(attempt, "priorityClassName"), attempt.context.state
    if attempt.old is not None:
        stored = dig_map(attempt.old, "spec")
        spec |= {
            key: stored[key] for key in ("priority", "preemptionPolicy") if key in stored and key not in spec
        }
        return
    is_certain = "priorityClassName" in spec or state.covers(Scope(*PRIORITY_CLASS))
    for key, value in _priority_of(spec, state).items():
        if differs(spec.setdefault(key, value), value) and is_certain:
            _refuse(attempt, (key,), "is decided by the Pod's PriorityClass; leave it out")


def _priority_of(spec: Json, state: ClusterState) -> Json:
    """The fields that the pod's PriorityClass decides; none if that class is not known."""
    name = spec.get("priorityClassName")
    if name in SYSTEM_PRIORITIES:
        found: Json | None = {"value": SYSTEM_PRIORITIES[name]}
    elif name:
        found = state.get(ObjectId(*PRIORITY_CLASS, None, name))
    else:
        defaults = (one for one in state.of_kind(PRIORITY_CLASS).values() if one.get("globalDefault") is True)
        found = next(defaults, {"value": 0})
    if found is None:
        return {}
    fields = {
        "priorityClassName": dig(found, "metadata", "name"),
        "priority": found.get("value", 0),
        "preemptionPolicy": found.get("preemptionPolicy", "PreemptLowerPriority"),
    }
    return {key: value for key, value in fields.items() if value is not None}


def _apply_runtime_class(attempt: Attempt) -> None:
    spec = _spec_to_change(attempt, "runtimeClassName")
    name = spec.get("runtimeClassName", "")
    runtime = attempt.context.state.get(ObjectId(*RUNTIME_CLASS, None, name))
    overhead = dig(runtime, "overhead", "podFixed")
    if overhead:
        spec.setdefault("overhead", overhead)
    if "overhead" in spec and (runtime or not name) and differs(spec["overhead"], overhead, ("overhead",)):
        _refuse(attempt, ("overhead",), "is decided by the Pod's RuntimeClass; leave it out")
    if selector := dig_map(runtime, "scheduling", "nodeSelector"):
        spec["nodeSelector"] = {**selector, **spec.get("nodeSelector", {})}
    for key, value in selector.items():
        if differs(spec["nodeSelector"][key], value):
            _refuse(attempt, ("nodeSelector", key), "conflicts with the Pod's RuntimeClass")
    own = known(spec, "tolerations") or []
    spec["tolerations"] = own + [
        one for one in dig_maps(runtime, "scheduling", "tolerations") if one not in own
    ]


def _is_the_only_default(attempt: Attempt) -> None:
    context = attempt.context
    for key, other in context.state.of_kind(PRIORITY_CLASS).items():
        if key != context.id and other.get("globalDefault") is attempt.body.get("globalDefault") is True:
            message = f"cannot be true while {key} is the default"
            attempt.refusals.append(
                Refusal(Reason.INVALID, ("globalDefault",), message, new=True, culprit=key)
            )


SERVICE_ACCOUNT_PLUGIN = Plugin(
    "ServiceAccount", _apply_service_account, [POD], [CREATE], [SERVICE_ACCOUNT], fills_in=True
)
PRIORITY = Plugin("Priority", _apply_priority, [POD], reads=[PRIORITY_CLASS], fills_in=True)
ONE_DEFAULT_PRIORITY = Plugin("Priority", _is_the_only_default, [PRIORITY_CLASS], reads=[PRIORITY_CLASS])
DEFAULT_TOLERATIONS = Plugin("DefaultTolerationSeconds", _tolerate_node_trouble, [POD], fills_in=True)
RUNTIME_CLASS_PLUGIN = Plugin(
    "RuntimeClass", _apply_runtime_class, [POD], [CREATE], [RUNTIME_CLASS], fills_in=True
)
