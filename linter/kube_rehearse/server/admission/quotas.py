"""ResourceQuotas. A write is charged only for what it adds, and the charge shows in the quota's status."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from kube_rehearse.model.objects import CLAIM, CONFIG_MAP, GroupKind, ObjectId, id_of
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.state import Basis, ClusterState, Scope
from kube_rehearse.model.values import Json, dig_map, dig_text, with_value
from kube_rehearse.model.workloads import POD
from kube_rehearse.server.admission.plugin import CREATE, MAY_EXIST, Apply, Attempt, Plugin
from kube_rehearse.server.admission.pod_resources import written
from kube_rehearse.server.admission.quota_usage import sets_pod_level_resources, usage_in
from kube_rehearse.server.builtin.pods.defaults import CONTAINER_LISTS
from kube_rehearse.server.builtin.pods.resources import amount_of, amounts_in
from kube_rehearse.server.catalog import Catalog
from kube_rehearse.server.unknowns import known, known_map, known_maps, unless_unknown

QUOTA = ("", "ResourceQuota")
_PLURALS = {POD: "pods", CLAIM: "persistentvolumeclaims"}
_ROOT_CA = "kube-root-ca.crt"
# A quota on one of these makes every container state it.
_DEMANDED = {
    f"{prefix}{name}": (side, name)
    for name in ("cpu", "memory")
    for prefix, side in (("", "requests"), ("requests.", "requests"), ("limits.", "limits"))
}


class Charge(NamedTuple):
    quota: ObjectId
    name: str
    asked: Fraction
    used: Fraction | None
    """None if the quota's status does not say, as with a new quota or one from a base."""
    hard: Fraction


def quota_charges(state: ClusterState, body: Json) -> list[Charge]:
    """What a new Pod or claim, as admitted, would take of each quota."""
    object_id = id_of(body)
    return list(_charges(state, object_id, _PLURALS[object_id.group_kind], body, None))


def _charges(
    state: ClusterState, key: ObjectId, plural: str, new: Json, old: Json | None
) -> Iterator[Charge]:
    for quota_id, quota in state.in_namespace(QUOTA, key.namespace).items():
        hard, used = dig_map(quota, "spec", "hard"), amounts_in(quota, "status", "used")
        added = usage_in(quota, key.group_kind, plural, new) - usage_in(quota, key.group_kind, plural, old)
        for name in sorted(added.keys() & hard.keys()):
            yield Charge(quota_id, name, Fraction(added[name]), used.get(name), amount_of(hard[name]))


def _fits_quotas(attempt: Attempt) -> None:
    context = attempt.context
    charges = _charges(context.state, context.id, context.resource.plural, attempt.body, attempt.old)
    for quota_id, name, asked, stated, hard in charges:
        used = Fraction(_counted(attempt, quota_id)[name]) if stated is None else stated
        if used + asked > hard:
            amounts = (written(amount, name) for amount in (asked, used, hard))
            at_least = "at least " if stated is None else ""
            message = "asks for {} of {name}, with {at_least}{} used and {} allowed".format(
                *amounts, name=name, at_least=at_least
            )
            refusal = Refusal(
                Reason.ADMISSION_DENIED, (), message, culprit=quota_id, cause=Cause.QUOTA_EXCEEDED
            )
            _refuse_excess(attempt, refusal, counts_others=stated is None and asked <= hard)
        elif stated is None and (context.id.group_kind == POD or not _sees_all(context.state, context.id)):
            what = "how much of their ResourceQuota other objects use, as the state lacks its status"
            context.unchecked(what, context.id)


def _refuse_excess(attempt: Attempt, refusal: Refusal, *, counts_others: bool) -> None:
    """A mutating webhook may change what a pod asks for, but hardly how many objects there are."""
    if attempt.context.id.group_kind != POD:
        attempt.refusals.append(refusal.only_if(MAY_EXIST) if attempt.may_exist else refusal)
    elif counts_others and attempt.context.state.basis is Basis.BASE:
        attempt.deny(refusal.only_if("the Pods of the base may have finished"))
    else:
        attempt.deny(refusal)


def _sees_all(state: ClusterState, object_id: ObjectId) -> bool:
    return state.covers(Scope(*object_id.group_kind, object_id.namespace))


def _counted(attempt: Attempt, quota_id: ObjectId) -> Counter[str]:
    """What the objects in the state use, which is the least that the quota's controller will find."""
    context, counted = attempt.context, attempt.apply.counted
    state, kind = context.state, context.id.group_kind
    if (quota_id, kind) not in counted:
        objects = state.in_namespace(kind, quota_id.namespace)
        if kind == CONFIG_MAP:
            objects.setdefault(ObjectId(*kind, quota_id.namespace, _ROOT_CA), {})
        total: Counter[str] = Counter()
        for body in objects.values():
            total.update(
                unless_unknown(
                    context, usage_in, state.get(quota_id) or {}, kind, context.resource.plural, body
                )
            )
        counted[quota_id, kind] = total
    return counted[quota_id, kind]


def account_for(object_id: ObjectId, before: Json | None, after: Json | None, apply: Apply) -> None:
    """Bring each quota's usage up to date with a stored or deleted object."""
    state, kind = apply.state, object_id.group_kind
    if object_id.namespace is None:
        return
    if kind == QUOTA:
        apply.counted.clear()
    for quota_id, quota in state.in_namespace(QUOTA, object_id.namespace).items():
        change = unless_unknown(None, _change, apply.catalog, quota, kind, before, after) or Counter()
        if (quota_id, kind) in apply.counted:
            apply.counted[quota_id, kind].update(change)
        used = unless_unknown(None, amounts_in, quota, "status", "used") or {}
        if moved := {
            name: written(max(used[name] + by, Fraction()), name)
            for name, by in change.items()
            if by and name in used
        }:
            state.put(quota_id, with_value(quota, ("status", "used"), quota["status"]["used"] | moved))


def _change(
    catalog: Catalog, quota: Json, kind: GroupKind, before: Json | None, after: Json | None
) -> Counter[str]:
    resource = catalog.map(dig_text(after or before, "apiVersion"), kind[1]).resource
    change = usage_in(quota, kind, resource.plural, after) if resource else Counter()
    change.subtract(usage_in(quota, kind, resource.plural, before) if resource else {})
    return change


def _states_resources(attempt: Attempt) -> None:
    context, pod = attempt.context, attempt.body
    for quota_id, quota in context.state.in_namespace(QUOTA, context.id.namespace).items():
        demanded = dict.fromkeys(
            _DEMANDED[name] for name in dig_map(quota, "spec", "hard") if name in _DEMANDED
        )
        if (
            not demanded
            or sets_pod_level_resources(known(pod, "spec"))
            or not usage_in(quota, POD, "pods", pod)
        ):
            continue
        for key in CONTAINER_LISTS:
            for index, container in enumerate(known_maps(pod, "spec", key)):
                for side, name in demanded:
                    if name not in known_map(container, "resources", side):
                        refusal = Refusal(
                            Reason.ADMISSION_DENIED,
                            ("spec", key, index, "resources", side, name),
                            f"must be set, as {quota_id} counts it",
                            culprit=quota_id,
                            hint="set it in every container, or add a LimitRange with defaults",
                            cause=Cause.QUOTA_NEEDS_RESOURCES,
                        )
                        attempt.deny(refusal)


REQUIRED_RESOURCES = Plugin("ResourceQuota", _states_resources, [POD], [CREATE], [QUOTA], is_configured=True)
RESOURCE_QUOTA = Plugin("ResourceQuota", _fits_quotas, reads=[QUOTA], is_configured=True)
