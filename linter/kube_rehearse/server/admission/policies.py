"""Whether an admission policy has a say in a write. What it says is not modelled."""

from kube_rehearse.model.values import Json, dig_map, dig_maps, dig_text
from kube_rehearse.server.admission.webhooks import ADMISSION_GROUP, ANY, named_in, rules_match
from kube_rehearse.server.context import Context

_KINDS = ("ValidatingAdmissionPolicy", "MutatingAdmissionPolicy")


def any_policy_matches(operation: str, context: Context) -> bool:
    state = context.state
    return any(
        _matches(state.get(policy), operation, context)
        and any(state.holders((ADMISSION_GROUP, f"{kind}Binding"), _policy_bound_by, policy.name))
        for kind in _KINDS
        for plural in (ANY, context.resource.plural)
        for policy in state.holders((ADMISSION_GROUP, kind), _resources_of, plural)
    )


def _matches(policy: Json | None, operation: str, context: Context) -> bool:
    constraints = dig_map(policy, "spec", "matchConstraints")
    rules, match_policy = dig_maps(constraints, "resourceRules"), constraints.get("matchPolicy")
    return rules_match(rules, match_policy, context.resource, operation, context.version)


def _resources_of(policy: Json) -> set[str]:
    return named_in(dig_maps(policy, "spec", "matchConstraints", "resourceRules"), "resources")


def _policy_bound_by(binding: Json) -> list[str]:
    return [dig_text(binding, "spec", "policyName")]
