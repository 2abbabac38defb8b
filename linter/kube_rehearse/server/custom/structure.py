"""What the server asks of a CRD's schema: that it is structural, with sound defaults and rules."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, dig, dig_map, holds_unknown, with_value, without
from kube_rehearse.server.cel import patterns, programs
from kube_rehearse.server.context import Context
from kube_rehearse.server.custom.cel_rules import uses_old_self
from kube_rehearse.server.custom.correlation import Place
from kube_rehearse.server.custom.keywords import PRESERVE
from kube_rehearse.server.custom.pruning import unknown_fields
from kube_rehearse.server.custom.resources import check_content
from kube_rehearse.server.custom.schemas import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_TYPE,
    MAP_KEYS,
    MAP_TYPE,
    META_FIELDS,
    RULES,
    TYPES,
    children,
    follow,
    item_schema,
)

Fault = tuple[FieldPath, str]
"""A path from the schema at hand, and what is wrong there."""

_UNSUPPORTED = frozenset(
    {"$ref", "$schema", "id", "definitions", "dependencies"}
    | {"additionalItems", "patternProperties", "uniqueItems"}
)
_LOGIC = frozenset({"allOf", "anyOf", "oneOf", "not"})
_NOT_IN_LOGIC = frozenset(
    {"type", "default", "title", "description", "nullable", "additionalProperties"}
    | {EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE, PRESERVE, RULES}
)
_INT_OR_STRING_BRANCHES = [{"type": "integer"}, {"type": "string"}]
_RULE_REASONS = ("FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate")
_PLAIN = frozenset({"type", "description", "format", "properties", "required", "minimum", "maximum", "enum"})


class _Node(NamedTuple):
    path: FieldPath
    schema: Json
    before: Any
    has_old_self: bool
    """False below a list whose items cannot be paired with the stored ones."""
    in_map: bool


def check_structure(schema: Json, before: Any, path: FieldPath, context: Context) -> list[Refusal]:
    """The schema must have been decoded. Parts that equal those of the stored schema are passed over."""
    if schema == before:
        return []
    faults = [((*path, *where), message) for where, message in _root_faults(schema)]
    with_defaults = []
    for node in _changed(_Node(path, schema, before, True, False)):
        if node.schema.get("type") in TYPES[1:] and _PLAIN.issuperset(node.schema):
            continue
        faults += (((*node.path, *where), message) for where, message in _faults(node))
        if "default" in node.schema and not node.in_map:
            with_defaults.append(node)
        if _has_new_rules(node):
            context.unchecked("the types and the estimated cost of a CRD's new CEL rules", context.id)
    refusals = [Refusal(Reason.INVALID, where, message) for where, message in faults]
    return refusals or [refusal for node in with_defaults for refusal in _check_default(node, context)]


def _changed(root: _Node) -> Iterator[_Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        for steps, child in children(node.schema):
            before = node.before and dig(node.before, *steps)
            if child != before:
                paired = node.has_old_self and (steps != ("items",) or node.schema.get(LIST_TYPE) == "map")
                in_map = node.in_map or steps == ("additionalProperties",)
                pending.append(_Node((*node.path, *steps), child, before, paired, in_map))


def _has_new_rules(node: _Node) -> bool:
    return RULES in node.schema and node.schema[RULES] != dig(node.before, RULES)


def _root_faults(schema: Json) -> Iterator[Fault]:
    if schema.get("type", "object") != "object":
        yield ("type",), "must be object at the root"
    for keyword in ("nullable", "additionalProperties"):
        if keyword in schema:
            yield (keyword,), "cannot be set at the root"
    yield from _resource_faults(schema)
    yield from _undeclared(schema, schema, ())
    metadata = dig_map(schema, "properties", "metadata")
    if metadata.keys() - {"type", "properties"} or dig_map(metadata, "properties").keys() - {
        "name",
        "generateName",
    }:
        yield ("properties", "metadata"), "can restrict only name and generateName"
    for field in (("apiVersion",), ("kind",), ("metadata", "properties", "name")):
        if "default" in dig_map(schema, "properties", *field):
            yield ("properties", *field, "default"), "cannot be set here"


def _resource_faults(schema: Json) -> Iterator[Fault]:
    for name, wanted in zip(META_FIELDS, ("string", "string", "object"), strict=True):
        if name in schema.get("properties", ()) and schema["properties"][name].get("type") != wanted:
            yield ("properties", name, "type"), f"must be {wanted}"


def _faults(node: _Node) -> Iterator[Fault]:
    schema = node.schema
    yield from _keyword_faults(schema)
    yield from _type_faults(schema)
    if LIST_TYPE in schema or MAP_KEYS in schema:
        yield from _list_faults(schema)
    if EMBEDDED in schema:
        yield from _embedded_faults(schema)
    if not _LOGIC.isdisjoint(schema):
        yield from _logic_faults(schema)
    if RULES in schema and not _has_cel_type(schema):
        yield (RULES,), "can be set only where the schema gives a type"
    for index, rule in enumerate(schema[RULES] if _has_new_rules(node) else ()):
        if not holds_unknown(rule):
            yield from (((RULES, index, key), message) for key, message in _rule_faults(rule, node))


def _keyword_faults(schema: Json) -> Iterator[Fault]:
    for keyword in sorted(_UNSUPPORTED.intersection(schema)):
        yield (keyword,), "is not supported in a CRD"
    if "pattern" in schema and (error := patterns.syntax_error(schema["pattern"])):
        yield ("pattern",), f"must be an RE2 regular expression ({error[:100]})"
    if isinstance(schema.get("items"), list):
        yield ("items",), "must be one schema, not a list"
    if "properties" in schema and schema.get("additionalProperties", True) is not True:
        yield ("additionalProperties",), "cannot be set together with properties"
    if schema.get(PRESERVE) is False:
        yield (PRESERVE,), "must be true or left out"


def _type_faults(schema: Json) -> Iterator[Fault]:
    kind = schema.get("type")
    if kind is None and INT_OR_STRING not in schema and not schema.get(PRESERVE):
        yield ("type",), f"is required, unless {PRESERVE} or {INT_OR_STRING} is true"
    elif kind is not None and kind not in TYPES:
        yield ("type",), f"must be one of {', '.join(TYPES)}"
    if kind == "array" and "items" not in schema:
        yield ("items",), "is required when type is array"
    if INT_OR_STRING in schema and (schema.get(PRESERVE) or EMBEDDED in schema):
        yield (INT_OR_STRING,), f"cannot be set together with {PRESERVE} or {EMBEDDED}"
    if MAP_TYPE in schema and (kind != "object" or schema[MAP_TYPE] not in ("atomic", "granular")):
        yield (MAP_TYPE,), "must be atomic or granular, on an object"


def _list_faults(schema: Json) -> Iterator[Fault]:
    list_type, keys, items = schema.get(LIST_TYPE), schema.get(MAP_KEYS, []), item_schema(schema)
    if (list_type == "map") != bool(keys):
        yield (MAP_KEYS,), f"must be set if and only if {LIST_TYPE} is map"
    elif schema.get("type") != "array" or list_type not in ("atomic", "set", "map"):
        yield (LIST_TYPE,), "must be atomic, set or map, on an array"
    elif list_type != "atomic" and "nullable" in items:
        yield ("items", "nullable"), f"cannot be set in a list of type {list_type}"
    elif list_type == "set":
        granular = items.get("type") == "object" and items.get(MAP_TYPE) != "atomic"
        if granular or items.get(LIST_TYPE, "atomic") != "atomic":
            yield ("items",), "must be atomic in a list of type set"
    elif list_type == "map":
        if items.get("type") != "object" or len(set(keys)) < len(keys):
            yield (MAP_KEYS,), "must name different fields of items that are objects"
        for index, key in enumerate(keys):
            if not _can_be_key(items, key):
                yield (
                    (MAP_KEYS, index),
                    "must name a scalar field that is required or defaulted, and not nullable",
                )


def _can_be_key(items: Json, key: str) -> bool:
    field = dig(items, "properties", key)
    if field is None or field.get("type") in ("array", "object") or "nullable" in field:
        return False
    return "default" in field or key in items.get("required", ())


def _embedded_faults(schema: Json) -> Iterator[Fault]:
    if schema.get("type") != "object" or "additionalProperties" in schema:
        yield (EMBEDDED,), "needs type object, and no additionalProperties"
    elif "properties" not in schema and not schema.get(PRESERVE):
        yield (EMBEDDED,), f"needs properties or {PRESERVE}"
    yield from _resource_faults(schema)


def _logic_faults(schema: Json) -> Iterator[Fault]:
    typed_branches: tuple[FieldPath, ...] = (("anyOf",), ("allOf", 0, "anyOf"))
    exempt = [steps for steps in typed_branches if dig(schema, *steps) == _INT_OR_STRING_BRANCHES]
    pending = list(_branches(schema))
    while pending:
        path, branch = pending.pop()
        if path[:-1] in exempt:
            continue
        for keyword in sorted(_NOT_IN_LOGIC.intersection(branch)):
            if branch[keyword] is not False:
                yield (*path, keyword), "cannot be set inside allOf, anyOf, oneOf or not"
        yield from (((*path, *where), message) for where, message in _keyword_faults(branch))
        if "metadata" in branch.get("properties", ()):
            yield (*path, "properties", "metadata"), "cannot be set inside allOf, anyOf, oneOf or not"
        pending += (((*path, *steps), inner) for steps, inner in (*_branches(branch), *children(branch)))


def _branches(schema: Json) -> Iterator[tuple[FieldPath, Json]]:
    for keyword in ("allOf", "anyOf", "oneOf"):
        yield from (((keyword, index), branch) for index, branch in enumerate(schema.get(keyword, ())))
    if "not" in schema:
        yield ("not",), schema["not"]


def _undeclared(branch: Json, schema: Any, path: FieldPath) -> Iterator[Fault]:
    """The server asks this of the logic at the root alone."""
    if not isinstance(schema, dict):
        yield path, "must also be described outside allOf, anyOf, oneOf and not"
        return
    for steps, inner in _branches(branch):
        yield from _undeclared(inner, schema, (*path, *steps))
    for steps, inner in children(branch) if path else ():
        yield from _undeclared(inner, dig(schema, *steps), (*path, *steps))


def _has_cel_type(schema: Json) -> bool:
    inner = schema.get("items") or schema.get("additionalProperties")
    return _has_cel_type(inner) if isinstance(inner, dict) else "type" in schema or INT_OR_STRING in schema


def _rule_faults(rule: Json, node: _Node) -> Iterator[tuple[str, str]]:
    expression, message = rule["rule"].strip(), rule.get("message", "")
    for key in ("rule", "messageExpression"):
        if key in rule and (error := programs.syntax_error(rule[key])):
            yield key, f"must be a CEL expression ({error[:100]})"
    if "\n" in (message.strip() or expression) or message.isspace():
        yield "message", "must be one line, and is required for a rule of several"
    if rule.get("reason", _RULE_REASONS[0]) not in _RULE_REASONS:
        yield "reason", f"must be one of {', '.join(_RULE_REASONS)}"
    if follow(node.schema, rule.get("fieldPath", "")) is None:
        yield "fieldPath", "must name a field of this schema, as in .spec.name"
    if uses_old_self(expression) and not node.has_old_self:
        yield "rule", "cannot use oldSelf inside a list that is not of type map"
    if "optionalOldSelf" in rule and not uses_old_self(expression):
        yield "optionalOldSelf", "may be set only if the rule uses oldSelf"


def _check_default(node: _Node, context: Context) -> Iterator[Refusal]:
    default, path = node.schema["default"], (*node.path, "default")
    if "metadata" in path:
        return
    for field in unknown_fields(default, node.schema):
        yield Refusal(Reason.INVALID, (*path, *field.path), "is not a field of the schema")
    for refusal in check_content(Place(path, _as_declared(node.schema), default), context):
        yield refusal._replace(reason=Reason.INVALID)


def _as_declared(schema: Json) -> Json:
    """The server holds a default to `type` alone, even where a field takes an integer or a string."""
    plain = without(schema, INT_OR_STRING) if INT_OR_STRING in schema else schema
    for path, child in children(schema):
        if (declared := _as_declared(child)) is not child:
            plain = with_value(plain, tuple(map(str, path)), declared)
    return plain
