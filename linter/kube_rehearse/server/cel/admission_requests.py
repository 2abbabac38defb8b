"""Evaluates the expressions of policies and of webhooks' `matchConditions` on an admission request.

We know neither who the user is, nor what the server has yet to assign, nor unknown values.
An expression that may read any of that gives Unsupported.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.values import Json, Unknown, dig_map, dig_text, with_value, without
from kube_rehearse.server.cel.cost import PRESENCE_TEST, code_of, size_of
from kube_rehearse.server.cel.programs import Failure, Unsupported, evaluate
from kube_rehearse.server.context import Context

_READS_UNKNOWN = Unsupported("read a value which is not known before the apply")
_ASKS_WHO = Unsupported("ask who the user is")
_SET_BY_SERVER = ("uid", "creationTimestamp", "resourceVersion", "generation", "managedFields")
_ASSIGNED = Unknown("assigned by the server")
_VARIABLE = re.compile(r"\bvariables ?\.\?? ?(\w+)")
# What follows a name when the expression goes on into one of its fields, or only asks whether it is null.
_NOT_AS_A_WHOLE = r"(?! ?\.(?! ?(?:orValue|value|optMap|optFlatMap|or)\b)| ?[!=]= ?null)"


def variables_of(operation: str, new: Json | None, old: Json | None, context: Context) -> Json:
    """`request` has no `userInfo`."""
    resource = context.resource
    kind = {"group": resource.group, "version": resource.version, "kind": resource.kind}
    plural = {"group": resource.group, "version": resource.version, "resource": resource.plural}
    new = new and _with_assigned_fields(new, old)
    name = dig_text(new, "metadata", "name") or context.id.name
    request = {
        "kind": kind,
        "requestKind": kind,
        "resource": plural,
        "requestResource": plural,
        "operation": operation,
        "dryRun": False,
        "name": name,
    }
    # A request for a Namespace counts as one within it.
    if namespace := context.id.name if resource.kind == "Namespace" else context.id.namespace:
        request["namespace"] = namespace
    return {
        "object": _without_managed_fields(new),
        "oldObject": _without_managed_fields(old),
        "request": request,
    }


def _without_managed_fields(body: Json | None) -> Json | None:
    """They count as unknown anyway, and their size would make an expression seem costly."""
    return body and {**body, "metadata": without(dig_map(body, "metadata"), "managedFields")}


def _with_assigned_fields(new: Json, old: Json | None) -> Json:
    if not dig_text(new, "metadata", "name"):
        new = with_value(new, ("metadata", "name"), _ASSIGNED)
    return {**new, "status": _ASSIGNED} if old is None and "status" in new else new


def conditions_hold(
    match_conditions: list[Json], *, new: Json | None, old: Json | None, operation: str, context: Context
) -> bool | None:
    """One false condition decides. None if we cannot know."""
    activation = Activation(variables_of(operation, new, old, context))
    results = [activation.evaluate(dig_text(condition, "expression")) for condition in match_conditions]
    if any(result is False for result in results):
        return False
    return all(result is True for result in results) or None


class Activation:
    """The values that expressions see. `definitions` are a policy's `variables`, computed on first use."""

    def __init__(self, values: Json, definitions: Sequence[Json] = ()) -> None:
        hidden = list(_unknown_paths(values, ()))
        self._values = _plain(values) if hidden else values
        self._hidden = hidden + [
            (name, "metadata", key)
            for name in ("object", "oldObject", "params", "namespaceObject")
            for key in (_SET_BY_SERVER if values.get(name) else ())
        ]
        self._definitions = {dig_text(one, "name"): dig_text(one, "expression") for one in definitions}
        self._computed: dict[str, Any] = {}

    def evaluate(self, expression: str) -> Any:
        """A plain value, a Failure or Unsupported."""
        code = code_of(expression)
        if _may_read(code, self._hidden):
            return _READS_UNKNOWN
        used = {name: self._variable(name) for name in _VARIABLE.findall(code) if name in self._definitions}
        given = {name: value for name, value in used.items() if not isinstance(value, Failure | Unsupported)}
        # The evaluator's cost is estimated from all that it is given, so it gets no more than it reads.
        words = set(re.findall(r"\w+", code))
        values = {name: value for name, value in self._values.items() if name in words} | {"variables": given}
        result = evaluate(expression, values, size_of(values))
        # What is left out gives an error where it is read, unless `||`, `&&` or `?:` decides without it.
        lacking = next((value for value in used.values() if isinstance(value, Unsupported)), None)
        if "request" in words and not words.isdisjoint(("userInfo", "options")):
            lacking = _ASKS_WHO
        is_guarded = re.search(r"\bhas ?\( ?(request|variables)\b|\b(request|variables) ?\.\?", code)
        return lacking if lacking and (is_guarded or isinstance(result, Failure)) else result

    def _variable(self, name: str) -> Any:
        if name not in self._computed:
            self._computed[name] = Unsupported("use a variable before it is defined")
            self._computed[name] = self.evaluate(self._definitions[name])
        return self._computed[name]


def _unknown_paths(value: Any, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, Unknown):
        yield path
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, dict | list | Unknown):
                yield from _unknown_paths(item, (*path, key))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return str.__str__(value) if isinstance(value, Unknown) else value


def _may_read(code: str, hidden: list[FieldPath]) -> bool:
    """Whether the code names a hidden field, or takes something that holds one as a whole."""
    words, unguarded = set(re.findall(r"\w+", code)), PRESENCE_TEST.sub("true", code)
    for path in hidden:
        last = next(part for part in reversed(path) if isinstance(part, str))
        for part, pattern in _field_patterns(path):
            text, end = (code, "") if part == last else (unguarded, _NOT_AS_A_WHOLE)
            if part in words and re.search(pattern + end, text):
                return True
    return False


def _field_patterns(path: FieldPath) -> Iterator[tuple[str, str]]:
    """Each field on the path, and how code reads it: after its holder, unless that is a list's item."""
    for holder, part in pairwise((0, *path)):
        if isinstance(part, str):
            before = rf"{re.escape(holder)} ?\.\?? ?" if isinstance(holder, str) else ""
            yield part, rf"\b{before}{re.escape(part)}\b"
