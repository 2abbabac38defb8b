"""What an apply changes in the ConfigMaps and Secrets that pods read."""

from collections import defaultdict
from functools import cached_property

from kube_rehearse.model.objects import CONFIG_MAP, SECRET, ObjectId, annotations_of, labels_of
from kube_rehearse.model.references import references_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import dig_map, without
from kube_rehearse.model.workloads import ROLLING_KINDS
from kube_rehearse.server.catalog import BUILTIN_GROUPS
from kube_rehearse_rules.common.stamps import what_stamp


def changed_keys(step: Step) -> dict[str, str]:
    """The keys whose values differ or may differ, each with the field that holds it."""
    changed = {}
    for field in ("data", "binaryData"):
        old, new = dig_map(step.before, field), dig_map(step.after, field)
        changed.update({key: field for key in {**old, **new} if old.get(key) != new.get(key)})
    return changed


class ChecksumSources:
    """What a checksum in a pod template may cover. A chart hashes a whole rendered file, labels and all."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self._rehearsal = rehearsal

    def stamp_behind(self, workload: Step, checksums: int) -> str:
        """The stamp that explains why so many checksums moved. Empty if a real change may."""
        restamped, changed = self._sources[workload.id.namespace]
        own = [key for key in _read_by(workload) if key in restamped]
        if len(own) >= checksums:
            changed = changed - self._read_by_workloads
        key = next(iter(own or restamped), None)
        return f"{restamped[key]} of {key}" if key and not changed else ""

    @cached_property
    def _sources(self) -> dict[str | None, tuple[dict[ObjectId, str], set[ObjectId]]]:
        """By namespace: those in which only a stamp changes, with that stamp, and those that change more."""
        found: dict[str | None, tuple[dict[ObjectId, str], set[ObjectId]]] = defaultdict(lambda: ({}, set()))
        for step in self._rehearsal.steps:
            is_config = step.id.group_kind in (CONFIG_MAP, SECRET) or step.id.group not in BUILTIN_GROUPS
            if not is_config or step.action in (Action.UNCHANGED, Action.SKIP) or step.hook:
                continue
            restamped, changed = found[step.id.namespace]
            if without(step.before or {}, "metadata", "status") != without(
                step.after or {}, "metadata", "status"
            ):
                changed.add(step.id)
            elif stamp := _changed_stamp(step):
                restamped[step.id] = stamp
        return found

    @cached_property
    def _read_by_workloads(self) -> set[ObjectId]:
        return {key for step in self._rehearsal.steps_of(*ROLLING_KINDS) for key in _read_by(step)}


def _read_by(workload: Step) -> dict[ObjectId, None]:
    return dict.fromkeys(reference.target for reference in references_of(workload.id, workload.after))


def _changed_stamp(step: Step) -> str:
    for place, read in (("label", labels_of), ("annotation", annotations_of)):
        for name, value in read(step.after).items():
            if read(step.before).get(name) != value and what_stamp(place, name, value):
                return f"{place} {name}"
    return ""
