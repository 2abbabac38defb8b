"""Disabled features that the server strips from a pod spec by more than dropping one field."""

from collections.abc import Callable
from typing import NamedTuple

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.values import (
    Json,
    Unknown,
    dig,
    dig_map,
    dig_maps,
    holds_unknown,
    with_value,
    without,
)
from kube_rehearse.model.workloads import containers_of
from kube_rehearse.server.builtin.pods.defaults import CONTAINER_LISTS
from kube_rehearse.server.builtin.registry import Prepare
from kube_rehearse.server.context import Context
from kube_rehearse_schemas.groups import NEVER


def _with_containers(
    spec: Json, change: Callable[[Json], Json], lists: tuple[str, ...] = CONTAINER_LISTS
) -> Json:
    changed = (key for key in lists if isinstance(spec.get(key), list))
    return spec | {
        key: [change(one) if isinstance(one, dict) else one for one in spec[key]] for key in changed
    }


def _with_list(holder: Json, key: str, items: list[Json]) -> Json:
    return {**holder, key: items} if items else without(holder, key)


def _strip_image_volumes(spec: Json) -> Json:
    gone = [volume["name"] for volume in spec["volumes"] if "image" in volume]
    if holds_unknown(gone):
        return spec

    def unmount(container: Json) -> Json:
        mounts = [mount for mount in container.get("volumeMounts", ()) if mount["name"] not in gone]
        return _with_list(container, "volumeMounts", mounts)

    kept = [volume for volume in spec["volumes"] if "image" not in volume]
    return _with_containers(_with_list(spec, "volumes", kept), unmount)


def _strip_stop_signal(container: Json) -> Json:
    if "stopSignal" not in container.get("lifecycle", ()):
        return container
    hooks = without(container["lifecycle"], "stopSignal")
    return {**container, "lifecycle": hooks} if hooks else without(container, "lifecycle")


def _reset_proc_mount(container: Json) -> Json:
    place = ("securityContext", "procMount")
    return container if dig(container, *place) is None else with_value(container, place, "Default")


def _strip_restart_policies(spec: Json) -> Json:
    """Only a sidecar keeps its own."""

    def unless_sidecar(container: Json) -> Json:
        policy = container.get("restartPolicy")
        return (
            container
            if policy == "Always" or isinstance(policy, Unknown)
            else without(container, "restartPolicy")
        )

    spec = _with_containers(spec, unless_sidecar, ("initContainers",))
    return _with_containers(spec, lambda container: without(container, "restartPolicy"), ("containers",))


class _Feature(NamedTuple):
    disabled_from: KubeVersion
    enabled_from: KubeVersion
    is_used: Callable[[Json, list[Json]], bool]
    """Takes the spec and all its containers."""
    strip: Callable[[Json], Json]


_FEATURES = (
    _Feature(
        (1, 31),
        (1, 35),
        lambda spec, _: any("image" in volume for volume in spec.get("volumes", ())),
        _strip_image_volumes,
    ),
    _Feature(
        (1, 33),
        NEVER,
        lambda _, containers: any("stopSignal" in one.get("lifecycle", ()) for one in containers),
        lambda spec: _with_containers(spec, _strip_stop_signal),
    ),
    _Feature(
        (1, 0),
        (1, 33),
        lambda _, containers: any(
            one.get("securityContext", {}).get("procMount", "Default") != "Default" for one in containers
        ),
        lambda spec: _with_containers(spec, _reset_proc_mount),
    ),
    _Feature(
        (1, 34),
        (1, 35),
        lambda spec, containers: (
            any(one.get("restartPolicy", "Always") != "Always" for one in containers)
            or any("restartPolicy" in one for one in dig_maps(spec, "containers"))
        ),
        _strip_restart_policies,
    ),
)


def strip_disabled(*path: str) -> Prepare:
    """For the pod spec at a path. If the stored one uses a feature, the cluster has it on."""

    def prepare(new: Json, old: Json | None, context: Context) -> Json:
        spec = dig_map(new, *path)
        containers = containers_of(spec)
        for disabled_from, enabled_from, is_used, strip in _FEATURES:
            if disabled_from <= context.version < enabled_from and is_used(spec, containers):
                stored = dig_map(old, *path)
                if not is_used(stored, containers_of(stored)):
                    spec = strip(spec)
                    new = with_value(new, path, spec)
        return new

    return prepare
