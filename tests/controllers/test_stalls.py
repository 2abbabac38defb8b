"""When a stalled rollout is a note, a warning or an error. The real cluster says which ones stall."""

import json
import re

import pytest

from tests.support.cli import rehearse
from tests.support.manifests import config_map, webhook_configuration
from tests.support.scenarios import FIXTURES, load_scenario
from tests.support.workloads import HELM3, HELM4, definition, job, node, severities, thing, workload

REFUSED, UNSCHEDULABLE = "pods-refused", "pods-unschedulable"
ON_SSD = {"nodeSelector": {"disk": "ssd"}}
WAVE = "argocd.argoproj.io/sync-wave"


def quota(cpu, used="0"):
    return thing(
        "v1",
        "ResourceQuota",
        "cpu",
        spec={"hard": {"requests.cpu": cpu}},
        status={"used": {"requests.cpu": used}},
    )


def one_cpu(name, replicas):
    return workload(name, spec={"replicas": replicas}, container={"resources": {"requests": {"cpu": "1"}}})


@pytest.mark.parametrize(
    ("cluster", "wanted"),
    [
        ([], []),
        ([node()], ["warning"]),
        ([node(labels={"disk": "ssd"})], []),
        ([node(labels={"disk": "ssd"}, unschedulable=True)], ["warning"]),
        ([node(labels={"karpenter.sh/nodepool": "default"})], ["note"]),
        ([node(), config_map("cluster-autoscaler-status", namespace="kube-system")], ["note"]),
        ([node(), webhook_configuration("placer", resources=["pods"], kind="Mutating")], ["note"]),
    ],
)
def test_what_may_still_place_a_pod(findings, cluster, wanted):
    assert severities(findings(UNSCHEDULABLE, [workload(pod=ON_SSD)], cluster=cluster)) == wanted


def test_a_workload_that_needs_no_new_pod_is_left_alone(findings):
    old = workload(pod=ON_SSD, spec={"replicas": 2})
    for new, wanted in (({"replicas": 1}, []), ({"replicas": 3}, ["warning"])):
        assert (
            severities(
                findings(UNSCHEDULABLE, [workload(pod=ON_SSD, spec=new)], before=[old], cluster=[node()])
            )
            == wanted
        )


@pytest.mark.parametrize(
    ("flags", "unavailable", "wanted"),
    [
        (HELM3, 0, "warning"),
        ((*HELM3, "--wait"), 0, "error"),
        ((*HELM3, "--wait"), 1, "warning"),
        ((*HELM4, "--wait"), 1, "error"),
    ],
)
def test_helm_waits(findings, flags, unavailable, wanted):
    stuck = workload(pod=ON_SSD, spec={"strategy": {"rollingUpdate": {"maxUnavailable": unavailable}}})
    assert severities(findings(UNSCHEDULABLE, [stuck], *flags, cluster=[node()])) == [wanted]


@pytest.mark.parametrize(
    ("event", "wanted"), [("pre-install", ["error"]), ("post-install", []), ("test", [])]
)
def test_a_hook_runs_as_an_account_of_its_chart(findings, event, wanted):
    hook = job(annotations={"helm.sh/hook": event}, pod={"serviceAccountName": "app"})
    assert severities(findings(REFUSED, [hook, thing("v1", "ServiceAccount", "app")], *HELM4)) == wanted


@pytest.mark.parametrize(("wave", "wanted"), [("-1", "error"), ("0", "warning")])
def test_argo_cd_waits_for_every_wave_but_the_last(findings, wave, wanted):
    objects = [workload(pod=ON_SSD, annotations={WAVE: wave}), config_map()]
    assert severities(findings(UNSCHEDULABLE, objects, "--applier", "argocd", cluster=[node()])) == [wanted]


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, "warning"),
        ({"wait": True}, "error"),
        ({"healthChecks": [{"kind": "Deployment", "name": "web", "namespace": "default"}]}, "error"),
        ({"healthChecks": [{"kind": "Deployment", "name": "api", "namespace": "default"}]}, "warning"),
    ],
)
def test_flux_waits_where_it_is_told_to(findings, tmp_path, settings, wanted):
    kustomization = thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", spec=settings)
    (tmp_path / "apps.yaml").write_text(json.dumps(kustomization))
    flags = ("--applier", "flux", "--application", tmp_path / "apps.yaml")
    found = findings(UNSCHEDULABLE, [workload(pod=ON_SSD, namespace="default")], *flags, cluster=[node()])
    assert severities(found) == [wanted]


def test_a_workload_that_shrinks_makes_room_for_another(findings):
    cluster = [quota("3", used="3"), one_cpu("old", 3)]
    assert severities(findings(REFUSED, [one_cpu("new", 2)], cluster=cluster)) == ["warning"]
    assert findings(REFUSED, [one_cpu("new", 2), one_cpu("old", 1)], cluster=cluster) == []


def test_a_quota_with_room_for_either_workload_and_not_both(findings):
    (found,) = findings(REFUSED, [one_cpu("a", 2), one_cpu("b", 2)], cluster=[quota("3")])
    assert found["object"]["kind"] == "ResourceQuota"


def test_an_operator_may_make_the_account(findings):
    objects = [
        workload(pod={"serviceAccountName": "web-identity"}),
        thing("id.example.com/v1", "Identity", "web"),
    ]
    assert severities(findings(REFUSED, objects, cluster=[definition("id.example.com", "Identity")])) == [
        "note"
    ]


def test_a_daemon_set_is_taken_to_select_some_node_where_none_is_known(findings):
    locked = thing("v1", "Namespace", "default")
    locked["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "baseline"}
    agent = workload(kind="DaemonSet", pod={"hostPID": True})
    assert severities(findings(REFUSED, [agent], cluster=[locked])) == ["warning"]
    assert severities(findings(REFUSED, [agent], base=[locked, workload(kind="DaemonSet")])) == ["warning"]


def test_the_page_on_rollouts_shows_real_output():
    scenario = load_scenario(FIXTURES / "rollouts/pods-refused")
    (shown,) = re.findall(r"(?ms)^```text\n(.*?)^```", (FIXTURES.parent / "docs/rollouts.md").read_text())
    assert shown in rehearse(*scenario.arguments(scenario.recorded_state), cwd=scenario.folder).out
