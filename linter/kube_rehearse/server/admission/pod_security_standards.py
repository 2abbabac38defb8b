"""The Pod Security Standards, by level and by the minor version of Kubernetes that a Namespace pins."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin.checks import either
from kube_rehearse.server.builtin.pods.annotations import APP_ARMOR
from kube_rehearse.server.context import Context
from kube_rehearse.server.unknowns import known, unless_unknown
from kube_rehearse_schemas import pod_security as allowed

_POD_CONTEXT = ("spec", "securityContext")
_CONFINED = ("RuntimeDefault", "Localhost")
_HANDLERS = (
    *((probe,) for probe in ("livenessProbe", "readinessProbe", "startupProbe")),
    *(("lifecycle", hook) for hook in ("postStart", "preStop")),
)


class Violation(NamedTuple):
    path: FieldPath
    message: str
    remedy: str = ""
    """The lines to add, where something is missing."""


class _Pod(NamedTuple):
    body: Json
    minor: int

    def at(self, *path: str | int) -> Any:
        return known(self.body, *path)

    def items(self, *path: str | int) -> list[FieldPath]:
        return [(*path, index) for index in range(len(self.at(*path) or ()))]

    def containers(self, *inside: str) -> list[FieldPath]:
        lists = ("initContainers", "containers", "ephemeralContainers")
        return [(*path, *inside) for key in lists for path in self.items("spec", key)]

    def security_settings(self, *inside: str) -> list[FieldPath]:
        """In the pod's security context, and in each container's."""
        return [(*_POD_CONTEXT, *inside), *self.containers("securityContext", *inside)]

    def limit(
        self, paths: list[FieldPath], values: Collection[object], message: str = ""
    ) -> Iterator[Violation]:
        """Each of these fields may be unset, or have one of the values."""
        for path in paths:
            if self.at(*path) not in (None, *values):
                yield Violation(path, message or f"must be {either(map(str, values))}")

    def forbid(self, paths: list[FieldPath]) -> Iterator[Violation]:
        return (Violation(path, "must not be set") for path in paths if self.at(*path))

    def demand(self, inside: tuple[str, ...], message: str, lines: str) -> Iterator[Violation]:
        """The pod, or else each container, must set the field."""
        in_pod, *in_containers = self.security_settings(*inside)
        if any(self.at(*path) is None for path in in_containers) and self.at(*in_pod) is None:
            yield Violation(in_pod, f"{message}, in the pod or in every container", _add(lines, "the pod"))

    @property
    def is_windows(self) -> bool:
        return self.minor >= 25 and self.at("spec", "os", "name") == "windows"

    @property
    def has_user_namespace(self) -> bool:
        return self.minor >= 35 and self.at("spec", "hostUsers") is False


def _add(lines: str, place: str = "each container") -> str:
    return f"add `{lines}` to the securityContext of {place}"


def _since(minor: int, table: dict[int, str]) -> list[str]:
    return [word for first, words in table.items() if first <= minor for word in words.split()]


def _host_access(pod: _Pod) -> Iterator[Violation]:
    yield from pod.forbid([("spec", key) for key in ("hostNetwork", "hostPID", "hostIPC")])
    yield from pod.forbid(
        [(*port, "hostPort") for ports in pod.containers("ports") for port in pod.items(*ports)]
    )
    yield from pod.forbid(pod.containers("securityContext", "privileged"))
    yield from pod.forbid(pod.security_settings("windowsOptions", "hostProcess"))


def _handler_hosts(pod: _Pod) -> Iterator[Violation]:
    for handler in _HANDLERS if pod.minor >= 34 else ():
        for action in ("httpGet", "tcpSocket"):
            yield from pod.forbid(pod.containers(*handler, action, "host"))


def _host_paths(pod: _Pod) -> Iterator[Violation]:
    for volume in pod.items("spec", "volumes"):
        if "hostPath" in pod.at(*volume):
            yield Violation((*volume, "hostPath"), "must not be set")


def _added_capabilities(pod: _Pod) -> list[FieldPath]:
    return [
        one for path in pod.containers("securityContext", "capabilities", "add") for one in pod.items(*path)
    ]


def _default_capabilities(pod: _Pod) -> Iterator[Violation]:
    return pod.limit(_added_capabilities(pod), allowed.CAPABILITIES, "is not a capability that may be added")


def _app_armor(pod: _Pod) -> Iterator[Violation]:
    yield from pod.limit(pod.security_settings("appArmorProfile", "type"), _CONFINED)
    keys = [key for key in pod.at("metadata", "annotations") or () if key.startswith(APP_ARMOR)]
    yield from _profile_annotations(pod, keys, ("", "runtime/default"))


def _profile_annotations(pod: _Pod, keys: list[str], values: tuple[str, ...]) -> Iterator[Violation]:
    for key in keys:
        value = pod.at("metadata", "annotations", key)
        if value is not None and value not in values and not value.startswith("localhost/"):
            yield Violation(
                ("metadata", "annotations", key), "must be runtime/default, or start with localhost/"
            )


def _se_linux(pod: _Pod) -> Iterator[Violation]:
    yield from pod.limit(
        pod.security_settings("seLinuxOptions", "type"), _since(pod.minor, allowed.SELINUX_TYPES)
    )
    for key in ("user", "role"):
        yield from pod.forbid(pod.security_settings("seLinuxOptions", key))


def _proc_mount(pod: _Pod) -> Iterator[Violation]:
    return pod.limit(pod.containers("securityContext", "procMount"), ["Default"])


def _proc_mount_outside_user_namespace(pod: _Pod) -> Iterator[Violation]:
    return iter(()) if pod.has_user_namespace else _proc_mount(pod)


def _seccomp_confines(pod: _Pod) -> Iterator[Violation]:
    if pod.minor >= 19:
        return pod.limit(pod.security_settings("seccompProfile", "type"), _CONFINED)
    keys = [
        f"container.seccomp.security.alpha.kubernetes.io/{pod.at(*name)}" for name in pod.containers("name")
    ]
    keys.append("seccomp.security.alpha.kubernetes.io/pod")
    return _profile_annotations(pod, keys, ("runtime/default", "docker/default"))


def _sysctls(pod: _Pod) -> Iterator[Violation]:
    names = [(*path, "name") for path in pod.items(*_POD_CONTEXT, "sysctls")]
    return pod.limit(names, _since(pod.minor, allowed.SYSCTLS), "is not one of the safe sysctls")


def _volume_types(pod: _Pod) -> Iterator[Violation]:
    for volume in pod.items("spec", "volumes"):
        if pod.at(*volume).keys().isdisjoint(allowed.VOLUME_TYPES):
            yield Violation(volume, f"must be of the type {either(allowed.VOLUME_TYPES)}")


def _no_escalation(pod: _Pod) -> Iterator[Violation]:
    for path in pod.containers("securityContext", "allowPrivilegeEscalation"):
        if pod.minor >= 8 and not pod.is_windows and pod.at(*path) is not False:
            yield Violation(path, "must be false", _add("allowPrivilegeEscalation: false"))


def _not_root(pod: _Pod) -> Iterator[Violation]:
    if not pod.has_user_namespace:
        yield from pod.limit(pod.security_settings("runAsNonRoot"), [True], "must be true")
        yield from pod.demand(("runAsNonRoot",), "must be true", "runAsNonRoot: true")
        users = pod.security_settings("runAsUser") if pod.minor >= 23 else []
        yield from (Violation(path, "must not be 0") for path in users if pod.at(*path) == 0)


def _seccomp_is_set(pod: _Pod) -> Iterator[Violation]:
    if not pod.is_windows:
        yield from _seccomp_confines(pod)
        if pod.minor >= 19:
            lines = "seccompProfile: {type: RuntimeDefault}"
            yield from pod.demand(("seccompProfile", "type"), f"must be {either(_CONFINED)}", lines)


def _no_capabilities(pod: _Pod) -> Iterator[Violation]:
    if pod.minor < 22:
        yield from _default_capabilities(pod)
    elif not pod.is_windows:
        for path in pod.containers("securityContext", "capabilities", "drop"):
            if all(pod.at(*item) != "ALL" for item in pod.items(*path)):
                yield Violation(path, "must hold ALL", _add("capabilities: {drop: [ALL]}"))
        yield from pod.limit(_added_capabilities(pod), ["NET_BIND_SERVICE"])


_BOTH = (_host_access, _handler_hosts, _app_armor, _se_linux, _sysctls)
_CHECKS: dict[str, tuple[Callable[[_Pod], Iterator[Violation]], ...]] = {
    "baseline": (
        *_BOTH,
        _host_paths,
        _default_capabilities,
        _proc_mount_outside_user_namespace,
        _seccomp_confines,
    ),
    "restricted": (
        *_BOTH,
        _volume_types,
        _no_capabilities,
        _proc_mount,
        _seccomp_is_set,
        _no_escalation,
        _not_root,
    ),
}


def violations(pod: Json, level: str, minor: int, context: Context | None = None) -> list[Violation]:
    """`pod` is a decoded Pod or pod template. A check that meets an unknown value stops there."""
    found: list[Violation] = []
    for check in _CHECKS[level]:
        unless_unknown(context, lambda check: found.extend(check(_Pod(pod, minor))), check)
    return found
