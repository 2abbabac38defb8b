"""`order`, against recorded clusters."""

import os
import stat
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_rehearse.manifests.syntax.writing import yaml_document
from kube_rehearse.manifests.text import parse_documents
from tests.support.cli import rehearse
from tests.support.scenarios import FIXTURES, dump_flags, load_scenario

EMPTY = dump_flags(FIXTURES / "empty-cluster.json")
OPERATOR = FIXTURES / "staging/operator-first-install/after.yaml"
OUTAGE = FIXTURES / "staging/backend-comes-back"
CONFIG_MAP = "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}, data: {a: %s}}"


def order(name, out):
    scenario = load_scenario(FIXTURES / name)
    return rehearse("order", "--out", out, *scenario.arguments(scenario.recorded_state), cwd=scenario.folder)


def order_text(text, folder, *flags):
    (folder / "in.yaml").write_text(text)
    return rehearse("order", "--out", folder / "out", "-f", folder / "in.yaml", *flags)


def stages_in(folder):
    files = sorted(folder.glob("stage-*.yaml"))
    return [
        [f"{d['kind']}/{d['metadata']['name']}" for d in parse_documents(f.read_text(), "")] for f in files
    ]


@pytest.mark.parametrize("state", [EMPTY, ["--offline"]], ids=["empty", "offline"])
def test_a_backend_and_its_needs_go_ahead_of_the_webhook_and_its_subjects_follow(tmp_path, state):
    assert rehearse("order", "--out", tmp_path, "-f", OPERATOR, *state).status == 0
    first, second, third = stages_in(tmp_path)
    assert first.index("Namespace/edge") < first.index("Secret/tls") < first.index("Deployment/edge")
    assert second == ["MutatingWebhookConfiguration/edge"]
    assert third == ["Route/shop", "Route/blog", "ConfigMap/settings", "Deployment/web"]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("ordering/crd-already-installed", [2]),
        ("webhooks/rolls-with-a-pod-to-spare", [2]),
        ("incidents/1-duplicates", [2]),
        ("incidents/3-order", [3, 1]),
        ("incidents/4-webhook", [2, 1]),
        ("webhooks/only-pod-is-recreated", [1, 1]),
        ("staging/backend-comes-back", [3, 1]),
        ("staging/true-cycle--broken", [3, 2, 1]),
    ],
)
def test_there_are_no_more_stages_than_it_takes(tmp_path, name, sizes):
    assert order(name, tmp_path).status == 0
    assert [len(stage) for stage in stages_in(tmp_path)] == sizes


def test_what_a_restarting_backend_reads_goes_while_its_old_pod_answers(tmp_path):
    folder = FIXTURES / "webhooks/only-pod-is-recreated"
    reading = "          envFrom: [{configMapRef: {name: settings}}]\n---"
    text = (folder / "after.yaml").read_text().replace("---", reading)
    assert order_text(text, tmp_path, "--base", folder / "before.yaml").status == 0
    assert stages_in(tmp_path / "out") == [["ConfigMap/settings", "Deployment/guard"]]


def test_a_true_cycle_is_shown_and_leaves_no_script(tmp_path):
    order("incidents/3-order", tmp_path)
    result = order("staging/true-cycle", tmp_path)
    assert result.status == 1
    assert "ConfigMap guard/policy waits until Deployment guard/guard has rolled out" in result.out
    assert "Break it at ValidatingWebhookConfiguration guard" in result.out
    assert list(tmp_path.iterdir()) == []


def test_a_backend_cannot_start_behind_its_own_installed_webhook(tmp_path):
    dump = tmp_path / "cluster.json"
    dump.write_text((OUTAGE / "cluster.json").read_text().replace('["configmaps"]', '["pods"]'))
    result = order_text((OUTAGE / "after.yaml").read_text(), tmp_path, *dump_flags(dump))
    assert result.status == 1
    assert "intercepts the pods of its own backend" in result.out


def test_a_backend_that_does_not_roll_is_awaited_by_its_pods(tmp_path):
    text = (OUTAGE / "after.yaml").read_text().replace("Deployment", "StatefulSet")
    text = text.replace("  replicas:", "  updateStrategy: {type: OnDelete}\n  replicas:")
    assert order_text(text, tmp_path, *dump_flags(OUTAGE / "cluster.json")).status == 0
    assert "wait --namespace=guard pods --selector=app=guard" in (tmp_path / "out/apply.sh").read_text()


def test_what_no_order_cures_is_named(tmp_path):
    result = order("incidents/2-selector", tmp_path)
    assert result.status == 1
    assert "refused: Deployment default/agent: spec.selector" in result.out


def test_the_graph_and_the_waves_follow_the_stages(tmp_path):
    out = rehearse("order", "--out", tmp_path, "-f", OPERATOR, *EMPTY).out
    assert 'stage1 -->|"Deployment edge/edge has rolled out"| stage2' in out
    assert '"1": MutatingWebhookConfiguration edge\n  "2": Route shop/shop' in out
    assert "not-a-real-key" not in out


def test_only_files_with_secrets_are_private(tmp_path):
    umask = os.umask(0o022)
    try:
        rehearse("order", "--out", tmp_path, "-f", OPERATOR, *EMPTY)
    finally:
        os.umask(umask)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert modes == {
        "stage-01.yaml": 0o600,
        "stage-02.yaml": 0o644,
        "stage-03.yaml": 0o644,
        "apply.sh": 0o755,
    }


def test_a_second_run_removes_its_own_files_and_no_others(tmp_path):
    rehearse("order", "--out", tmp_path, "-f", OPERATOR, *EMPTY)
    (tmp_path / "stage-07.yaml").write_text("mine")
    (tmp_path / "copy.yaml").write_bytes((tmp_path / "stage-03.yaml").read_bytes())
    order("incidents/3-order", tmp_path)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"apply.sh", "copy.yaml", "stage-01.yaml", "stage-02.yaml", "stage-07.yaml"}


@pytest.mark.parametrize("name", ["apply.sh", "stage-02.yaml"])
def test_a_file_of_the_user_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    result = order("incidents/3-order", tmp_path)
    assert (result.status, "is in the way" in result.err) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_earlier_stages_are_not_taken_for_input(tmp_path):
    order_text(CONFIG_MAP % "b", tmp_path, "--offline")
    result = rehearse("order", "--out", tmp_path / "out", "-f", tmp_path, "-R", "--offline")
    assert (result.status, "a stage of an earlier run" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("value", "flags", "says"),
    [
        ('"ENC[AES256_GCM,data:abc]"', [], "is encrypted"),
        ("[", [], "in.yaml:"),
        ("b", ["--applier", "helm3"], "behind the back of helm3"),
    ],
)
def test_input_that_stages_cannot_carry_is_refused(tmp_path, value, flags, says):
    result = order_text(CONFIG_MAP % value, tmp_path, "--offline", *flags)
    assert (result.status, says in result.err) == (2, True), result.err
    assert not (tmp_path / "out").exists()


def test_the_script_passes_names_and_flags_as_they_are_and_never_prunes(tmp_path):
    name = '-x\'; touch here; "$(touch here)"\n]'
    documents = parse_documents((FIXTURES / "incidents/3-order/after.yaml").read_text(), "")[:2]
    documents[0] = {**documents[0], "metadata": {"name": name}}
    flags = ["--offline", "--field-manager=a b", "--prune", "--all"]
    result = order_text("".join(map(yaml_document, documents)), tmp_path, *flags)
    (tmp_path / "kubectl").write_text('#!/bin/sh\nprintf "%s\\0" "$@" >>arguments\n')
    (tmp_path / "kubectl").chmod(0o755)

    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["out/apply.sh"], cwd=tmp_path, env={"PATH": path}, check=True)

    arguments = (tmp_path / "arguments").read_text().split("\0")
    assert {f"customresourcedefinition.apiextensions.k8s.io/{name}", "--field-manager=a b"} <= set(arguments)
    assert "--prune" not in arguments
    assert not (tmp_path / "here").exists()
    assert "-x#39;#59; touch here#59; #34;#36;(touch here)#34;#10;#93;" in result.out


TEXTS = st.text() | st.text("yYnN01eE_.:-# \n<|~ox", max_size=6)
NUMBERS = st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
def test_written_yaml_reads_back_the_same(value):
    assert parse_documents(yaml_document({"value": value}), "stage.yaml") == [{"value": value}]
