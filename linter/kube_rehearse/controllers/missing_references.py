"""References that lead nowhere once the apply is over, or while it waits for a hook."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kube_rehearse.controllers.nodes import NODE
from kube_rehearse.controllers.run_time import MAY_HAVE_MOVED, RunTime, is_stock
from kube_rehearse.controllers.volumes import shared_claims
from kube_rehearse.model.objects import CLAIM, CONFIG_MAP, SECRET, SERVICE, ObjectId, annotations_of
from kube_rehearse.model.references import (
    REFERRING_KINDS,
    Need,
    Reference,
    deleted_with,
    made_by,
    references_of,
)
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import ACCEPTED, Action, Step
from kube_rehearse.model.values import Json, Unknown, dig, dig_map, dig_maps, holds_unknown
from kube_rehearse.model.workloads import JOB, POD, REPLICA_SET, workloads_in
from kube_rehearse_schemas.operators import FILLED_IN_ON_REQUEST

# The others have run already, or belong to a workload that is judged itself.
_LASTING_REFERRERS = tuple(kind for kind in REFERRING_KINDS if kind not in (POD, JOB, REPLICA_SET))
_SEEN = (Basis.LIVE, Basis.SNAPSHOT)


class Missing(NamedTuple):
    referrer: ObjectId
    reference: Reference
    parts: list[str | int] | None
    """The keys or ports that the target does have. None if the whole target is missing."""
    removed_by: Step | None = None
    comes_in: Step | None = None
    """The write that brings it, after the hook that needs it."""
    doubt: str = ""
    was_missing: bool = False
    """It was so before, and the apply starts no pod that would notice."""


class ReferenceChecker:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self._rehearsal = rehearsal
        self.run_time = RunTime.after(rehearsal)
        self._withdrawn = dict(_withdrawn(rehearsal))
        self._earlier_references = cache(_earlier_references)
        self._apply_fails = rehearsal.fails
        self.unknown: dict[ObjectId, None] = {}
        """The referrers of objects that were not read from the cluster."""

    def missing(self) -> Iterator[Missing]:
        rehearsal, final = self._rehearsal, self._rehearsal.final
        written = {step.id: step for step in rehearsal.steps_of(*REFERRING_KINDS) if step.action in ACCEPTED}
        for key, step in written.items():
            is_hook = bool(step.hook) and key.group_kind in (JOB, POD)
            if not is_hook and final.basis is Basis.OFFLINE:
                continue  # nothing is known to be absent
            body = step.after if is_hook else final.get(key)
            for reference in _checked_references(key, body):
                found = self._at_hook(step, reference) if is_hook else self._in_the_end(key, reference, step)
                yield from [self._weighed(found, body)] if found else ()
        for namespace in dict.fromkeys(key.namespace for key in self._withdrawn if key.namespace):
            for key, body in workloads_in(final, namespace, _LASTING_REFERRERS).items():
                for reference in _checked_references(key, body) if key not in written else ():
                    found = (
                        self._in_the_end(key, reference, None)
                        if reference.target in self._withdrawn
                        else None
                    )
                    yield from [self._weighed(found, body)] if found and found.removed_by else ()

    def _in_the_end(self, key: ObjectId, reference: Reference, step: Step | None) -> Missing | None:
        rehearsal, target = self._rehearsal, reference.target
        remover = self._withdrawn.get(target)
        body = None if remover and remover.id != target else rehearsal.final.get(target)
        if _provides(body, reference) or self.run_time.maker_of(target):
            return None
        missing = Missing(key, reference, _parts_of(target, body))
        if remover and (remover.id != target or _provides(rehearsal.before.get(target), reference)):
            # `destructive-prune` names the users of a deleted claim.
            return None if target.group_kind == CLAIM else missing._replace(removed_by=remover)
        if step is None or reference.need is not Need.REQUIRED or self._is_reported_otherwise(target):
            return None
        is_old = (target, reference.part) in self._earlier_references(step)
        return self._if_known(missing._replace(was_missing=is_old and not step.restarts))

    def _at_hook(self, hook: Step, reference: Reference) -> Missing | None:
        """A hook must finish before the apply goes on, so what comes later does not help it."""
        rehearsal, target = self._rehearsal, reference.target
        if any(stall.fails_wait and stall.culprit == target for stall in hook.stalls or ()):
            return None
        position = rehearsal.steps.index(hook)
        body, later = rehearsal.before.get(target), []
        for index, step in enumerate(rehearsal.steps):
            if step.id != target and target not in made_by(step.id, step.after):
                continue
            if index > position and not (step.stage and step.stage == hook.stage):
                later.append(step)
            elif step.id != target:
                return None
            elif step.action in (*ACCEPTED, Action.DELETE):
                body = step.after
        if reference.need is not Need.REQUIRED or _provides(body, reference):
            return None
        missing = Missing(hook.id, reference, _parts_of(target, body))
        provider = next((one for one in later if one.id != target or _provides(one.after, reference)), None)
        if provider is None:
            elsewhere = _provides(rehearsal.final.get(target), reference) or self.run_time.maker_of(target)
            return None if elsewhere or self._is_reported_otherwise(target) else self._if_known(missing)
        is_an_upgrade_unseen = hook.hook.endswith("upgrade") and rehearsal.before.basis is Basis.OFFLINE
        is_made_already = provider.id != target and provider.before is not None
        # `wave-deadlock` reports a whole object that comes in a later wave.
        is_a_wave = rehearsal.options.profile.waits_between_stages and provider.id == target and body is None
        return (
            None
            if is_an_upgrade_unseen or is_made_already or is_a_wave
            else missing._replace(comes_in=provider)
        )

    def _if_known(self, missing: Missing) -> Missing | None:
        before, target = self._rehearsal.before, missing.reference.target
        if missing.parts is None and not self._rehearsal.final.lacks(target):
            if before.basis in _SEEN:
                self.unknown[missing.referrer] = None
            return None
        if missing.parts is None or (before.basis in _SEEN and (before.get(target) or before.lacks(target))):
            return missing
        return missing._replace(doubt="the object in the cluster may have more than its manifest")

    def _is_reported_otherwise(self, target: ObjectId) -> bool:
        """As a refused write, or as a rollout that stalls for want of a claim."""
        rehearsal = self._rehearsal
        actions = {step.action for step in rehearsal.steps_by_object.get(target, ())}
        if Action.REJECT in actions or (Action.SKIP in actions and self._apply_fails):
            return True
        return target.group_kind == CLAIM and bool(rehearsal.final.in_namespace(NODE, None))

    def _weighed(self, missing: Missing, referrer: Json | None) -> Missing:
        return missing._replace(doubt=missing.doubt or self._doubt(missing, referrer))

    def _doubt(self, missing: Missing, referrer: Json | None) -> str:
        key, target, exists = missing.referrer, missing.reference.target, missing.parts is not None
        if dig(referrer, "spec", "replicas") == 0 or dig(referrer, "spec", "suspend"):
            return "it runs no pod for now"
        if missing.comes_in or (exists and target.group_kind == SERVICE):
            return ""
        if not exists and self._rehearsal.has_unrendered_neighbours:
            return MAY_HAVE_MOVED
        return self.run_time.may_make(target, key, exists=exists)


def _earlier_references(step: Step) -> set[tuple[ObjectId, str | int | None]]:
    return {(one.target, one.part) for one in references_of(step.id, step.before)}


def _checked_references(key: ObjectId, body: Json | None) -> list[Reference]:
    """A missing PriorityClass or RuntimeClass, which have no namespace, is a matter of admission."""
    references = references_of(key, body)
    shared = shared_claims(key, body) if any(one.target.group_kind == CLAIM for one in references) else {}
    return [
        one
        for one in references
        if one.need is not Need.OPTIONAL
        and one.target.namespace
        and not isinstance(one.target.name, Unknown)
        and not isinstance(one.target.namespace, Unknown)
        and not isinstance(one.part, Unknown)
        and not is_stock(one.target)
        and (one.target.group_kind != CLAIM or one.target in shared)
    ]


def _withdrawn(rehearsal: Rehearsal) -> Iterator[tuple[ObjectId, Step]]:
    """What the apply deletes, takes a key or a port from, or no longer has an operator make."""
    for step in rehearsal.altering_steps:
        if step.before is None:
            continue
        now = rehearsal.final.get(step.id)
        if now is None or {*(_parts_of(step.id, step.before) or ())} - {*(_parts_of(step.id, now) or ())}:
            yield step.id, step
        for made in deleted_with(step.id, step.before):
            if made not in made_by(step.id, now) and not _is_written(made, rehearsal):
                yield made, step


def _is_written(key: ObjectId, rehearsal: Rehearsal) -> bool:
    """By this apply, or by another application of its cluster."""
    return rehearsal.final.get(key) != rehearsal.before.get(key) or key in rehearsal.steps_by_object


def _parts_of(key: ObjectId, body: Json | None) -> list[str | int] | None:
    if body is None:
        return None
    if key.group_kind == SERVICE:
        ports = dig_maps(body, "spec", "ports")
        return [
            port[field]
            for port in ports
            for field in ("name", "port")
            if isinstance(port.get(field), str | int)
        ]
    fields = ("data", "binaryData") if key.group_kind in (CONFIG_MAP, SECRET) else ()
    return [name for field in fields for name in dig_map(body, field)]


def _provides(body: Json | None, reference: Reference) -> bool:
    parts = _parts_of(reference.target, body)
    if body is None or parts is None:
        return False
    if reference.part is None or reference.part in parts:
        return True
    if reference.target.group_kind == SERVICE:
        return dig(body, "spec", "type") == "ExternalName" or holds_unknown(dig(body, "spec", "ports"))
    is_hidden = any(isinstance(body.get(field), Unknown) for field in ("data", "stringData"))
    is_filled_in = any(name.startswith(FILLED_IN_ON_REQUEST) for name in annotations_of(body))
    return is_hidden or is_filled_in or any("${" in str(part) for part in parts)
