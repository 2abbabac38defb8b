"""A webhook's `matchConditions`."""

from kube_rehearse.model.values import Json, dig_text
from kube_rehearse.server.cel.cost import size_of
from kube_rehearse.server.cel.programs import evaluate
from kube_rehearse.server.context import Context

_SET_BY_SERVER = ("uid", "creationTimestamp", "resourceVersion", "generation", "managedFields")


def conditions_hold(
    match_conditions: list[Json], *, new: Json | None, old: Json | None, operation: str, context: Context
) -> bool | None:
    """One false condition decides. None if we cannot know, as when one asks who the user is."""
    variables = {"object": new, "oldObject": old, "request": _request(operation, context)}
    # The evaluator takes no subclass of str, so a condition that reads an Unknown gives no answer.
    size = size_of(variables)
    known = True
    for condition in match_conditions:
        expression = dig_text(condition, "expression")
        if any(field in expression for field in _SET_BY_SERVER):
            known = False
            continue
        result = evaluate(expression, variables, size)
        if result is False:
            return False
        known = known and result is True
    return True if known else None


def _request(operation: str, context: Context) -> Json:
    """The admission request. It has no `userInfo`, so that reading that is an error."""
    resource = context.resource
    kind = {"group": resource.group, "version": resource.version, "kind": resource.kind}
    plural = {"group": resource.group, "version": resource.version, "resource": resource.plural}
    named = {"name": str(context.id.name), "namespace": str(context.id.namespace or "")}
    return {
        "kind": kind,
        "requestKind": kind,
        "resource": plural,
        "requestResource": plural,
        "operation": str(operation),
        "dryRun": False,
        **{key: value for key, value in named.items() if value},
    }
