import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_rehearse.model.changes import Change, changes
from kube_rehearse.model.paths import format_path, translate
from kube_rehearse.model.values import Placeholder, Unknown

KEYS = st.sampled_from(["name", "a", "b"])
VALUES = st.recursive(
    KEYS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=6
)


@given(VALUES, VALUES)
def test_values_differ_exactly_when_there_is_a_change(old, new):
    assert bool(list(changes(old, new))) == (old != new)


def test_named_items_are_compared_by_name():
    a, b = {"name": "a", "value": "1"}, {"name": "b"}
    assert list(changes([a], [b, {**a, "value": "2"}])) == [((0,), None, b), ((1, "value"), "1", "2")]
    assert list(changes([a, b], [b, a])) == [((), ["a", "b"], ["b", "a"])]


@pytest.mark.parametrize(
    ("old", "new", "certain"),
    [
        (Unknown("hidden"), "x", False),
        (None, Unknown("hidden"), True),
        ("app:1.2", Placeholder("app:${TAG}"), False),
        (3, Placeholder("${REPLICAS}"), False),
        ("other:1.2", Placeholder("app:${TAG}"), True),
        ("echo ${HOME} twice", Placeholder("echo ${HOME}"), True),
    ],
)
def test_an_unknown_value_may_equal_what_it_could_stand_for(old, new, certain):
    assert Change((), old, new).certain == certain


def test_a_path_follows_its_list_item_into_the_manifest():
    merged = {"env": [{"name": "live"}, {"name": "ours", "value": "x"}]}
    written = {"env": [{"name": "ours"}]}
    assert translate(("env", 1, "value"), merged, written) == ("env", 0)
    assert translate(("env", 0, "name"), merged, written) == ("env",)


def test_a_key_with_dots_is_quoted():
    assert format_path(("items", 0, "labels", "helm.sh/chart")) == 'items[0].labels["helm.sh/chart"]'
