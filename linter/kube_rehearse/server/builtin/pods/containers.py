"""Containers: ports, probes, lifecycle and mounts."""

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    NOT_NEGATIVE,
    POSITIVE,
    at_most_items,
    at_most_one,
    each,
    exactly_one,
    forbidden,
    holds,
    needs,
    one_of,
    remembered,
    shape,
    since,
    unique,
)
from kube_rehearse.server.builtin.pods import environment, resources, security, volumes
from kube_rehearse.server.builtin.review import Check, Review

_HEADER_NAME = holds(formats.matcher(r"[-A-Za-z0-9]+"), "must be letters, digits and '-'")
_ACTIONS = {
    "exec": needs("command"),
    "httpGet": shape(
        {
            "port": formats.PORT_NUMBER_OR_NAME,
            "scheme": one_of("HTTP", "HTTPS"),
            "httpHeaders": each(shape({"name": _HEADER_NAME})),
        }
    ),
    "tcpSocket": shape({"port": formats.PORT_NUMBER_OR_NAME}),
}
_HOOK = shape(
    {**_ACTIONS, "sleep": shape({"seconds": since((1, 33), NOT_NEGATIVE, POSITIVE)})},
    exactly_one(*_ACTIONS, "sleep"),
)


def _probe(**fields: Check) -> Check:
    timings = (
        "initialDelaySeconds",
        "timeoutSeconds",
        "periodSeconds",
        "successThreshold",
        "failureThreshold",
    )
    actions = {**_ACTIONS, "grpc": shape({"port": formats.PORT_NUMBER})}
    return remembered(
        shape({**actions, **dict.fromkeys(timings, NOT_NEGATIVE), **fields}, exactly_one(*actions))
    )


_FATAL_PROBE = _probe(
    successThreshold=holds(lambda count: count == 1, "must be 1"), terminationGracePeriodSeconds=POSITIVE
)
_WHILE_RUNNING = {
    "lifecycle": shape({"postStart": _HOOK, "preStop": _HOOK}),
    "livenessProbe": _FATAL_PROBE,
    "startupProbe": _FATAL_PROBE,
    "readinessProbe": _probe(terminationGracePeriodSeconds=forbidden("cannot be set on a readiness probe")),
}
_PORT = shape(
    {
        "name": formats.PORT_NAME,
        "containerPort": formats.PORT_NUMBER,
        "hostPort": formats.PORT_NUMBER,
        "protocol": formats.PROTOCOL,
    },
    required=("containerPort",),
)


def _recursion_fits(mount: Json, path: FieldPath, review: Review) -> None:
    if mount.get("recursiveReadOnly") in ("Enabled", "IfPossible"):
        if "readOnly" not in mount:
            review.refuse((*path, "recursiveReadOnly"), "needs readOnly to be true")
        if mount.get("mountPropagation") in ("HostToContainer", "Bidirectional"):
            review.refuse((*path, "recursiveReadOnly"), "cannot be set together with mountPropagation")


_MOUNT = shape(
    {
        "subPath": volumes.RELATIVE_PATH,
        "subPathExpr": volumes.RELATIVE_PATH,
        "mountPropagation": one_of("None", "HostToContainer", "Bidirectional"),
        "recursiveReadOnly": one_of("Disabled", "IfPossible", "Enabled"),
    },
    at_most_one("subPath", "subPathExpr"),
    _recursion_fits,
    required=("name", "mountPath"),
)
_DEVICE = shape({"devicePath": environment.NO_PARENT_STEP}, required=("name", "devicePath"))
_RESTART_RULE = shape(
    {
        "action": one_of("Restart", "RestartAllContainers"),
        "exitCodes": shape({"operator": one_of("In", "NotIn"), "values": at_most_items(255)}),
    },
    required=("action", "exitCodes"),
)


def _mounts_fit(container: Json, path: FieldPath, review: Review) -> None:
    names, paths = set(), set()
    for device in container.get("volumeDevices", ()):
        names.add(device["name"])
        paths.add(device["devicePath"])
    for index, mount in enumerate(container.get("volumeMounts", ())):
        if mount.get("mountPropagation") == "Bidirectional" and not dig(
            container, "securityContext", "privileged"
        ):
            place = (*path, "volumeMounts", index, "mountPropagation")
            review.refuse(place, "can be Bidirectional only in a privileged container")
        if mount["name"] in names or mount["mountPath"] in paths:
            review.refuse((*path, "volumeMounts", index), "has the name or path of one of volumeDevices")


def _restart_rules_have_policy(container: Json, path: FieldPath, review: Review) -> None:
    if "restartPolicyRules" in container and "restartPolicy" not in container:
        review.require((*path, "restartPolicy"), "is required with restartPolicyRules")


def _only_sidecars_keep_running(container: Json, path: FieldPath, review: Review) -> None:
    policy = container.get("restartPolicy")
    if policy != "Always" and not isinstance(policy, Unknown):
        for key in _WHILE_RUNNING:
            if key in container:
                review.refuse(
                    (*path, key), "can be set on an init container only if its restartPolicy is Always"
                )


def _container(restart_policy: Check, *rules: Check) -> Check:
    resize = shape(
        {"resourceName": one_of("cpu", "memory"), "restartPolicy": one_of("NotRequired", "RestartContainer")}
    )
    fields = {
        "name": formats.DNS_LABEL,
        "imagePullPolicy": volumes.PULL_POLICY,
        "terminationMessagePolicy": one_of("File", "FallbackToLogsOnError"),
        "ports": remembered(each(_PORT, unique("name"))),
        "env": environment.check_env,
        "envFrom": environment.ENV_FROM,
        "resources": remembered(resources.RESOURCES),
        "resizePolicy": each(resize, unique("resourceName")),
        "volumeMounts": remembered(each(_MOUNT, unique("mountPath"))),
        "volumeDevices": each(_DEVICE, unique("name"), unique("devicePath")),
        "securityContext": remembered(security.CONTAINER_CONTEXT),
        "restartPolicy": since((1, 35), one_of("Always", "OnFailure", "Never"), restart_policy),
        "restartPolicyRules": each(_RESTART_RULE, at_most_items(20)),
        **_WHILE_RUNNING,
    }
    return shape(fields, _mounts_fit, _restart_rules_have_policy, *rules, required=("name", "image"))


CONTAINERS = each(_container(forbidden("can be set only on an init container")))
INIT_CONTAINERS = each(_container(one_of("Always"), _only_sidecars_keep_running))
