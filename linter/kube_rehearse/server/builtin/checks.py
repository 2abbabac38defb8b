"""The parts that validation tables are made of. Each function here builds a Check."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.shortcuts import shortcut
from kube_rehearse.model.values import Json, Unknown, dig, holds_unknown, without
from kube_rehearse.server.builtin.review import Check, Review
from kube_rehearse.server.unknowns import unless_unknown

# The test inside each check that `holds` made. Most values pass it, and then need no call and no path.
_TESTS: dict[Check | None, Callable[[Any], object]] = {}
_KNOWN_TYPES = frozenset((str, int, bool, dict, list))
_MOST_REMEMBERED = 4096


def shape(fields: Mapping[str, Check], *rules: Check, required: Iterable[str] = ()) -> Check:
    """For a mapping: a check for each field that is set, then rules that see the whole mapping.

    A required field is missing when it is empty or zero too, but for a struct. A rule may trust every type:
    if it needs the content of an Unknown, it is passed over.
    """
    required = tuple(required)
    tested = {key: _TESTS[one] for key, one in fields.items() if one in _TESTS}

    def check(value: Json, path: FieldPath, review: Review) -> None:
        present = value
        for key in required:
            if key not in value or (not value[key] and value[key] != {}):
                review.require((*path, key))
                present = without(present, key)
        for key in present:
            if key in fields:
                item = present[key]
                is_known = type(item) in _KNOWN_TYPES or not isinstance(item, Unknown)
                if is_known and not (key in tested and tested[key](item)):
                    fields[key](item, (*path, key), review)
        for rule in rules:
            if review.is_careful:
                unless_unknown(review.context, rule, value, path, review)
            else:
                rule(value, path, review)

    return check


def remembered(then: Check) -> Check:
    """For a value that the decoder shares among objects. Only it and the version may decide if it passes."""
    passed: dict[int, tuple[Any, KubeVersion]] = {}

    def check(value: Any, path: FieldPath, review: Review) -> None:
        if not _has_passed(passed, value, review.version):
            before = len(review.refusals)
            then(value, path, review)
            if len(review.refusals) == before and not review.is_careful and len(passed) < _MOST_REMEMBERED:
                passed[id(value)] = value, review.version  # holding the value keeps its id its own

    return check


@shortcut(gives_up=False)
def _has_passed(passed: dict[int, tuple[Any, KubeVersion]], value: Any, version: KubeVersion) -> bool:
    return (entry := passed.get(id(value))) is not None and entry[1] == version


def needs(*keys: str) -> Check:
    """For a mapping with required fields and nothing else to check."""
    return shape({}, required=keys)


def each(check_item: Check, *rules: Check) -> Check:
    """For a list: a check for each item, then rules that see the whole list."""

    def check(items: list[Any], path: FieldPath, review: Review) -> None:
        for index, item in enumerate(items):
            if type(item) is dict or not isinstance(item, Unknown):
                check_item(item, (*path, index), review)
        for rule in rules:
            if review.is_careful:
                unless_unknown(review.context, rule, items, path, review)
            else:
                rule(items, path, review)

    return check


def entries(keys: Check | None = None, values: Check | None = None) -> Check:
    """For a map with keys of the user's choosing."""
    key_passes, value_passes = _TESTS.get(keys), _TESTS.get(values)

    def check(mapping: Json, path: FieldPath, review: Review) -> None:
        for key, value in mapping.items():
            if keys and not (isinstance(key, Unknown) or (key_passes and key_passes(key)) or "${" in key):
                keys(key, (*path, key), review)
            if values and not (isinstance(value, Unknown) or (value_passes and value_passes(value))):
                values(value, (*path, key), review)

    return check


def all_of(*checks: Check) -> Check:
    def check(value: Any, path: FieldPath, review: Review) -> None:
        for one in checks:
            one(value, path, review)

    return check


def holds(test: Callable[[Any], object], message: str) -> Check:
    def check(value: Any, path: FieldPath, review: Review) -> None:
        if not test(value):
            review.refuse(path, message)

    _TESTS[check] = test
    return check


def when(test: Callable[[Any], object], then: Check, otherwise: Check | None = None) -> Check:
    def check(value: Any, path: FieldPath, review: Review) -> None:
        if test(value):
            then(value, path, review)
        elif otherwise:
            otherwise(value, path, review)

    return check


def since(first: KubeVersion, then: Check, before: Check | None = None) -> Check:
    def check(value: Any, path: FieldPath, review: Review) -> None:
        if review.version >= first:
            then(value, path, review)
        elif before:
            before(value, path, review)

    return check


def before(version: KubeVersion, then: Check) -> Check:
    return since(version, anything, then)


def on_create(then: Check) -> Check:
    def check(value: Any, path: FieldPath, review: Review) -> None:
        if review.old is None:
            then(value, path, review)

    return check


def anything(_value: Any, _path: FieldPath, _review: Review) -> None:
    """The check that every value passes."""


def forbidden(message: str) -> Check:
    return lambda _value, path, review: review.refuse(path, message)


def one_of(*allowed: str) -> Check:
    return holds(frozenset(allowed).__contains__, f"must be {either(word for word in allowed if word)}")


def between(least: int, most: int) -> Check:
    return holds(range(least, most + 1).__contains__, f"must be between {least} and {most}")


def at_least(least: int) -> Check:
    return holds(
        lambda number: number >= least, f"must be at least {least}" if least else "must not be negative"
    )


def at_most_items(most: int) -> Check:
    return holds(lambda items: len(items) <= most, f"must have at most {most} items")


def at_most_bytes(most: int) -> Check:
    return holds(lambda text: byte_length(text) <= most, f"must be at most {most} bytes long")


NOT_NEGATIVE = at_least(0)
POSITIVE = at_least(1)
NOT_EMPTY = holds(bool, "must not be empty")


def unique(*keys: str) -> Check:
    """For a list: no two items agree in all of these fields, or, with none given, are equal.

    Items that have none of the fields are not compared.
    """
    message = "is the same as in an earlier item" if keys else "is listed twice"

    def check(items: list[Any], path: FieldPath, review: Review) -> None:
        if len(items) < 2:
            return
        seen = set()
        for index, item in enumerate(items):
            identity = tuple(map(item.get, keys)) if keys else (item,)
            if identity in seen and (any(identity) or not keys) and not holds_unknown(list(identity)):
                review.refuse((*path, index, *keys[:1]), message)
            seen.add(identity)

    return check


def at_most_one(*keys: str) -> Check:
    """For a mapping. The refusal points at a field that the old object has, as that is the one left over."""
    members = frozenset(keys)

    def check(value: Json, path: FieldPath, review: Review) -> None:
        if len(members.intersection(value)) > 1:
            refuse_together([key for key in keys if key in value], path, review)

    return check


def exactly_one(*keys: str) -> Check:
    members = frozenset(keys)

    def check(value: Json, path: FieldPath, review: Review) -> None:
        present = len(members.intersection(value))
        if present > 1:
            refuse_together([key for key in keys if key in value], path, review)
        elif not present:
            review.refuse(path, f"must have {either(keys)}")

    return check


def refuse_together(keys: list[str], path: FieldPath, review: Review) -> None:
    inherited = (key for key in keys if len(translate((*path, key), review.new, review.old)) > len(path))
    guilty = next(inherited, keys[-1])
    others = " and ".join(key for key in keys if key != guilty)
    known = [key for key in keys if not isinstance(dig(review.new, *path, key), Unknown)]
    only_if = "" if len(known) > 1 else "the value that cannot be seen is not empty"
    review.refuse((*path, guilty), f"cannot be set together with {others}", only_if=only_if)


def only_when(selector: str, value: str, *keys: str, required: bool = False) -> Check:
    """For a mapping: these fields may be set only while another has a value, and perhaps must be then."""

    def check(mapping: Json, path: FieldPath, review: Review) -> None:
        chosen = mapping.get(selector)
        if isinstance(chosen, Unknown):
            return
        for key in keys:
            if chosen != value and key in mapping:
                review.refuse((*path, key), f"may be set only when {selector} is {value}")
            elif chosen == value and required and key not in mapping:
                review.require((*path, key), f"is required when {selector} is {value}")

    return check


def either(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
