"""Runs a CRD's validation rules and transition rules."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, dig, holds_unknown
from kube_rehearse.server.cel.allowance import TOO_COSTLY, check_time
from kube_rehearse.server.cel.cost import code_of, size_of
from kube_rehearse.server.cel.programs import CANNOT_RUN, PAST_A_LIMIT, Failure, Unsupported, evaluate
from kube_rehearse.server.custom.cel_values import cel_value
from kube_rehearse.server.custom.correlation import ABSENT, Place, places_with
from kube_rehearse.server.custom.memo import per_schema
from kube_rehearse.server.custom.schemas import LIST_TYPE, RULES, follow

_LONGEST_MESSAGE = 300
_OLD_SELF = re.compile(r"(?<![\w.])oldSelf\b")
# The server compares and joins sets and keyed lists without regard to order; our evaluator has only lists.
_HANGS_ON_ORDER = re.compile(r"[=!]=\s*\[\s*[^\]\s]|\]\s*==|\+")


@cache
def uses_old_self(expression: str) -> bool:
    return _OLD_SELF.search(code_of(expression)) is not None


def check_rules(root: Place, skipped: Callable[[str], None], *, ratchet: bool) -> Iterator[Refusal]:
    """`skipped` is told of each kind of rule that we cannot evaluate."""
    for place in places_with(RULES, root):
        identity = repr(_operands(place))
        if place.value is None or identity in _passed(place.schema):
            continue
        passed = True
        for rule, result in _results(place):
            passed = passed and result is True
            if isinstance(result, Unsupported):
                skipped(TOO_COSTLY if result is PAST_A_LIMIT else f"CEL rules that {result.why}")
            elif result is not True and (refusal := _refusal(place, rule, result, ratchet=ratchet)):
                yield refusal
            check_time()
        if passed:
            _passed(place.schema).add(identity)


@per_schema
def _passed(_schema: Json) -> set[str]:
    """The values that have met a schema's rules. Objects of one kind have many parts in common."""
    return set()


def _results(place: Place) -> Iterator[tuple[Json, Any]]:
    """Each rule that applies, with True, False, a Failure or Unsupported."""
    has_old = place.old not in (ABSENT, None)
    try:
        variables = _variables(place)
    except (ValueError, OverflowError):
        yield {}, Unsupported("read a value which does not fit its schema")
        return
    size = size_of(variables)
    for rule in place.schema[RULES]:
        expression = rule["rule"]
        if rule.get("optionalOldSelf"):
            optional = "optional.of(oldSelf)" if has_old else "optional.none()"
            expression = f"[dyn({optional})].all(oldSelf, {expression}\n)"
        elif not has_old and uses_old_self(expression):
            continue
        result = evaluate(expression, variables, size)
        if result is False and "==" in expression and _has_unordered_lists(place):
            result = evaluate(expression, _variables(place, sort=True), size)
            if result is False and _HANGS_ON_ORDER.search(code_of(expression)):
                result = Unsupported("compare or join sets")
        if not isinstance(result, bool | Failure | Unsupported):
            result = CANNOT_RUN
        yield rule, result


def _operands(place: Place) -> Json:
    if place.old not in (ABSENT, None) and any(uses_old_self(rule["rule"]) for rule in place.schema[RULES]):
        return {"self": place.value, "oldSelf": place.old}
    return {"self": place.value}


def _variables(place: Place, *, sort: bool = False) -> Json:
    return {
        name: cel_value(value, place.schema, resource=not place.path, sort=sort)
        for name, value in _operands(place).items()
    }


def _has_unordered_lists(place: Place) -> bool:
    return any(places_with(LIST_TYPE, place))


def _refusal(place: Place, rule: Json, result: Any, *, ratchet: bool) -> Refusal | None:
    transition = uses_old_self(rule["rule"])
    if holds_unknown(place.value) or (transition and holds_unknown(place.old)):
        return None
    if isinstance(result, Failure):
        message = f"makes a rule of its CRD fail to evaluate ({result.message}): {rule['rule']}"
        return Refusal(Reason.INVALID, place.path, _one_line(message))
    if ratchet and not transition and place.is_ratcheted():
        return None
    field, _ = follow(place.schema, rule.get("fieldPath", "")) or ((), None)
    path, new = (*place.path, *field), dig(place.value, *field)
    message = _one_line(f"breaks a rule of its CRD: {_message(place, rule)}")
    if transition and place.old is not ABSENT:
        return Refusal(Reason.IMMUTABLE, path, message, dig(place.old, *field), new)
    return Refusal(Reason.INVALID, path, message, new=None if isinstance(new, dict | list) else new)


def _message(place: Place, rule: Json) -> str:
    if "messageExpression" in rule:
        variables = _variables(place)
        text = evaluate(rule["messageExpression"], variables, size_of(variables))
        if isinstance(text, str) and text.strip():
            return text
    return str(rule.get("message") or rule["rule"])


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_MESSAGE else line[: _LONGEST_MESSAGE - 3] + "..."
