"""What Flux sends, and when, in the cases that the flux program cannot play."""

import pytest

from kube_rehearse.model.objects import labels_of
from kube_rehearse.model.values import with_value
from tests.appliers.test_flux import kustomization, reconcile
from tests.support.gitops import config, deployment, plan, reasons, run, stored, thing


def claim(size):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return thing("v1", "PersistentVolumeClaim", "data", spec=spec)


def test_an_ignored_field_is_still_sent_in_the_dry_run():
    settings = kustomization(ignore=[{"paths": ["/spec/resources/requests/storage"]}])
    state = reconcile([claim("5Gi")], None, settings).after
    assert plan(reconcile([claim("1Gi")], state, settings)) == ["reject data"]


@pytest.mark.parametrize(
    ("target", "action"),
    [
        ({"kind": "Config.*", "name": "a|b"}, "unchanged"),
        ({"kind": "Config"}, "update"),
        ({"labelSelector": "kustomize.toolkit.fluxcd.io/name in (shop)"}, "unchanged"),
        ({"annotationSelector": "none"}, "update"),
    ],
)
def test_the_target_of_an_ignore_rule(target, action):
    settings = kustomization(ignore=[{"paths": ["/data/key"], "target": target}])
    state = reconcile([config("a", key="old")], None, settings).after
    assert plan(reconcile([config("a", key="new")], state, settings)) == [f"{action} a"]


def test_the_dry_run_comes_before_kubectls_fields_are_taken_over():
    rolling = deployment("web", strategy={"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}})
    state = run("kubectl", [rolling]).after
    assert plan(reconcile([deployment("web", strategy={"type": "Recreate"})], state)) == ["reject web"]


def test_a_write_that_fails_after_its_dry_run_stops_only_what_follows():
    frozen = {**config("b", one="1"), "immutable": True}
    state = run("kubectl", [with_value(frozen, ("data", "two"), "2")]).after
    assert plan(reconcile([config("a"), frozen, config("c")], state)) == ["create a", "reject b", "skip c"]


def test_objects_that_each_fit_a_quota_may_not_fit_it_together():
    quota = thing("v1", "ResourceQuota", "few", spec={"hard": {"persistentvolumeclaims": "1"}})
    claims = [claim("1Gi"), with_value(claim("1Gi"), ("metadata", "name"), "more")]
    assert plan(reconcile(claims, run("kubectl", [quota]).after)) == ["create data", "reject more"]


def test_one_label_that_is_not_text_costs_an_object_all_its_own():
    rehearsal = reconcile([with_value(config("a"), ("metadata", "labels"), {"version": 1, "app": "web"})])
    assert (plan(rehearsal), reasons(rehearsal)) == (["create a"], [("SYNC_REFUSED", "TOLERATED")])
    assert all(key.startswith("kustomize.toolkit") for key in labels_of(stored(rehearsal, "a")))


def test_the_service_account_needs_the_rights():
    rehearsal = reconcile([config("a")], None, kustomization(serviceAccountName="tenant"))
    assert [reason for reason, _ in reasons(rehearsal)] == ["FORBIDDEN"]
