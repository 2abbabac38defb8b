"""Runs a ValidatingAdmissionPolicy's expressions on one request, once for each parameter object."""

from collections.abc import Iterator
from typing import NamedTuple

from kube_rehearse.model.objects import SECRET, ObjectId, id_of, labels_of
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.state import Scope
from kube_rehearse.model.values import Json, Unknown, dig_map, dig_maps, dig_text, holds_unknown, with_value
from kube_rehearse.server.admission.plugin import CREATE, Attempt
from kube_rehearse.server.cel.admission_requests import Activation, variables_of
from kube_rehearse.server.cel.programs import Failure, Unsupported


class Decision(NamedTuple):
    """An objection of the policy, or a part of it that we cannot decide."""

    message: str
    doubt: str = ""
    ignores_actions: bool = False
    """It denies the request even under a binding that only warns or audits."""


def decide(policy: Json, binding: Json, attempt: Attempt) -> Iterator[Decision]:
    if holds_unknown([policy, binding]):
        yield Decision("", "the policy or its binding holds a value that is not known")
        return
    fails_closed = policy.get("failurePolicy") != "Ignore"
    parameters = _parameters(dig_map(policy, "paramKind"), binding.get("paramRef"), attempt)
    if isinstance(parameters, Decision):
        yield from [parameters] if parameters.doubt or fails_closed else []
        return
    for params in parameters:
        yield from _decide_with(params, policy, attempt, fails_closed=fails_closed)


def _parameters(kind: Json, reference: Json | None, attempt: Attempt) -> list[Json | None] | Decision:
    state = attempt.context.state
    if not kind:
        return [None]
    resource = attempt.apply.catalog.map(dig_text(kind, "apiVersion"), dig_text(kind, "kind")).resource
    if resource is None:
        return Decision(f"its paramKind {kind.get('kind')} is not served", ignores_actions=True)
    if reference is None:
        return [None]
    stated, name = dig_text(reference, "namespace"), dig_text(reference, "name")
    namespace = (stated or attempt.context.id.namespace) if resource.namespaced else None
    if bool(namespace) != resource.namespaced or (stated and not resource.namespaced):
        return Decision(
            "its paramRef's namespace does not fit the scope of the objects", ignores_actions=True
        )
    scope = Scope(*resource.group_kind, namespace, name or None)
    if name:
        found = list(filter(None, [state.get(ObjectId(*resource.group_kind, namespace, name))]))
    else:
        candidates = state.in_namespace(resource.group_kind, namespace).values()
        found = [body for body in candidates if selects(dig_map(reference, "selector"), labels_of(body))]
    if any(body.get("apiVersion") != resource.api_version for body in found):
        return Decision("", "the state holds its parameters in another API version")
    if not found and not state.covers(scope):
        return Decision("", "the state does not hold its parameters")
    if not found and reference.get("parameterNotFoundAction") == "Deny":
        wanted = ObjectId(*resource.group_kind, namespace, name or "with the labels that it selects")
        return Decision(f"its parameters, {wanted}, do not exist", ignores_actions=True)
    return list(found)


def _decide_with(
    params: Json | None, policy: Json, attempt: Attempt, *, fails_closed: bool
) -> Iterator[Decision]:
    context, new = attempt.context, attempt.new
    if new is not None and attempt.operation == CREATE and attempt.request is None:
        for key in ("name", "generateName", "ownerReferences"):  # the pod's controller chooses these
            new = with_value(new, ("metadata", key), Unknown(key))
    variables = variables_of(attempt.operation, new, attempt.old, context) | {"params": params}
    matching = Activation(variables | {"namespaceObject": None})
    conditions = [
        matching.evaluate(dig_text(one, "expression")) for one in dig_maps(policy, "matchConditions")
    ]
    if any(result is False for result in conditions):
        return
    doubt = next((_doubt(result) for result in conditions if isinstance(result, Unsupported)), "")
    if any(isinstance(result, Failure) for result in conditions):
        yield from [Decision("one of its matchConditions fails with an error", doubt)] if fails_closed else []
        return
    namespace = attempt.namespace or (Unknown("namespace") if context.id.namespace else None)
    activation = Activation(variables | {"namespaceObject": namespace}, dig_maps(policy, "variables"))
    # A computed message, or an error's, may quote a value.
    may_quote = SECRET not in (context.id.group_kind, id_of(params or {}).group_kind)
    for check in dig_maps(policy, "validations"):
        expression = dig_text(check, "expression")
        result = activation.evaluate(expression)
        if isinstance(result, Unsupported):
            yield Decision("", _doubt(result))
        elif isinstance(result, Failure):
            detail = f" ({result.message})" if may_quote else ""
            yield from [
                Decision(f"`{_one_line(expression)}` fails with an error{detail}", doubt)
            ] * fails_closed
        elif result is not True:
            computed = (
                may_quote
                and check.get("messageExpression")
                and activation.evaluate(check["messageExpression"])
            )
            yield Decision(_message(computed, check), doubt)
    for annotation in dig_maps(policy, "auditAnnotations") if fails_closed else ():
        if isinstance(activation.evaluate(dig_text(annotation, "valueExpression")), Failure):
            message = f"its audit annotation {annotation.get('key')} fails with an error"
            yield Decision(message, doubt, ignores_actions=True)


def _message(computed: object, check: Json) -> str:
    if isinstance(computed, str) and computed.strip() and "\n" not in computed.strip():
        return computed.strip()
    return dig_text(check, "message").strip() or f"`{_one_line(dig_text(check, 'expression'))}` is false"


def _doubt(result: Unsupported) -> str:
    return f"it has expressions that {result.why}"


def _one_line(expression: str) -> str:
    return " ".join(expression.split())
