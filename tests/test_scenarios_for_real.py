"""Each scenario on a real kube-apiserver, which must do what the model says it will."""

from itertools import pairwise

import pytest

from kube_rehearse.cluster.snapshots import read_state
from kube_rehearse.model.changes import changes
from kube_rehearse.model.objects import SECRET, ObjectId, content_of, group_of, id_of
from kube_rehearse.model.workloads import ROLLING_KINDS
from tests.support import real_apply
from tests.support.cli import rehearse
from tests.support.policy_cache import await_policies
from tests.support.record import write_dump
from tests.support.rollouts import EVENTS, settle
from tests.support.scenarios import all_scenarios, dump_flags

pytestmark = pytest.mark.real

POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies"
SET_BY_THE_SERVER = ("uid", "creationTimestamp")


@pytest.fixture(params=[scenario for scenario in all_scenarios() if scenario.runs_for_real], ids=str)
def staged(request, running_planes, monkeypatch):
    """A scenario, and the contents of a control plane on which its setup has run."""
    contents = running_planes(not request.param.backends_up)
    for name in ("KUBECONFIG", "PATH", "HOME"):
        monkeypatch.setenv(name, contents.plane.env[name])
    try:
        with real_apply.controllers_for(contents.plane, request.param):
            real_apply.set_up(contents.plane, request.param)
            yield request.param, contents
    finally:
        had_policies = contents.plane.request("GET", POLICIES)[1]["items"]
        contents.wipe()
        if had_policies:  # or they would judge the next scenario too
            await_policies(contents.plane)


def test_the_server_does_what_the_model_says(staged, tmp_path):
    scenario, contents = staged
    plane, before = contents.plane, contents.added()
    write_dump(before, tmp_path / "dump.json")
    report = report_of(scenario, *dump_flags(tmp_path / "dump.json"), "--save-state", tmp_path / "after.json")
    assert_every_state_gives(report, scenario, tmp_path)
    revision = int(plane.request("GET", "/api/v1/namespaces")[1]["metadata"]["resourceVersion"])

    done = real_apply.apply(plane, scenario)

    plan = [(key_of(step["object"]), step) for step in report["plan"]]
    racing = {key for key, step in plan if step["action"] == "unknown"}
    if not racing:
        assert (done.returncode != 0) == report["targets"][0]["fails"], done.stderr
    old, new = ({id_of(item): item for item in items} for items in (before, contents.added()))
    predicted = read_state(str(tmp_path / "after.json"), assume_complete=False)
    if scenario.controllers:
        assert_same_stalls(report, settle(plane))
        return  # the controllers have written to the objects too
    for key in {key for key, _ in plan} - racing:
        steps = [step for other, step in plan if other == key]
        real = None if is_gone(new.get(key)) else new[key]
        assert_same_object(predicted.get(key), real, key)
        if len(steps) == 1 and steps[0]["action"] in ("update", "unchanged") and "recreated" not in steps[0]:
            assert (content_of(old[key]) == content_of(real)) == (steps[0]["action"] == "unchanged"), key
        if key.group_kind in ROLLING_KINDS and key in old and real and "recreated" not in steps[0]:
            rollouts = list(pairwise(real_apply.templates_since(plane, real, revision, old[key])))
            assert sum(step["restarts"] for step in steps) == len(rollouts), key


def assert_same_stalls(report, stalled):
    findings = (finding for finding in report["findings"] if finding["severity"] != "note")
    predicted = {key_of(f["object"]): EVENTS[f["rule"]] for f in findings if f["rule"] in EVENTS}
    assert predicted == {key: reason for key, (reason, _) in stalled.items()}, stalled


def report_of(scenario, *state):
    return rehearse("-o", "json", *scenario.arguments(state), cwd=scenario.folder).report


def key_of(reported):
    return ObjectId(
        group_of(reported["apiVersion"]), reported["kind"], reported["namespace"], reported["name"]
    )


def is_gone(item):
    return item is None or "deletionTimestamp" in item["metadata"]


def assert_same_object(predicted, real, key):
    assert is_gone(predicted) == (real is None), key
    if real is not None and predicted["apiVersion"] == real["apiVersion"]:
        differences = changes(content_of(real), content_of(predicted))
        assert [c for c in differences if c.certain and c.path[-1] not in SET_BY_THE_SERVER] == [], key


def assert_every_state_gives(report, scenario, tmp_path):
    """The live cluster and our own snapshot say what a plain dump says, but for Secrets' values."""
    assert verdicts(report_of(scenario)) == verdicts(report)
    taken = rehearse("snapshot", tmp_path / "snapshot.json")
    assert taken.status == 0, taken.err
    from_snapshot = report_of(scenario, "--snapshot", tmp_path / "snapshot.json")
    if any(key_of(step["object"]).group_kind == SECRET for step in report["plan"]):
        assert errors(from_snapshot) <= errors(report)
    else:
        assert verdicts(from_snapshot) == verdicts(report)


def verdicts(report):
    findings = [(f["rule"], f["severity"], f["object"], f["field"]) for f in report["findings"]]
    return findings, [(step["object"], step["action"], step["restarts"]) for step in report["plan"]]


def errors(report):
    return {(f["rule"], str(f["object"])) for f in report["findings"] if f["severity"] == "error"}
