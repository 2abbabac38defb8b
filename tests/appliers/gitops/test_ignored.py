import pytest

from kube_rehearse.appliers.gitops.ignored import from_jq, from_pointer, keep_live

WANTED = {"hooks": [{"name": "a", "ca": "new"}, {"name": "b", "ca": "new"}], "marks": {"x/y": "new"}}
LIVE = {"hooks": [{"name": "b", "ca": "B"}, {"name": "a", "ca": "A"}], "marks": {}}


@pytest.mark.parametrize(
    ("pattern", "bundles"),
    [
        (from_pointer("/hooks/1/ca"), ["new", "B"]),
        (from_jq(".hooks[0].ca"), ["A", "new"]),
        (from_jq(".hooks[]?.ca"), ["A", "B"]),
        (from_jq('.hooks[] | select(.name == "b") | .ca'), ["new", "B"]),
        (from_pointer("/hooks/7/ca"), ["new", "new"]),
    ],
)
def test_items_keep_the_value_of_their_live_namesake(pattern, bundles):
    assert [hook["ca"] for hook in keep_live(WANTED, LIVE, [pattern])["hooks"]] == bundles


@pytest.mark.parametrize(
    "pattern", [from_pointer("/marks/x~1y"), from_jq('.marks["x/y"]'), from_jq('.marks."x/y"')]
)
def test_a_field_that_the_live_object_lacks_is_left_out(pattern):
    assert keep_live(WANTED, LIVE, [pattern]) == {**WANTED, "marks": {}}


def test_other_jq_is_not_guessed_at():
    assert from_jq('.hooks[] | select(.name | startswith("a"))') is None


def test_patterns_add_up_and_the_widest_wins():
    both = [from_jq('.hooks[] | select(.name == "b") | .ca'), from_pointer("/hooks/0/ca")]
    assert [hook["ca"] for hook in keep_live(WANTED, LIVE, both)["hooks"]] == ["A", "B"]
    assert keep_live(WANTED, LIVE, [*both, from_pointer("/hooks")])["hooks"] == LIVE["hooks"]
    assert keep_live(WANTED, LIVE, [from_pointer("/absent/too")]) == WANTED
