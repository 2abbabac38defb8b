"""Security contexts, and what a pod's operating system rules out."""

from collections.abc import Iterator

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig, dig_list
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import (
    NOT_EMPTY,
    all_of,
    at_most_bytes,
    between,
    each,
    holds,
    one_of,
    only_when,
    shape,
    since,
    unique,
)
from kube_rehearse.server.builtin.pods.volumes import RELATIVE_PATH
from kube_rehearse.server.builtin.review import Check, Review

_ID = between(0, 2**31 - 1)
_SYSCTL_PART = r"[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?"
_SYSCTL = holds(
    formats.matcher(rf"(?:{_SYSCTL_PART}[./])*{_SYSCTL_PART}", 253),
    "must be a name such as net.core.somaxconn",
)
_DOMAIN_PART = r"[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"
_WINDOWS_DOMAIN = rf'[^\\/:*?"<>|.][^\\/:*?"<>|]{{0,14}}|{_DOMAIN_PART}(?:\.{_DOMAIN_PART})*'
_WINDOWS_NAME = r'(?![. ]+$)[^\\"/:;|=,+*?<>@\[\]]{1,104}'
_WINDOWS_USER = holds(
    formats.matcher(rf"(?!.*[\x00-\x1f\x7f])(?:(?:{_WINDOWS_DOMAIN})?\\)?{_WINDOWS_NAME}", 360),
    "must be a Windows user name, with an optional domain",
)


def _profile(localhost_profile: Check) -> Check:
    return shape(
        {"type": one_of("Localhost", "RuntimeDefault", "Unconfined"), "localhostProfile": localhost_profile},
        only_when("type", "Localhost", "localhostProfile", required=True),
        required=("type",),
    )


UNPADDED = holds(lambda text: text == text.strip(), "must not start or end with white space")
_SHARED = {
    "runAsUser": _ID,
    "runAsGroup": _ID,
    "seccompProfile": _profile(RELATIVE_PATH),
    "appArmorProfile": _profile(all_of(NOT_EMPTY, UNPADDED, at_most_bytes(4095))),
    "windowsOptions": shape(
        {
            "gmsaCredentialSpecName": formats.DNS_SUBDOMAIN,
            "gmsaCredentialSpec": all_of(NOT_EMPTY, at_most_bytes(64 * 1024)),
            "runAsUserName": _WINDOWS_USER,
        }
    ),
}


def _escalation_is_possible(context: Json, path: FieldPath, review: Review) -> None:
    if context.get("allowPrivilegeEscalation") is False:
        if context.get("privileged") is True:
            review.refuse((*path, "allowPrivilegeEscalation"), "cannot be false in a privileged container")
        if "CAP_SYS_ADMIN" in dig_list(context, "capabilities", "add"):
            review.refuse((*path, "allowPrivilegeEscalation"), "cannot be false with CAP_SYS_ADMIN")


CONTAINER_CONTEXT = shape({**_SHARED, "procMount": one_of("Default", "Unmasked")}, _escalation_is_possible)
POD_CONTEXT = shape(
    {
        **_SHARED,
        "fsGroup": _ID,
        "supplementalGroups": each(_ID),
        "sysctls": each(shape({"name": _SYSCTL}, required=("name",)), unique("name")),
        "fsGroupChangePolicy": one_of("OnRootMismatch", "Always"),
        "supplementalGroupsPolicy": one_of("Merge", "Strict"),
        "seLinuxChangePolicy": since((1, 37), one_of("Recursive", "MountOption"), one_of("Recursive")),
    }
)

_LINUX_ONLY = (
    "allowPrivilegeEscalation", "appArmorProfile", "capabilities", "fsGroup", "fsGroupChangePolicy",
    "privileged", "procMount", "readOnlyRootFilesystem", "runAsGroup", "runAsUser", "seLinuxChangePolicy",
    "seLinuxOptions", "seccompProfile", "supplementalGroups", "supplementalGroupsPolicy", "sysctls",
)  # fmt: skip
_FORBIDDEN_IN_CONTEXTS = {"windows": _LINUX_ONLY, "linux": ("windowsOptions",)}
_FORBIDDEN_IN_SPEC = {
    "windows": ("hostUsers", "hostPID", "hostIPC", "shareProcessNamespace", "resources"),
    "linux": (),
}
_HOST_SYSCTLS = {
    "hostNetwork": ("net.",),
    "hostIPC": ("kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."),
}


def each_container(spec: Json, path: FieldPath) -> Iterator[tuple[Json, FieldPath]]:
    for key in ("initContainers", "containers"):
        for index, container in enumerate(spec.get(key, ())):
            yield container, (*path, key, index)


def fields_fit_system(spec: Json, path: FieldPath, review: Review) -> None:
    if "os" not in spec or (system := spec["os"]["name"]) not in _FORBIDDEN_IN_SPEC:
        return
    places = [(*path, key) for key in _FORBIDDEN_IN_SPEC[system] if key in spec]
    for holder, place in ((spec, path), *each_container(spec, path)):
        context = holder.get("securityContext", {})
        places += [
            (*place, "securityContext", key) for key in _FORBIDDEN_IN_CONTEXTS[system] if key in context
        ]
    for place in places:
        review.refuse(place, f"cannot be set when os.name is {system}")


def namespaces_fit(spec: Json, path: FieldPath, review: Review) -> None:
    if spec.get("shareProcessNamespace") is True and spec.get("hostPID") is True:
        review.refuse((*path, "shareProcessNamespace"), "cannot be true together with hostPID")
    if spec.get("hostUsers") is False:
        places = [(*path, key) for key in ("hostNetwork", "hostPID", "hostIPC") if key in spec]
        if review.version >= (1, 34):
            places += [
                (*at, "volumeDevices") for one, at in each_container(spec, path) if "volumeDevices" in one
            ]
        for place in places:
            review.refuse(place, "cannot be set when hostUsers is false")
    if "sysctls" in spec["securityContext"] and review.version >= (1, 29):
        for index, sysctl in enumerate(spec["securityContext"]["sysctls"]):
            name = sysctl["name"].replace("/", ".")
            shared = next((key for key, starts in _HOST_SYSCTLS.items() if name.startswith(starts)), "")
            if spec.get(shared) is True:
                review.refuse(
                    (*path, "securityContext", "sysctls", index, "name"), f"cannot be set with {shared}"
                )


def contexts_fit_pod(spec: Json, path: FieldPath, review: Review) -> None:
    host_process = ("securityContext", "windowsOptions", "hostProcess")
    of_pod = dig(spec, *host_process) if spec["securityContext"] else None
    in_effect = []
    for container, place in each_container(spec, path):
        context = container.get("securityContext", {})
        if context.get("procMount") == "Unmasked" and spec.get("hostUsers", True) is True:
            review.refuse(
                (*place, "securityContext", "procMount"), "can be Unmasked only when hostUsers is false"
            )
        own = dig(container, *host_process) if "windowsOptions" in context else None
        if None not in (own, of_pod) and own != of_pod and not isinstance(of_pod, Unknown):
            review.refuse((*place, *host_process), "must be the same as the pod's")
        in_effect.append(of_pod if own is None else own)
    if True in in_effect:
        if None in in_effect or False in in_effect:
            review.refuse((*path, "containers"), "must all be host processes if one is")
        if "hostNetwork" not in spec:
            review.refuse((*path, "hostNetwork"), "must be true in a pod of host processes")
