"""Times a live check beside kubectl's server dry runs, then a large snapshot: python -m benchmarks.live"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.timing import REHEARSE, cost_of, median
from kube_rehearse.model.objects import LAST_APPLIED
from tests.support.contents import api_path
from tests.support.control_plane import control_plane
from tests.support.live import as_list, config_map, deployment, named
from tests.support.programs import kubernetes_program

APPS_IN_A_NAMESPACE = 100
# Under its default manager, kubectl would send a second request for each object, to take over last-applied.
WITHOUT_MIGRATION = ("--field-manager=benchmark", "--force-conflicts")


def fleet(apps, *, upgraded=False):
    """Five objects for each app, and their Namespaces. The upgrade changes every tenth image."""
    for number in range(apps):
        name, namespace = f"app-{number}", f"team-{number // APPS_IN_A_NAMESPACE}"
        if number % APPS_IN_A_NAMESPACE == 0:
            yield named("v1", "Namespace", namespace)
        yield named("v1", "ServiceAccount", name, namespace)
        yield config_map(name, namespace)
        yield deployment(
            name, namespace, app=name, image="web:2" if upgraded and number % 10 == 0 else "web:1"
        )
        yield named(
            "v1", "Service", name, namespace, spec={"selector": {"app": name}, "ports": [{"port": 80}]}
        )
        budget = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": name}}}
        yield named("policy/v1", "PodDisruptionBudget", name, namespace, spec=budget)


def install(plane, objects):
    """As `kubectl apply` would create them, in a fraction of its time."""
    for body in objects:
        # To the byte, or kubectl would patch objects that have not changed.
        applied = {**body, "metadata": {**body["metadata"], "annotations": {}}}
        text = json.dumps(applied, sort_keys=True, separators=(",", ":")) + "\n"
        metadata = {**body["metadata"], "annotations": {LAST_APPLIED: text}}
        path = api_path(body["apiVersion"], f"{body['kind'].lower()}s", metadata.get("namespace"))
        path += "?fieldManager=kubectl-client-side-apply"
        status, reply = plane.request("POST", path, {**body, "metadata": metadata})
        assert status in (201, 409), reply


def measure(command, env, runs):
    """Medians over whole processes. CPU time includes their children's, and not the server's."""
    return median([cost_of(command, env=env) for _ in range(runs)])


def show(what, cost, remark=""):
    print(
        f"{what:<48}{cost.wall:7.2f} s wall{cost.cpu:7.2f} s CPU{cost.megabytes:6.0f} MB  {remark}",
        flush=True,
    )


def compare_with_kubectl(plane, manifests, apps, runs):
    install(plane, fleet(apps))
    objects = list(fleet(apps, upgraded=True))
    manifests.write_text(as_list(objects))
    plan = json.loads(plane.run(REHEARSE, "-f", manifests, "-o", "json").stdout)["plan"]
    assert sum(step["action"] == "unchanged" for step in plan) == len(objects) - len(range(0, apps, 10))
    ours = measure([REHEARSE, "-f", manifests], plane.env, runs)
    show(f"kubectl rehearse, {len(objects):,} objects", ours)
    for flags in (["--server-side", "--dry-run=server"], ["--dry-run=server"]):
        extra = WITHOUT_MIGRATION if "--server-side" in flags else ()
        theirs = measure(
            [kubernetes_program("kubectl"), "apply", *flags, *extra, "-f", manifests], plane.env, 1
        )
        show(f"kubectl apply {' '.join(flags)}", theirs, f"{theirs.wall / ours.wall:.1f} times ours")


def time_a_snapshot(plane, manifests, apps, runs):
    install(plane, fleet(apps))
    objects = list(fleet(apps, upgraded=True))
    manifests.write_text(as_list(objects))
    snapshot = manifests.with_name("snapshot.json")
    taking = measure([REHEARSE, "snapshot", snapshot], plane.env, 1)
    show(f"snapshot, {len(objects):,} objects", taking, f"file of {snapshot.stat().st_size >> 20} MB")
    show("check against it", measure([REHEARSE, "-f", manifests, "--snapshot", snapshot], plane.env, runs))
    show("the same check, live", measure([REHEARSE, "-f", manifests], plane.env, runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--apps", type=int, default=200, help="for the comparison with kubectl")
    parser.add_argument("--snapshot-apps", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=5, help="of each check; kubectl runs once")
    options = parser.parse_args()
    with control_plane() as plane, tempfile.TemporaryDirectory() as folder:
        compare_with_kubectl(plane, Path(folder, "fleet.json"), options.apps, options.runs)
        time_a_snapshot(plane, Path(folder, "fleet.json"), options.snapshot_apps, options.runs)


if __name__ == "__main__":
    main()
