"""Several managers write the same objects in turn, on the real server and in the model.

After each turn the stored objects, their list order and their managed fields must be the same.
For a longer run: `REHEARSE_EXAMPLES=200 pytest --hypothesis-seed=N -s` on this file.
"""

import json
import os
from collections import Counter
from itertools import count
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from kube_rehearse.appliers import kubectl, server_side
from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import without
from kube_rehearse.server.api import ApiServer
from tests.support.contents import api_path
from tests.support.merge_strategies import KINDS, WIDGET_CRD, manifests

EXAMPLES = int(os.environ.get("REHEARSE_EXAMPLES", 0))
NAMES = count()


class Tool(NamedTuple):
    options: ApplyOptions
    flags: tuple[str, ...] = ()


def server_side_tool(manager, force):
    flags = ("--server-side", f"--field-manager={manager}", f"--force-conflicts={str(force).lower()}")
    return Tool(ApplyOptions("server-side", field_manager=manager, force_conflicts=force), flags)


TOOLS = [
    Tool(ApplyOptions()),
    Tool(ApplyOptions(field_manager="ci"), ("--field-manager=ci",)),
    Tool(ApplyOptions(overwrite=False), ("--overwrite=false",)),
    *(server_side_tool(manager, force) for manager in ("kubectl", "operator") for force in (False, True)),
]
turns = st.lists(
    st.tuples(st.sampled_from(TOOLS), st.tuples(*(manifests(*kind) for kind in KINDS + KINDS[:1]))),
    min_size=4,
    max_size=6,
)


def comparable(body):
    if body is None:
        return None
    metadata = without(body["metadata"], "uid", "resourceVersion", "generation", "creationTimestamp")
    entries = [without(entry, "time") for entry in metadata.pop("managedFields", [])]
    owners = {(e["manager"], e["operation"], e["apiVersion"]): e["fieldsV1"] for e in entries}
    return {**without(body, "apiVersion", "status"), "metadata": metadata, "owners": owners}


def play(plane, state, tool, bodies, tally):
    """One apply on both sides; returns the model's new state."""
    done = plane.kubectl(
        "apply", "-o", "name", "-f", "-", *tool.flags, input="\n".join(map(json.dumps, bodies))
    )
    accepted = {line.rpartition("/")[2] for line in done.stdout.split()}
    server = ApiServer(state, track_fields=True)
    replay = Replay(server, Input([Manifest(body, None) for body in bodies]), tool.options)
    (server_side if "--server-side" in tool.flags else kubectl).APPLIER.replay(replay)
    for step in replay.steps:
        story = json.dumps({"flags": tool.flags, "live": step.before, "manifest": step.manifest.body})
        story += f"\n{step.refusals}\n{done.stderr[-3000:]}"
        assert (step.action is not Action.REJECT) == (step.id.name in accepted), story
        resource = server.catalog.map(step.api_version, step.id.kind).resource
        status, stored = plane.request(
            "GET", api_path(step.api_version, resource.plural, "default", step.id.name)
        )
        expected = comparable(stored if status == 200 else None)
        assert comparable(server.get(resource, step.id)) == expected, story
        is_conflict = any(refusal.reason is Reason.CONFLICT for refusal in step.refusals)
        tally["conflict" if is_conflict else step.action.value] += 1
    return server.state


@pytest.mark.real
def test_stored_objects_and_owners_match_the_real_server(plane_without_webhooks):
    plane, tally = plane_without_webhooks, Counter()
    plane.kubectl("apply", "-f", "-", input=json.dumps(WIDGET_CRD), check=True)
    plane.kubectl("wait", "--for=condition=established", "crd/widgets.example.com", check=True)
    start = ClusterState(Basis.LIVE, complete=True, version=(1, 34))
    for path in (
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com",
        "/api/v1/namespaces/default",
    ):
        body = plane.request("GET", path)[1]
        start.put(id_of(body), body)

    @settings(
        max_examples=EXAMPLES or 2,
        derandomize=not EXAMPLES,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(turns)
    def check(sequence):
        state, names = start, [f"object-{next(NAMES)}" for _ in sequence[0][1]]
        for tool, drawn in sequence:
            pairs = zip(names, drawn, strict=True)
            bodies = [{**body, "metadata": {**body["metadata"], "name": name}} for name, body in pairs]
            state = play(plane, state, tool, bodies, tally)

    check()
    print(dict(tally))
    assert all(tally[outcome] for outcome in ("create", "update", "conflict"))
