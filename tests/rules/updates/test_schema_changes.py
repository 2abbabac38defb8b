import pytest

from kube_rehearse_rules.common.schema_changes import tightenings

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
PAIR = {"type": "object", "properties": {"a": TEXT, "b": TEXT | {"default": "b"}}}


def compare(old, new, parent="spec"):
    before, after = ({"type": "object", "properties": {parent: one}} for one in (old, new))
    return [(found.field, found.what, found.likely_to_harm) for found in tightenings(before, after)]


@pytest.mark.parametrize(
    ("old", "new", "what", "likely"),
    [
        (TEXT, NUMBER, "changes its type from string to integer", True),
        (PAIR, PAIR | {"required": ["a", "b"]}, "now requires a", True),
        (TEXT | {"enum": ["a", "b"]}, TEXT | {"enum": ["a", "c"]}, "no longer allows b", True),
        (PAIR | {"x-kubernetes-preserve-unknown-fields": True}, PAIR, "no longer keeps unknown fields", True),
        (TEXT, TEXT | {"enum": ["a"]}, "now allows only a", False),
        (NUMBER | {"maximum": 2}, NUMBER | {"maximum": 1}, "now has maximum 1", False),
        (TEXT, TEXT | {"minLength": 1}, "now has minLength 1", False),
        (TEXT, TEXT | {"pattern": "a"}, "has a new pattern", False),
        (TEXT | {"default": "a"}, TEXT | {"default": "b"}, "has a new default", False),
        (TEXT | {"nullable": True}, TEXT, "can no longer be null", False),
    ],
)
def test_each_kind_of_tightening(old, new, what, likely):
    assert compare(old, new) == [("spec", what, likely)]
    assert compare(old, new, "status") == [("status", what, False)]


def test_a_field_removed_from_the_items_of_a_list():
    old, new = ({"type": "array", "items": items} for items in (PAIR, {"type": "object"}))
    assert compare(old, new) == [("spec[*].a", "is removed", True), ("spec[*].b", "is removed", True)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (NUMBER, {"x-kubernetes-int-or-string": True}),
        (NUMBER | {"minimum": 1}, {"type": "number", "minimum": 0}),
        (TEXT | {"enum": ["a"]}, TEXT | {"enum": ["a", "b"], "description": "More."}),
        (PAIR, {"type": "object", "x-kubernetes-preserve-unknown-fields": True}),
    ],
)
def test_widening_is_no_tightening(old, new):
    assert compare(old, new) == []
