"""helm-controller cannot be run here, so these results follow its source. Helm itself is tested for real."""

import json
from dataclasses import replace

import pytest

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.helm.helm_release import apply_options
from kube_rehearse.appliers.helm_controller import APPLIER
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.server.api import ApiServer
from tests.support.manifests import config_map, deployment

SETTINGS = ObjectId("", "ConfigMap", "default", "settings")
CRD_ID = ObjectId("apiextensions.k8s.io", "CustomResourceDefinition", None, "backups.example.com")
HOOK = config_map("migrate", annotations={"helm.sh/hook": "pre-install,pre-upgrade"})
KEPT = config_map("kept", annotations={"helm.sh/resource-policy": "keep"})
NEW_SELECTOR = deployment(selector={"app": "other"})
CLIENT_SIDE = {"install": {"serverSideApply": False}}


def crd(*short_names):
    version = {"name": "v1", "served": True, "storage": True}
    spec = {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Backup", "plural": "backups", "shortNames": list(short_names)},
        "versions": [{**version, "schema": {"openAPIV3Schema": {"type": "object"}}}],
    }
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": CRD_ID.kind}
    return {**head, "metadata": {"name": CRD_ID.name}, "spec": spec}


def helm_release(**spec):
    head = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease"}
    return {**head, "metadata": {"name": "web", "namespace": "default"}, "spec": spec}


class Cluster:
    def __init__(self):
        self.state = ClusterState(Basis.SNAPSHOT, complete=True, releases_known=True)
        self.add({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}, None)

    def add(self, body, namespace="default"):
        self.state.put(ObjectId("", body["kind"], namespace, body["metadata"]["name"]), body)

    def reconcile(self, *templates, crds=(), chart="app", verb=APPLIER.replay, **spec):
        files = [("crds", body) for body in crds] + [("templates", body) for body in templates]
        text = "".join(f"---\n# Source: {chart}/{at}/a.yaml\n{json.dumps(body)}\n" for at, body in files)
        application = helm_release(**spec)
        run = Replay(
            ApiServer(self.state), read_text(text, "x", "helm"), apply_options(application), application
        )
        verb(run)
        self.state, self.refusals, self.omissions = run.server.state, run.refusals, run.omissions
        return [f"{step.action} {step.id.name}" for step in run.steps]

    @property
    def revisions(self):
        return [(record.name, record.revision, record.status) for record in self.state.releases]


@pytest.fixture
def cluster():
    return Cluster()


@pytest.mark.parametrize(
    ("spec", "release", "namespace", "storage"),
    [
        ({}, "web", "default", "default"),
        ({"targetNamespace": "shop"}, "shop-web", "shop", "default"),
        ({"targetNamespace": "shop", "releaseName": "a", "storageNamespace": "b"}, "a", "shop", "b"),
        (
            {"releaseName": "release-name-with-very-long-name-which-is-longer-than-53-characters"},
            "release-name-with-very-long-name-which-i-788ca0d0d7b0",
            "default",
            "default",
        ),
    ],
)
def test_names_and_namespaces(spec, release, namespace, storage):
    options = apply_options(helm_release(**spec))
    assert (options.release, options.namespace, options.storage_namespace) == (release, namespace, storage)


def test_the_service_account_is_that_of_the_helm_release_namespace():
    options = apply_options(helm_release(serviceAccountName="ci", targetNamespace="shop"))
    assert options.deployer == "system:serviceaccount:default:ci"


def test_objects_get_the_origin_labels_the_common_metadata_and_the_manager(cluster):
    cluster.reconcile(config_map(), commonMetadata={"labels": {"team": "a"}, "annotations": {"b": "c"}})
    metadata = cluster.state.get(SETTINGS)["metadata"]
    assert metadata["labels"] == {
        "team": "a",
        "helm.toolkit.fluxcd.io/name": "web",
        "helm.toolkit.fluxcd.io/namespace": "default",
        "app.kubernetes.io/managed-by": "Helm",
    }
    assert metadata["annotations"]["b"] == "c"
    assert [(e["manager"], e["operation"]) for e in metadata["managedFields"]] == [
        ("helm-controller", "Apply")
    ]


def test_a_release_in_another_namespace_is_stored_beside_the_helm_release(cluster):
    spec = {"targetNamespace": "shop", "install": {"createNamespace": True}}
    assert cluster.reconcile(config_map(), **spec) == ["create shop", "create settings"]
    assert cluster.reconcile(config_map("other"), **spec) == ["create other", "delete settings"]
    assert {record.stored_in.namespace for record in cluster.state.releases} == {"default"}


@pytest.mark.parametrize(("disabled", "action"), [(False, "update"), (True, "reject")])
def test_it_takes_ownership_by_default(cluster, disabled, action):
    cluster.add(config_map(data={"a": "by hand"}, namespace="default"))
    plan = cluster.reconcile(config_map(), install={"disableTakeOwnership": disabled})
    assert plan == [f"{action} settings"]


def test_nothing_runs_for_a_release_that_is_in_sync_or_suspended(cluster):
    cluster.reconcile(config_map(), HOOK)
    assert cluster.reconcile(config_map(), HOOK) == ["unchanged settings", "skip migrate"]
    assert cluster.reconcile(config_map("other"), suspend=True) == ["skip other"]
    assert cluster.reconcile(verb=APPLIER.remove, suspend=True) == []
    assert cluster.revisions == [("web", 1, "deployed")]


def test_hooks_can_be_turned_off(cluster):
    assert cluster.reconcile(HOOK, install={"disableHooks": True}) == ["skip migrate"]


@pytest.mark.parametrize(
    ("install", "policy", "action"),
    [
        ({}, "", "update"),
        ({}, "Skip", "skip"),
        (CLIENT_SIDE, "", "skip"),
        (CLIENT_SIDE, "CreateReplace", "update"),
    ],
)
def test_crd_policies(cluster, install, policy, action):
    cluster.reconcile(config_map(), crds=[crd("b")], **install)
    plan = cluster.reconcile(config_map(), crds=[crd("bk"), config_map("stray")], upgrade={"crds": policy})
    assert plan[:2] == [f"{action} {CRD_ID.name}", "skip stray"]


@pytest.mark.parametrize("install", [{}, CLIENT_SIDE])
def test_force_does_not_get_past_an_immutable_field(cluster, install):
    cluster.reconcile(deployment(), **install)
    assert cluster.reconcile(NEW_SELECTOR, upgrade={"force": True}) == ["reject web"]
    assert cluster.refusals == []


def test_a_pending_release_is_unlocked(cluster):
    cluster.reconcile(config_map())
    cluster.state.releases = [replace(cluster.state.releases[0], status="pending-install")]
    assert (cluster.reconcile(config_map(data={"a": "2"})), cluster.refusals) == (["update settings"], [])


@pytest.mark.parametrize(
    ("upgrade", "left", "statuses"),
    [
        ({}, {"a": "2"}, ["deployed", "failed"]),
        ({"remediation": {"retries": 3}}, {"a": "b"}, ["superseded", "failed", "deployed"]),
        (
            {"remediation": {"retries": 3}, "strategy": {"name": "RetryOnFailure"}},
            {"a": "2"},
            ["deployed", "failed"],
        ),
        ({"remediation": {"retries": 3, "strategy": "uninstall"}}, None, []),
    ],
)
def test_remediation(cluster, upgrade, left, statuses):
    cluster.reconcile(config_map(), deployment())
    plan = cluster.reconcile(config_map(data={"a": "2"}), NEW_SELECTOR, upgrade=upgrade)
    assert plan == ["update settings", "reject web", *([] if left else ["delete web", "delete settings"])]
    assert (cluster.state.get(SETTINGS) or {}).get("data") == left
    assert [status for *_, status in cluster.revisions] == statuses


def test_removal_uninstalls_all_but_kept_objects_hooks_and_crds(cluster):
    cluster.reconcile(config_map(), KEPT, HOOK, deployment(), crds=[crd("b")])
    assert cluster.reconcile(verb=APPLIER.remove) == ["delete web", "skip kept", "delete settings"]
    assert cluster.revisions == []
    assert cluster.state.get(CRD_ID) is not None


@pytest.mark.parametrize(
    ("change", "plan"),
    [
        ({"releaseName": "shop"}, ["delete web", "create web"]),
        ({"chart": "fork"}, ["delete web", "create web"]),
        ({"chart": "fork", "upgrade": {"chartNameChangeStrategy": "InPlaceUpdate"}}, ["reject web"]),
    ],
)
def test_a_new_name_uninstalls_the_old_release(cluster, change, plan):
    cluster.reconcile(deployment())
    assert cluster.reconcile(NEW_SELECTOR, **change) == plan


@pytest.mark.parametrize(("name", "omissions"), [("web", 0), ("shop", 1)])
def test_an_old_release_whose_records_were_not_read_is_not_passed_over(cluster, name, omissions):
    live = {**helm_release(), "status": {"history": [{"name": "web", "namespace": "default"}]}}
    cluster.state.put(id_of(live), live)
    cluster.reconcile(deployment(), releaseName=name)
    assert len(cluster.omissions) == omissions
