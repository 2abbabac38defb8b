"""Any value, anywhere that Helm looks, in the input or in the stored manifest, gives a report."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_rehearse.engine.findings import find
from kube_rehearse.engine.registry import builtin_rules
from kube_rehearse.engine.replaying import replay
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import with_value

BODY = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "namespace": "default"}}
HOOK = with_value(BODY, ("metadata", "annotations"), {"helm.sh/hook": "pre-upgrade"})
PLACES = [
    ("data",),
    ("metadata",),
    *(("metadata", key) for key in ("name", "generateName", "namespace", "labels", "annotations")),
    *(("metadata", "annotations", f"helm.sh/hook{end}") for end in ("", "-weight", "-delete-policy")),
]
VALUES = [None, True, 7, 10**30, "", "text", [], [None], {}, {"key": [1]}]
spoilt = st.builds(
    with_value, st.sampled_from([BODY, HOOK]), st.sampled_from(PLACES), st.sampled_from(VALUES)
)


@settings(max_examples=100)
@given(
    st.just(BODY) | spoilt,
    st.just(BODY) | spoilt,
    st.sampled_from(["helm3", "helm4", "helm-controller"]),
    st.booleans(),
)
def test_no_shape_crashes_the_replay_or_a_rule(new, stored, applier, server_side):
    state = ClusterState(Basis.SNAPSHOT, complete=True, version=(1, 34))
    state.put(ObjectId("", "ConfigMap", "default", "settings"), BODY)
    stored_in = ObjectId("", "Secret", "default", "record")
    state.releases += [
        ReleaseRecord(stored_in, tiller, "shop", "default", 1, "deployed", server_side, objects=(stored,))
        for tiller in (False, True)
    ]
    loaded = read_text(json.dumps(new), "input.json", "helm")
    rehearsal = replay(loaded, ApplyOptions(applier, release="shop"), state)
    assert any(step.manifest for step in rehearsal.steps)
    assert find(rehearsal, builtin_rules().values())[1] == []


@pytest.mark.parametrize("key", ["name", "namespace"])
@pytest.mark.parametrize("value", [1234, 1.5, True])
def test_helm_refuses_a_name_or_namespace_that_is_no_string(key, value):
    loaded = read_text(json.dumps(with_value(BODY, ("metadata", key), value)), "input.json", "helm")
    rehearsal = replay(loaded, ApplyOptions("helm3", release="shop"), ClusterState(Basis.OFFLINE))
    assert [refusal.path for refusal in rehearsal.steps[0].refusals] == [("metadata", key)]
    assert rehearsal.fails
