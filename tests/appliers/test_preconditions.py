"""The last apply had a `resourceVersion`, as an exported manifest does, and this one has none."""

import json

import pytest

from kube_rehearse.model.objects import LAST_APPLIED
from kube_rehearse.model.steps import Action
from tests.support.kubectl_replay import applied, state_of


def widget(size, **metadata):
    metadata = {"name": "one", "namespace": "default", **metadata}
    return {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": {"size": size}}


@pytest.mark.parametrize(
    ("options", "action", "refused_fields"),
    [
        ({}, Action.REJECT, [("metadata", "resourceVersion")]),
        ({"applier": "server-side", "force_conflicts": True}, Action.UPDATE, []),
    ],
)
def test_only_a_client_side_patch_clears_it(options, action, refused_fields):
    live = widget(1, annotations={LAST_APPLIED: json.dumps(widget(1, resourceVersion="5"))})
    (step,) = applied(state_of(live), widget(2), **options).steps
    assert (step.action, [refusal.path for refusal in step.refusals]) == (action, refused_fields)
