"""The printed commands, run as printed against a real API server and the real controllers."""

import pytest

from tests.support import real_apply
from tests.support.cli import rehearse
from tests.support.controllers import add_node, controller_manager, eventually
from tests.support.scenarios import FIXTURES, all_scenarios, load_scenario

pytestmark = pytest.mark.real

# In the order in which their commands are run: an object cannot be marked once it is deleted.
RULES = ("helm-ownership", "immutable-selector", "immutable-field")
TESTED_ON_THEIR_OWN = ("remedies/workloads", "remedies/stateful-sets")
# The chart itself must change, or Tiller's records be converted.
NOT_CURED_BY_COMMANDS = ("helm/namespace-in-its-own-chart--create-namespace", "helm/still-in-helm2")
SCENARIOS = [
    scenario
    for scenario in all_scenarios()
    if scenario.runs_for_real
    and any(
        expected["rule"] in RULES and expected.get("severity") != "warning" for expected in scenario.expect
    )
    and str(scenario) not in (*TESTED_ON_THEIR_OWN, *NOT_CURED_BY_COMMANDS)
]


@pytest.fixture(scope="module")
def controlled(running_planes):
    contents = running_planes(False)
    with controller_manager(contents.plane):
        yield contents
    contents.wipe()


@pytest.fixture
def cluster(controlled, monkeypatch):
    for name in ("KUBECONFIG", "PATH", "HOME"):
        monkeypatch.setenv(name, controlled.plane.env[name])
    add_node(controlled.plane)
    yield controlled.plane
    controlled.wipe()


def set_up(plane, scenario):
    scenario.backends = "down"  # the controllers, and not the harness, write the status
    real_apply.set_up(plane, scenario)
    eventually(lambda: all_rolled_out(plane))


def items(plane, path):
    return plane.request("GET", path)[1]["items"]


def all_rolled_out(plane):
    return all(
        is_rolled_out(workload)
        for plural in ("deployments", "statefulsets", "daemonsets")
        for workload in items(plane, f"/apis/apps/v1/{plural}")
    )


def is_rolled_out(workload):
    status, wanted = workload["status"], workload["spec"].get("replicas", 1)
    counts = ("replicas", "readyReplicas", "updatedReplicas")
    counts = counts if "replicas" in workload["spec"] else ("numberReady", "updatedNumberScheduled")
    is_seen = status.get("observedGeneration") == workload["metadata"]["generation"]
    return is_seen and all(status.get(count, 0) == wanted for count in counts)


def pods_by_workload(plane):
    """The uids of each workload's pods, told by their image."""
    pods = {}
    for pod in items(plane, "/api/v1/pods"):
        name = pod["spec"]["containers"][0]["image"].removeprefix("example.com/").partition(":")[0]
        pods.setdefault(name, set()).add(pod["metadata"]["uid"])
    return pods


def report_of(scenario):
    return rehearse("-o", "json", *scenario.arguments(["--context=test"]), cwd=scenario.folder).report


def commands_of(report, rules=RULES):
    """Those for before the apply, and those for after it."""
    before, after = [], []
    for finding in (finding for rule in rules for finding in report["findings"] if finding["rule"] == rule):
        commands = finding["commands"]
        assert commands, finding
        cut = next((at for at, command in enumerate(commands) if command.startswith("#")), len(commands))
        before += commands[:cut]
        after += commands[cut + 1 :]
    return list(dict.fromkeys(before)), list(dict.fromkeys(after))


def run(plane, commands, folder):
    assert all(command.startswith("kubectl --context=test ") for command in commands)
    done = plane.run("sh", "-exc", "\n".join(commands), cwd=folder)
    assert done.returncode == 0, done.stderr


def replace_and_apply(plane, scenario, folder, between=lambda: None):
    report = report_of(scenario)
    before, after = commands_of(report)
    assert real_apply.apply(plane, scenario).returncode != 0
    run(plane, before, folder)
    between()
    done = real_apply.apply(plane, scenario)
    run(plane, after, folder)
    has_other_errors = any(f["severity"] == "error" and f["rule"] not in RULES for f in report["findings"])
    assert (done.returncode != 0) == has_other_errors, done.stderr
    cured = [finding["object"] for finding in report["findings"] if finding["rule"] in RULES]
    assert {step["action"] for step in report_of(scenario)["plan"] if step["object"] in cured} == {
        "unchanged"
    }


@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_it_fails_before_the_commands_and_applies_after(cluster, scenario, tmp_path):
    set_up(cluster, scenario)
    replace_and_apply(cluster, scenario, tmp_path)


def test_pods_run_all_through_and_end_with_their_new_workload(cluster, tmp_path):
    scenario = load_scenario(FIXTURES / "remedies/workloads")
    set_up(cluster, scenario)
    old = pods_by_workload(cluster)

    def only_the_contested_pods_stop():
        assert pods_by_workload(cluster) == {name: uids for name, uids in old.items() if name != "contested"}

    replace_and_apply(cluster, scenario, tmp_path, only_the_contested_pods_stop)

    def no_pod_is_left_over():
        new = pods_by_workload(cluster)
        return all_rolled_out(cluster) and all(len(new[name]) == len(old[name]) for name in old)

    eventually(no_pod_is_left_over)
    new = pods_by_workload(cluster)
    assert {name for name in old if new[name] & old[name]} == {"adopted", "neighbour", "rival"}
    for owned in (*items(cluster, "/api/v1/pods"), *items(cluster, "/apis/apps/v1/replicasets")):
        assert owned["metadata"].get("ownerReferences"), owned["metadata"]["name"]


def test_stateful_sets_end_with_the_claims_and_names_that_they_ask_for(cluster, tmp_path):
    scenario = load_scenario(FIXTURES / "remedies/stateful-sets")
    set_up(cluster, scenario)
    old = pods_by_workload(cluster)

    replace_and_apply(cluster, scenario, tmp_path)

    eventually(lambda: all_rolled_out(cluster))
    assert pods_by_workload(cluster)["db"] == old["db"]
    claims = items(cluster, "/api/v1/persistentvolumeclaims")
    sizes = {claim["metadata"]["name"]: claim["spec"]["resources"]["requests"]["storage"] for claim in claims}
    assert sizes == {"data-db-0": "2Gi", "data-db-1": "2Gi", "spool-log-0": "1Gi"}
    pods = {pod["metadata"]["name"]: pod["spec"] for pod in items(cluster, "/api/v1/pods")}
    assert "spool" in [volume["name"] for volume in pods["log-0"]["volumes"]]
    assert [pod["subdomain"] for name, pod in pods.items() if name.startswith("queue")] == ["peers"]


def test_the_workload_of_the_old_kind_goes_with_its_pods(cluster, tmp_path):
    scenario = load_scenario(FIXTURES / "identity/shared-pods")
    set_up(cluster, scenario)
    commands, _ = commands_of(report_of(scenario), ["workload-kind-change"])
    assert real_apply.apply(cluster, scenario).returncode == 0

    run(cluster, commands, tmp_path)

    def owners():
        return {pod["metadata"]["ownerReferences"][0]["kind"] for pod in items(cluster, "/api/v1/pods")}

    eventually(lambda: owners() == {"ReplicaSet"})
    assert "workload-kind-change" not in [finding["rule"] for finding in report_of(scenario)["findings"]]
