from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from kube_rehearse.server.merge import strategic
from kube_rehearse.server.merge.diffing import Differ
from kube_rehearse.server.merge.errors import MergeError
from kube_rehearse_schemas.openapi import schema_of
from tests.support.merge_strategies import KINDS, manifests

BUILTIN = [key for key in KINDS if schema_of((1, 34), *key)]


@settings(max_examples=300)
@given(st.data())
def test_the_quick_answer_is_the_diffs_own(data):
    key = data.draw(st.sampled_from(BUILTIN))
    schema, wanted, other = schema_of((1, 34), *key), data.draw(manifests(*key)), data.draw(manifests(*key))
    candidates = [wanted, other]
    with suppress(MergeError):
        candidates.append(
            strategic.apply_patch(other, strategic.three_way_patch(None, wanted, other, schema), schema)
        )
    for live in candidates:
        with suppress(MergeError):
            exact = Differ(changes=True, deletions=False).mappings(live, wanted, schema)
            assert strategic.three_way_patch(None, wanted, live, schema) == exact
