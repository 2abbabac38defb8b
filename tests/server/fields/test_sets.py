import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_rehearse.server.fields import sets

member_sets = st.frozensets(st.lists(st.sampled_from(["f:a", "f:b"]), min_size=1, max_size=3).map(tuple))


@pytest.mark.parametrize(
    ("on_trees", "on_sets"),
    [(sets.union, operator.or_), (sets.intersection, operator.and_), (sets.difference, operator.sub)],
)
@given(left=member_sets, right=member_sets)
def test_trees_behave_as_sets_of_their_members(on_trees, on_sets, left, right):
    result = on_trees(sets.of(*left), sets.of(*right))
    assert set(sets.members(result)) == on_sets(left, right)
    assert result == sets.of(*on_sets(left, right))
