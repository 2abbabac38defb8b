"""A webhook's `matchConditions`."""

import re

from kube_rehearse.model.values import Json, dig_map, dig_text, holds_unknown, without
from kube_rehearse.server.context import Context

_SET_BY_SERVER = ("uid", "creationTimestamp", "resourceVersion", "generation", "managedFields")


def conditions_hold(
    match_conditions: list[Json], *, new: Json | None, old: Json | None, operation: str, context: Context
) -> bool | None:
    """One false condition decides. None if we cannot know, as when one asks who the user is."""
    from kube_rehearse.server.cel.cost import size_of
    from kube_rehearse.server.cel.programs import evaluate

    hidden = {*_hidden_fields(new), *_hidden_fields(old)}
    variables = {"object": _visible(new, hidden), "oldObject": _visible(old, hidden)}
    variables["request"] = _request(operation, context)
    size = size_of(variables)
    known = True
    for condition in match_conditions:
        expression = dig_text(condition, "expression")
        if not hidden.union(_SET_BY_SERVER).isdisjoint(re.findall(r"\w+", expression)):
            known = False
            continue
        result = evaluate(expression, variables, size)
        if result is False:
            return False
        known = known and result is True
    return True if known else None


def _hidden_fields(body: Json | None) -> list[str]:
    """The fields of an object, or of its metadata, that hold an unknown value."""
    fields = {**without(body or {}, "metadata"), **dig_map(body, "metadata")}
    return [name for name, value in fields.items() if holds_unknown(value)]


def _visible(body: Json | None, hidden: set[str]) -> Json | None:
    if body is None or not hidden:
        return body
    return {**without(body, *hidden), "metadata": without(dig_map(body, "metadata"), *hidden)}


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
