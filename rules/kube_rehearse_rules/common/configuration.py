"""Which ConfigMaps and Secrets a workload's pods read, and which keys of them an apply changes."""

from collections.abc import Iterator
from typing import NamedTuple

from kube_rehearse.model.objects import CONFIG_MAP, SECRET, GroupKind, ObjectId
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text
from kube_rehearse.model.workloads import containers_of, template_of

_REFERENCE_NAMES = {CONFIG_MAP: "configMap", SECRET: "secret"}


class Read(NamedTuple):
    source: ObjectId
    key: str | None
    """None for all of them."""
    only_at_start: bool


def reads_of(workload_id: ObjectId, workload: Json | None) -> Iterator[Read]:
    pod = dig_map(template_of(workload), "spec")
    for kind in _REFERENCE_NAMES:
        for name, key, only_at_start in _references(pod, kind):
            if name:
                yield Read(ObjectId(*kind, workload_id.namespace, name), key, only_at_start)


def _references(pod: Json, kind: GroupKind) -> Iterator[tuple[str, str | None, bool]]:
    word, containers = _REFERENCE_NAMES[kind], containers_of(pod)
    for container in containers:
        for source in dig_maps(container, "envFrom"):
            yield dig_text(source, f"{word}Ref", "name"), None, True
        for variable in dig_maps(container, "env"):
            reference = dig_map(variable, "valueFrom", f"{word}KeyRef")
            yield dig_text(reference, "name"), dig_text(reference, "key"), True
    sub_paths: dict[str, list[str]] = {}
    for mount in (mount for container in containers for mount in dig_maps(container, "volumeMounts")):
        sub_paths.setdefault(dig_text(mount, "name"), []).append(dig_text(mount, "subPath"))
    init_only = sub_paths.keys() - _mounted_while_running(pod)
    for volume in dig_maps(pod, "volumes"):
        # The kubelet updates a mounted volume, but never a file mounted by subPath.
        files = sub_paths.get(dig_text(volume, "name"), [])
        for holder in (volume, *dig_maps(volume, "projected", "sources")):
            source = dig_map(holder, word)
            name = dig_text(source, "name") or dig_text(source, "secretName")
            keys = {dig_text(item, "path"): dig_text(item, "key") for item in dig_maps(source, "items")}
            at_start = dig_text(volume, "name") in init_only
            yield from ((name, key, at_start) for key in keys.values())
            if not keys:
                yield name, None, at_start
            yield from ((name, keys.get(file, file), True) for file in files if file)


def _mounted_while_running(pod: Json) -> set[str]:
    sidecars = [each for each in dig_maps(pod, "initContainers") if each.get("restartPolicy") == "Always"]
    running = (*dig_maps(pod, "containers"), *sidecars)
    return {dig_text(mount, "name") for each in running for mount in dig_maps(each, "volumeMounts")}


def changed_keys(step: Step) -> dict[str, str]:
    """The keys whose values differ or may differ, each with the field that holds it."""
    changed = {}
    for field in ("data", "binaryData"):
        old, new = dig_map(step.before, field), dig_map(step.after, field)
        changed.update({key: field for key in {**old, **new} if old.get(key) != new.get(key)})
    return changed
