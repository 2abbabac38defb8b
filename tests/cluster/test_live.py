"""What a live read says, against a real server with RBAC on."""

import json
import time
from base64 import b64encode
from pathlib import Path

import pytest

from kube_rehearse.cluster.live import connect
from kube_rehearse.cluster.snapshots import read_state
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.targets import ApplyOptions
from tests.support.cli import rehearse
from tests.support.control_plane import control_plane
from tests.support.live import actions, apply, check, config_map, deployment, findings, named, use
from tests.support.programs import helm_program
from tests.support.real_apply import let_caches_catch_up, write_chart
from tests.support.records import tiller_record

pytestmark = pytest.mark.real

DEPLOY = Path(__file__).parents[2] / "deploy"
RBAC = "rbac.authorization.k8s.io/v1"
SHOP = named("v1", "Namespace", "shop")


def binding(role, namespace=None):
    kind = "RoleBinding" if namespace else "ClusterRoleBinding"
    subjects = [{"kind": "Group", "name": "readers"}]
    return named(
        RBAC, kind, role, namespace, roleRef={"kind": "ClusterRole", "name": role}, subjects=subjects
    )


def widgets(conversion):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [
        {"name": name, "served": True, "storage": name == "v1", "schema": schema} for name in ("v1", "v2")
    ]
    names = {"kind": "Widget", "plural": "widgets"}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": versions}
    crd = named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com")
    return {**crd, "spec": {**spec, "conversion": conversion}}


def test_only_reads_are_sent_and_no_secret_value_gets_out(tmp_path, monkeypatch):
    planted = "planted-0f9c2d7e"
    secret = named("v1", "Secret", "by-kubectl", stringData={"password": planted})
    in_chart = {**secret, "metadata": {"name": "by-helm"}}
    hook = {**secret, "metadata": {"name": "hook", "annotations": {"helm.sh/hook": "pre-install"}}}
    changed = {**in_chart, "stringData": {"password": f"{planted}!"}}
    policy = {
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "rules": [{"level": "Metadata", "users": ["reader"]}],
    }
    (tmp_path / "policy").write_text(json.dumps(policy))
    audit = (f"--audit-policy-file={tmp_path / 'policy'}", f"--audit-log-path={tmp_path / 'audit'}")
    with control_plane(flags=audit) as plane:
        assert plane.kubectl("apply", "-f", DEPLOY).returncode == 0
        tiller = tiller_record(manifest=json.dumps(secret), values=f"password: {planted}")
        apply(plane, secret, tiller, binding("rehearse-reader"), binding("rehearse-secret-reader"))
        (tmp_path / "chart").mkdir()
        write_chart(tmp_path / "chart", [json.dumps(in_chart), json.dumps(hook)])
        assert (
            plane.run(helm_program(4), "install", "shop", tmp_path / "chart", f"--set=a={planted}").returncode
            == 0
        )
        use(plane, monkeypatch, "reader")
        helm = ("--applier=helm4", "--release=shop", "--diff")
        results = [
            check(tmp_path, [secret]),
            check(tmp_path, [changed], *helm, "--save-state=after.json"),
            check(tmp_path, [changed], *helm, output="text"),
            rehearse("snapshot", "all.json", cwd=tmp_path),
        ]
    assert [actions(result) for result in results[:2]] == [{"by-kubectl": "unchanged"}, {"by-helm": "update"}]
    assert "warning" not in results[3].err
    assert {json.loads(line)["verb"] for line in (tmp_path / "audit").read_text().splitlines()} == {
        "get",
        "list",
    }
    written = [(tmp_path / name).read_text() for name in ("after.json", "all.json")]
    everything = "".join([*written, *(result.out + result.err for result in results)])
    # H4sI and SDRzS begin any gzip stream in base64, once and twice.
    for form in (planted, b64encode(planted.encode()).decode()[:-4], "H4sI", "SDRzS"):
        assert form not in everything
    from_snapshot = check(tmp_path, [config_map("other")], *helm, "--snapshot=all.json")
    assert actions(from_snapshot) == {"other": "create", "by-helm": "delete"}


def test_a_user_of_one_namespace_gets_verdicts_there_and_is_told_what_is_missing(
    plane, tmp_path, monkeypatch
):
    rules = [
        {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list"]},
        {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]},
    ]
    maps = [config_map(f"map-{number}", "shop") for number in range(8)]
    role = named(RBAC, "ClusterRole", "narrow", rules=rules)
    apply(plane, SHOP, role, binding("narrow", "shop"), deployment("web", "shop"), *maps[:7])
    use(plane, monkeypatch, "reader", namespace="shop")
    result = check(tmp_path, [deployment("web", app="other"), named("v1", "Secret", "db"), *maps])
    unchanged = {f"map-{number}": "unchanged" for number in range(7)}
    assert actions(result) == {"web": "reject", "db": "unknown", "map-7": "create", **unchanged}
    assert findings(result) == {("immutable-selector", "error", "web")}
    assert "you lack the right to `get` on secrets in namespace shop" in result.out

    taken = rehearse("snapshot", "shop.json", "-n", "shop", cwd=tmp_path)
    assert taken.status == 0 and "some objects stay unknown" in taken.err
    result = check(tmp_path, [deployment("new", app="new"), maps[0]], "--snapshot=shop.json")
    assert actions(result) == {"new": "create", "map-0": "unknown"}
    assert rehearse("snapshot", "none.json", cwd=tmp_path).status == 2


def test_a_snapshot_knows_only_what_it_was_asked_for(plane, tmp_path, monkeypatch):
    apply(plane, SHOP, config_map("a", "shop"), config_map("b", "default"))
    use(plane, monkeypatch)
    wanted = [config_map("a", "shop"), config_map("new", "shop")]
    others = [config_map("other", "shop"), config_map("b", "default")]
    for flags, other, b in (
        ((), "create", "unchanged"),
        (("-n", "shop"), "create", "unknown"),
        (("-f", "input.json"), "unknown", "unknown"),
    ):
        check(tmp_path, wanted, "--offline")
        assert rehearse("snapshot", "some.json.gz", *flags, cwd=tmp_path).status == 0
        result = check(tmp_path, [*wanted, *others], "--snapshot=some.json.gz")
        assert actions(result) == {"a": "unchanged", "new": "create", "other": other, "b": b}


def test_a_conversion_webhook_that_is_down_stops_only_the_objects_that_need_it(plane, tmp_path, monkeypatch):
    old = [named("example.com/v1", "Widget", f"old-{number}") for number in range(6)]
    apply(plane, widgets({"strategy": "None"}))
    let_caches_catch_up(plane)
    # By URL, which the model takes for ready: only the failed read shows that it is not.
    webhook = {
        "conversionReviewVersions": ["v1"],
        "clientConfig": {"url": f"https://127.0.0.1:{plane.port}/none"},
    }
    apply(plane, *old, widgets({"strategy": "Webhook", "webhook": webhook}))
    let_caches_catch_up(plane)
    use(plane, monkeypatch)
    in_v2 = [{**body, "apiVersion": "example.com/v2"} for body in old[1:]]
    result = check(tmp_path, [old[0], *in_v2, config_map("a")])
    names = [body["metadata"]["name"] for body in in_v2]
    assert actions(result) == {"old-0": "unchanged", "a": "create", **dict.fromkeys(names, "reject")}
    assert {found[:2] for found in findings(result)} == {("conversion-webhook-not-ready", "error")}
    assert rehearse("snapshot", "all.json", cwd=tmp_path).status == 0
    assert len(read_state(tmp_path / "all.json").of_kind(("example.com", "Widget"))) == 6


@pytest.mark.parametrize("user", ["admin", "reader"])
def test_a_dead_aggregated_api_stops_only_its_own_objects(plane, tmp_path, monkeypatch, user):
    service = {"namespace": "default", "name": "gone"}
    spec = {"group": "dead.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    name = "v1.dead.example.com"
    apply(plane, named("apiregistration.k8s.io/v1", "APIService", name, spec={**spec, "service": service}))
    use(plane, monkeypatch, user)
    deadline = time.monotonic() + 20
    while not connect(()).discover().gaps and time.monotonic() < deadline:
        time.sleep(0.1)
    result = check(tmp_path, [named("dead.example.com/v1", "Thing", "thing"), config_map("a")])
    assert actions(result) == {"thing": "reject", "a": "create" if user == "admin" else "unknown"}
    assert "aggregated API that is down" in result.out


def test_what_an_application_lists_is_read_for_pruning(plane, monkeypatch):
    role = named(RBAC, "ClusterRole", "shop:view")
    kinds = {
        "flux": ("kustomize.toolkit.fluxcd.io", "Kustomization"),
        "argocd": ("argoproj.io", "Application"),
    }
    statuses = {
        "flux": {
            "inventory": {"entries": [{"id": "_shop__view_rbac.authorization.k8s.io_ClusterRole", "v": "v1"}]}
        },
        "argocd": {
            "resources": [
                {
                    "group": "rbac.authorization.k8s.io",
                    "version": "v1",
                    "kind": "ClusterRole",
                    "name": "shop:view",
                }
            ]
        },
    }
    use(plane, monkeypatch)
    for applier, (group, kind) in kinds.items():
        crd = widgets({"strategy": "None"})
        crd["metadata"]["name"] = f"{kind.lower()}s.{group}"
        crd["spec"].update(group=group, names={"kind": kind, "plural": f"{kind.lower()}s"})
        apply(plane, role, crd)
        let_caches_catch_up(plane)
        application = named(f"{group}/v1", kind, "shop", "default")
        apply(plane, {**application, "status": statuses[applier]})
        assert connect(()).read_for([config_map("a")], ApplyOptions(applier), application).get(id_of(role))
