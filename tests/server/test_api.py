import json

import pytest

from tests.support.cli import rehearse
from tests.support.manifests import deployment, write
from tests.support.scenarios import FIXTURES, dump_flags

SCENARIO = FIXTURES / "incidents/5-churn"


@pytest.mark.parametrize("applier", ["kubectl", "server-side"])
@pytest.mark.parametrize("stray", [{"fromANewerServer": True}, {"hostNetwork": "yes"}])
def test_what_only_the_stored_object_gets_wrong_is_no_error_and_no_restart(tmp_path, applier, stray):
    dump = json.loads((SCENARIO / "cluster.json").read_text())
    next(item for item in dump["items"] if item["kind"] == "StatefulSet")["spec"]["template"]["spec"] |= stray
    (tmp_path / "app.yaml").write_text(
        (SCENARIO / "before.yaml").read_text().replace("replicas: 3", "replicas: 4")
    )
    state = dump_flags(write(tmp_path / "dump.json", dump))
    report = rehearse("-f", tmp_path / "app.yaml", *state, "--applier", applier, "-o", "json").report
    assert (report["findings"], [(s["action"], s["restarts"]) for s in report["plan"]]) == (
        [],
        [("update", False)],
    )
    assert "do not fit our schema" in report["notChecked"][0]["what"]


@pytest.mark.parametrize("applier", ["kubectl", "server-side", "helm3", "helm4", "argocd", "flux"])
def test_a_base_is_defaulted_once_an_object_changes(tmp_path, applier):
    old = [deployment(name, namespace="default") for name in ("same", "spelt-out", "new-image")]
    spelt_out = deployment("spelt-out", namespace="default", container={"imagePullPolicy": "IfNotPresent"})
    write(tmp_path / "old.yaml", {"apiVersion": "v1", "kind": "List", "items": old})
    new = [old[0], spelt_out, deployment("new-image", namespace="default", image="example.com/web:2")]
    write(tmp_path / "new.yaml", {"apiVersion": "v1", "kind": "List", "items": new})
    arguments = [
        "-f",
        "new.yaml",
        "--base",
        "old.yaml",
        "--applier",
        applier,
        "--release",
        "demo",
        "-o",
        "json",
    ]
    plan = rehearse(*arguments, cwd=tmp_path).report["plan"]
    assert {step["object"]["name"]: (step["action"], step["restarts"]) for step in plan} == {
        "same": ("unchanged", False),
        "spelt-out": ("unchanged", False),
        "new-image": ("update", True),
    }
