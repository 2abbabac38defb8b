"""Which admission policies and bindings a request meets, and what their decisions come to."""

from collections.abc import Collection, Iterator, Sequence

from kube_rehearse.model.objects import NAMESPACE, ObjectId, group_of, labels_of
from kube_rehearse.model.refusals import Cause, Force, Reason, Refusal
from kube_rehearse.model.selectors import keys_of, selects
from kube_rehearse.model.state import ClusterState, Scope
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text, holds_unknown
from kube_rehearse.server.admission.plugin import CREATE, DELETE, UPDATE, Apply, Attempt, Plugin
from kube_rehearse.server.admission.webhooks import (
    ADMISSION_GROUP,
    ANY,
    NAME_LABEL,
    named_in,
    namespace_labels,
    rules_match,
)
from kube_rehearse.server.context import Context

VALIDATING_POLICY = (ADMISSION_GROUP, "ValidatingAdmissionPolicy")
MUTATING_POLICY = (ADMISSION_GROUP, "MutatingAdmissionPolicy")
_BINDINGS = {kind: (ADMISSION_GROUP, f"{kind[1]}Binding") for kind in (VALIDATING_POLICY, MUTATING_POLICY)}
_EXEMPT = (*_BINDINGS, *_BINDINGS.values())
_NOT_YET = (
    "the policy comes in this same apply and takes a second to have effect, so the write may slip through"
)


def policies_for(operation: str, context: Context, apply: Apply) -> list[ObjectId]:
    """Those whose rules match the kind, whatever their selectors and bindings say."""
    resource, state = context.resource, context.state
    route = (resource.api_version, resource.kind, operation)
    if route not in apply.policies:
        candidates = {
            key: dig_map(policy, "spec", "matchConstraints")
            for kind in _BINDINGS
            for plural in (ANY, resource.plural)
            for key, policy in state.table.find(kind, _resources_of, plural)
        }
        apply.policies[route] = [
            key
            for key, match in sorted(candidates.items())
            if resource.group_kind not in _EXEMPT
            and _rules_match(dig_maps(match, "resourceRules"), match.get("matchPolicy"), operation, context)
        ]
    return apply.policies[route]


def _resources_of(policy: Json) -> set[str]:
    return named_in(dig_maps(policy, "spec", "matchConstraints", "resourceRules"), "resources")


def _policy_bound_by(binding: Json) -> list[str]:
    return [dig_text(binding, "spec", "policyName")]


def _rules_match(rules: list[Json], match_policy: object, operation: str, context: Context) -> bool:
    return rules_match(rules, match_policy, context.resource, operation, context.version)


def _bound(attempt: Attempt, kind: tuple[str, str]) -> Iterator[tuple[ObjectId, Json, ObjectId, Json, str]]:
    """Each policy that may apply, with its binding, and what is not known of whether it does."""
    state = attempt.context.state
    for policy_id in policies_for(attempt.operation, attempt.context, attempt.apply):
        policy = dig_map(state.get(policy_id), "spec")
        constraints = dig_map(policy, "matchConstraints")
        if policy_id.group_kind != kind or (in_policy := _matches(constraints, attempt)) is False:
            continue
        for binding_id, binding in state.table.find(_BINDINGS[kind], _policy_bound_by, policy_id.name):
            if (in_binding := _matches(dig_map(binding, "spec", "matchResources"), attempt)) is not False:
                doubt = "" if in_policy and in_binding else "the labels that select it are not known"
                yield policy_id, policy, binding_id, dig_map(binding, "spec"), doubt


def _matches(match: Json, attempt: Attempt) -> bool | None:
    """Whether a policy's `matchConstraints`, or a binding's `matchResources`, take the request in."""
    context = attempt.context

    def lists_it(key: str) -> bool:
        rules = dig_maps(match, key)
        named = [
            rule
            for rule in rules
            if context.id.name in (dig_list(rule, "resourceNames") or [context.id.name])
        ]
        return _rules_match(named, match.get("matchPolicy"), attempt.operation, context)

    if lists_it("excludeResourceRules") or (match.get("resourceRules") and not lists_it("resourceRules")):
        return False
    sides = [body for body in (attempt.new, attempt.old) if body is not None]
    by_object = [_selects(dig_map(match, "objectSelector"), labels_of(body)) for body in sides]
    answers = (
        True if any(by_object) else None if None in by_object else False,
        _selects_namespace(match, attempt),
    )
    return False if False in answers else None if None in answers else True


def _selects_namespace(match: Json, attempt: Attempt) -> bool | None:
    selector, object_id = dig_map(match, "namespaceSelector"), attempt.context.id
    if object_id.namespace is None:
        return object_id.group_kind != NAMESPACE or _selects(selector, labels_of(attempt.body))
    if attempt.namespace is None and keys_of(selector) - {NAME_LABEL}:
        return None
    return _selects(selector, namespace_labels(object_id.namespace, attempt.context.state))


def _selects(selector: Json, labels: Json) -> bool | None:
    is_hidden = holds_unknown([selector, *map(labels.get, keys_of(selector))])
    return None if is_hidden else selects(selector, labels)


def _note_mutators(attempt: Attempt) -> None:
    for policy_id, *_ in _bound(attempt, MUTATING_POLICY):
        attempt.mutator = str(policy_id)
        attempt.context.unchecked("what a MutatingAdmissionPolicy will change", attempt.context.id)


def _validate(attempt: Attempt) -> None:
    context = attempt.context
    if not policies_for(attempt.operation, context, attempt.apply):
        return
    from kube_rehearse.server.admission.policy_decisions import decide

    for policy_id, policy, binding_id, binding, doubt in _bound(attempt, VALIDATING_POLICY):
        actions = dig_list(binding, "validationActions")
        rules = dig_maps(policy, "matchConstraints", "resourceRules")
        if not _rules_match(rules, "Exact", attempt.operation, context):
            context.unchecked(
                f"what {policy_id} says of them once converted to another API version", context.id
            )
            continue
        for decision in decide(policy, binding, attempt):
            denies = "Deny" in actions or decision.ignores_actions
            if not denies and "Warn" not in actions:
                continue
            if doubt or decision.doubt:
                context.unchecked(f"what {policy_id} will say, as {doubt or decision.doubt}", context.id)
                continue
            refusal = Refusal(
                Reason.ADMISSION_DENIED,
                (),
                decision.message,
                culprit=policy_id,
                party=binding_id.name,
                cause=Cause.POLICY,
            )
            if not denies:
                attempt.refusals.append(refusal._replace(force=Force.TOLERATED))
            elif not all(_is_in_effect(key, attempt.apply) for key in (policy_id, binding_id)):
                attempt.refusals.append(refusal._replace(force=Force.TOLERATED, caveat=_NOT_YET))
            else:
                attempt.deny(refusal)


def _is_in_effect(object_id: ObjectId, apply: Apply) -> bool:
    return bool(dig(apply.in_effect.get(object_id), "spec") == dig(apply.state.get(object_id), "spec"))


def _parameters(state: ClusterState, bodies: Sequence[Json], namespaces: Collection[str]) -> Iterator[Scope]:
    def installed_or_coming(kind: tuple[str, str]) -> list[Json]:
        return [*state.of_kind(kind).values(), *(body for body in bodies if body.get("kind") == kind[1])]

    policies = installed_or_coming(VALIDATING_POLICY)
    kinds = {dig_text(one, "metadata", "name"): dig_map(one, "spec", "paramKind") for one in policies}
    for binding in installed_or_coming(_BINDINGS[VALIDATING_POLICY]):
        kind, reference = (
            kinds.get(dig_text(binding, "spec", "policyName")),
            dig_map(binding, "spec", "paramRef"),
        )
        if kind and reference:
            group, name = group_of(dig_text(kind, "apiVersion")), dig_text(reference, "name") or None
            for namespace in [own] if (own := dig_text(reference, "namespace")) else namespaces:
                yield Scope(group, dig_text(kind, "kind"), namespace, name)


MUTATING_POLICIES = Plugin(
    MUTATING_POLICY[1],
    _note_mutators,
    reads=(MUTATING_POLICY, _BINDINGS[MUTATING_POLICY]),
    is_configured=True,
)
VALIDATING_POLICIES = Plugin(
    VALIDATING_POLICY[1],
    _validate,
    operations=(CREATE, UPDATE, DELETE),
    reads=(VALIDATING_POLICY, _BINDINGS[VALIDATING_POLICY]),
    also_reads=_parameters,
    is_configured=True,
)
