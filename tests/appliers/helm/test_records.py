"""What the release's records decide, and what is said without them."""

import base64
import json
import random
from pathlib import Path

import pytest

from tests.support import tiller
from tests.support.cli import rehearse
from tests.support.record import write_dump

FIXTURES = Path(__file__).parents[3] / "fixtures" / "helm"
COMPLETE = ("--snapshot", "dump.json", "--assume-complete")


def config_map(name, **data):
    metadata = {"name": name, "namespace": "default"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def record(revision, status, *objects, payload=None):
    manifest = "".join(f"---\n{json.dumps(body)}\n" for body in objects)
    release = {"name": "shop", "version": revision, "info": {"status": status}, "manifest": manifest}
    encoded = base64.b64encode(base64.b64encode(payload or json.dumps(release).encode())).decode()
    labels = {"owner": "helm", "name": "shop", "version": str(revision), "status": status}
    metadata = {"name": f"sh.helm.release.v1.shop.v{revision}", "namespace": "default", "labels": labels}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"release": encoded}}


@pytest.fixture
def helm3(tmp_path):
    """The plan and the findings for these objects, against a dump of those that are live."""

    def run(objects, live=(), state=COMPLETE):
        write_dump(objects, tmp_path / "input.json")
        write_dump(live, tmp_path / "dump.json")
        flags = ["--applier", "helm3", "--release", "shop", "--kube-version", "1.34", "-o", "json"]
        report = rehearse("-f", "input.json", *flags, *state, cwd=tmp_path).report
        plan = {step["object"]["name"]: step["action"] for step in report["plan"]}
        return plan, {(f["rule"], f["severity"]) for f in report["findings"] if f["severity"] != "note"}

    return run


@pytest.mark.parametrize(
    ("statuses", "pruned"),
    [
        (["deployed", "failed"], {"of-1"}),
        (["failed", "failed"], {"of-2"}),
        (["superseded", "deployed"], {"of-2"}),
        (["superseded", "uninstalled"], set()),
    ],
)
def test_the_base_revision_decides_what_is_pruned(helm3, statuses, pruned):
    live = [config_map("of-1"), config_map("of-2")]
    records = [record(number, status, live[number - 1]) for number, status in enumerate(statuses, 1)]
    plan, _ = helm3([config_map("new")], live + records)
    assert plan == {"new": "create", **dict.fromkeys(pruned, "delete")}


@pytest.mark.parametrize(
    ("records", "severity"),
    [
        ([record(1, "uninstalling")], "error"),
        ([record(1, "pending-install")], "error"),
        ([record(1, "deployed"), record(2, "failed", payload=b"?")], "error"),
        ([record(1, "superseded", payload=b"?"), record(2, "deployed")], "warning"),
        (
            [record(1, "deployed", {**config_map("old"), "apiVersion": "batch/v1beta1", "kind": "CronJob"})],
            "error",
        ),
    ],
)
def test_records_that_are_in_the_way(helm3, records, severity):
    plan, findings = helm3([config_map("new")], records)
    assert findings == {("helm-release-blocked", severity)}
    assert plan["new"] == ("skip" if severity == "error" else "create")


def test_without_the_records_ownership_is_only_a_warning(helm3):
    objects = [config_map("settings")]
    assert helm3(objects, objects)[1] == {("helm-ownership", "error")}
    assert helm3(objects, objects, COMPLETE[:2]) == ({"settings": "unknown"}, {("helm-ownership", "warning")})


def test_offline_a_copy_fails_only_a_first_install(helm3):
    assert helm3([config_map("twice")] * 2, state=["--offline"])[1] == {("duplicate-object", "warning")}


def test_problems_past_the_point_where_helm_stops_are_reported(helm3):
    plan, findings = helm3([config_map("new", **{"bad key": ""})], [record(1, "pending-install")])
    assert (plan, findings) == (
        {"new": "skip"},
        {("helm-release-blocked", "error"), ("invalid-value", "error")},
    )


@pytest.mark.parametrize(("size", "severity"), [(100_000, None), (240_000, "warning"), (450_000, "error")])
def test_the_size_of_the_record(helm3, size, severity):
    noise = random.Random(1)
    objects = [config_map(name, blob=base64.b64encode(noise.randbytes(size)).decode()) for name in "ab"]
    assert helm3(objects)[1] == ({("object-too-large", severity)} if severity else set())


def test_a_saved_state_holds_the_new_record(helm3):
    helm3([config_map("kept"), config_map("dropped")], state=[*COMPLETE, "--save-state", "saved.json"])
    plan, _ = helm3([config_map("kept")], state=["--snapshot", "saved.json"])
    assert plan == {"kept": "unchanged", "dropped": "delete"}


@pytest.mark.parametrize("tiller_revision", [1, 2])
def test_records_left_in_helm2_are_a_warning(helm3, tiller_revision):
    live = [record(1, "deployed"), tiller.tiller_record(tiller_revision, "DEPLOYED", "")]
    assert helm3([config_map("new")], live)[1] == {("helm2-release", "warning")}


@pytest.mark.parametrize(("flags", "message"), [([], "--release"), (["--release", "Shop"], "release name")])
def test_the_release_needs_a_valid_name(flags, message):
    arguments = ["-f", "after.yaml", "--applier", "helm3", "--snapshot", "cluster.json", *flags]
    done = rehearse(*arguments, cwd=FIXTURES / "leftover-hook")
    assert (done.status, message in done.err) == (2, True)
