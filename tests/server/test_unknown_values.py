"""An unknown value passes over the checks that need it, and says so. It never hides a bug."""

from copy import deepcopy

import pytest

from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Placeholder, Unknown, UnknownValueError, dig, with_value
from kube_rehearse.server.builtin.groups import apps
from kube_rehearse.server.unknowns import NEEDS_UNKNOWN_VALUE
from tests.support.cli import rehearse
from tests.support.fleets import cache_crd, custom
from tests.support.kubectl_replay import applied, state_of
from tests.support.manifests import deployment, service, write


@pytest.mark.parametrize("bug", [AttributeError, KeyError, TypeError, ValueError])
def test_a_bug_in_a_check_surfaces_beside_an_unknown_value(bug, tmp_path, monkeypatch):
    def broken(_value):
        raise bug("planted")

    monkeypatch.setattr(apps, "_is_zero", broken)
    monkeypatch.delenv("REHEARSE_DEBUG")
    body = deployment(image="example.com/web:${TAG}")
    body["spec"]["strategy"] = {"rollingUpdate": {"maxSurge": 7, "maxUnavailable": 11}}  # not remembered
    result = rehearse("-f", write(tmp_path / "web.json", body), "--offline")
    assert (result.status, bug.__name__ in result.err) == (2, True)


def test_a_check_that_needs_an_unknown_value_is_reported_and_the_others_still_run():
    body = deployment(container={"name": "Not_A_Name"})
    body["spec"] |= {"minReadySeconds": Placeholder("${SECONDS}")}
    rehearsal = applied(state_of(), body)
    assert [refusal.path[-1] for refusal in rehearsal.steps[0].refusals] == ["name"]
    assert rehearsal.unchecked[NEEDS_UNKNOWN_VALUE] == [rehearsal.steps[0].id]


@pytest.mark.parametrize(
    "use",
    [lambda x: x["a"], lambda x: x.get("a"), lambda x: {**x}, lambda x: max(x, 0), lambda x: 1 + x, int],
)
def test_using_one_as_a_mapping_or_a_number_raises_its_own_exception(use):
    with pytest.raises(UnknownValueError):
        use(Unknown("ENC[1]"))


def test_as_text_it_is_ordinary():
    assert (sorted(["b", Unknown("a")]), "<" + Unknown("ab")[:1] + ">") == (["a", "b"], "<a>")


SCHEMA = ("spec", "versions", 0, "schema", "openAPIV3Schema")
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
CLAIMS = [{"metadata": {"name": "data"}, "spec": CLAIM}]
DATABASE = deployment(container={"volumeMounts": [{"name": "data", "mountPath": "/data"}]})
DATABASE = with_value(DATABASE, ("spec", "volumeClaimTemplates"), CLAIMS) | {"kind": "StatefulSet"}
TEMPLATE = deployment(container={"resources": {"limits": {"cpu": "1"}}})["spec"]["template"]
POD = custom("v1", "Pod", "web", "default", TEMPLATE["spec"])
CONTROLLER = custom("v1", "ReplicationController", "web", "default", {"template": TEMPLATE})
SOURCE = {"apiGroup": "example.com", "kind": "Backup", "name": "nightly"}
RESTORED = custom("v1", "PersistentVolumeClaim", "web", "default", CLAIM | {"dataSource": SOURCE})
EXPOSED = service("web", [{"port": 80, "nodePort": 30080}], type="NodePort")
REQUEST = {"name": "gpu", "exactly": {"deviceClassName": "gpu", "allocationMode": "ExactCount"}}
DEVICES = custom(
    "resource.k8s.io/v1", "ResourceClaim", "web", "default", {"devices": {"requests": [REQUEST]}}
)
CACHE = custom("example.com/v1", "Cache", "pages", "default", {"size": 1})


def with_placeholder(body, path):
    changed = deepcopy(body)
    dig(changed, *path[:-1])[path[-1]] = "${X}"
    return changed


@pytest.mark.parametrize("applier", ["kubectl", "server-side"])
@pytest.mark.parametrize(
    ("body", "path"),
    [
        (deployment(), ("spec", "template", "spec", "containers", 0)),
        (DATABASE, ("spec", "volumeClaimTemplates")),
        (DATABASE, ("spec", "volumeClaimTemplates", 0)),
        (cache_crd(), ("spec", "names", "kind")),
        (cache_crd(), ("spec", "versions")),
        (cache_crd(), ("spec", "versions", 0, "name")),
        (cache_crd(), (*SCHEMA, "properties", "spec")),
        (POD, ("spec", "containers", 0, "name")),
        (POD, ("spec", "containers", 0, "resources", "limits")),
        (CONTROLLER, ("spec", "template")),
        (CONTROLLER, ("spec", "template", "metadata", "labels")),
        (RESTORED, ("spec", "dataSource", "name")),
        (RESTORED, ("spec", "dataSource", "kind")),
        (EXPOSED, ("metadata", "name")),
        (DEVICES, ("spec", "devices", "requests", 0, "exactly", "allocationMode")),
    ],
)
def test_a_placeholder_for_a_whole_part_is_no_error(body, path, applier, tmp_path):
    whole = write(tmp_path / "whole.json", body)
    hidden = write(tmp_path / "hidden.json", with_placeholder(body, path))
    for new, state in ((hidden, ["--offline"]), (hidden, ["--base", whole]), (whole, ["--base", hidden])):
        result = rehearse("-f", new, *state, "--applier", applier, "--kube-version", "1.34")
        assert result.status == 0, result.out


def test_a_placeholder_beside_a_field_that_excludes_it_may_be_empty():
    probe = {"httpGet": {"port": 80}, "tcpSocket": {"port": 80}}
    for hidden in probe:
        body = deployment(container={"readinessProbe": probe | {hidden: Placeholder("${X}")}})
        assert applied(state_of(), body).steps[0].action is not Action.REJECT


def test_a_crd_does_not_take_its_names_from_itself_under_a_placeholder():
    hidden = with_value(cache_crd(), ("metadata", "name"), Placeholder("caches.${DOMAIN}"))
    for old, new in ((hidden, cache_crd()), (cache_crd(), hidden)):
        assert not applied(state_of(old), new).steps[0].refusals


def test_an_unrelated_placeholder_leaves_an_error_certain(tmp_path):
    tagged = with_placeholder(POD, ("spec", "containers", 0, "image"))
    moved = with_value(tagged, ("spec", "hostname"), "other")
    twin = with_value(EXPOSED, ("metadata", "name"), "api-${X}")
    old, new = write(tmp_path / "old.json", POD, EXPOSED), write(tmp_path / "new.json", moved, twin)
    result = rehearse("-f", new, "--base", old, "--kube-version", "1.34")
    assert result.out.startswith("Will fail: 2 errors"), result.out


@pytest.mark.parametrize(
    "path",
    [
        ("spec", "versions"),
        ("spec", "versions", 0, "name"),
        (*SCHEMA, "properties", "spec"),
        (*SCHEMA, "properties", "spec", "x-kubernetes-preserve-unknown-fields"),
    ],
)
def test_a_placeholder_in_a_crd_refuses_no_resource_and_is_listed(path, tmp_path):
    crd = with_placeholder(cache_crd(), path)
    new = write(tmp_path / "new.json", crd, with_value(CACHE, ("spec", "shards"), 2))
    result = rehearse("-f", new, "--base", write(tmp_path / "old.json", crd), "--kube-version", "1.34")
    assert result.status == 0, result.out
    alone = rehearse("-f", tmp_path / "old.json", "--offline", "--kube-version", "1.34")
    assert "${VAR" in alone.out
