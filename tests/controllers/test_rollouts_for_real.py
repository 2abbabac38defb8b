"""Random rollouts, each in a namespace of its own, under the real controllers and the real scheduler.

REHEARSE_EXAMPLES=60 makes it a longer search, and REHEARSE_SEED another one.
"""

import os
import random

import pytest

from kube_rehearse.model.objects import ObjectId
from tests.support.cli import rehearse
from tests.support.controllers import MERGE
from tests.support.manifests import deployment, write
from tests.support.record import write_dump
from tests.support.rollouts import EVENTS, add_nodes, running_controllers, settle
from tests.support.scenarios import dump_flags

pytestmark = pytest.mark.real

EXAMPLES = int(os.environ.get("REHEARSE_EXAMPLES", 10))
HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class Example:
    """One workload at two revisions, with one thing that may hold it back."""

    def __init__(self, number, chance):
        self.number, self.chance, self.namespace = number, chance, f"n{number}"
        self.kind = chance.choice(["Deployment"] * 4 + ["StatefulSet", "DaemonSet"])
        self.surroundings = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}}]
        strategy, replicas = self._strategy(), chance.randint(1, 3)
        self.before = self._workload(1, replicas, strategy)
        self.after = self._workload(
            chance.choice([1, 2, 2, 2]), max(1, replicas + chance.choice([-1, 0, 0, 1])), strategy
        )
        constraints = [self.quota, self.host_port, self.requests, self.node_selector]
        constraints += [] if self.kind == "DaemonSet" else [self.anti_affinity, self.quota]
        self.constraint = chance.choice(constraints)
        self.constraint(*(one["spec"]["template"]["spec"] for one in (self.before, self.after)))

    def _strategy(self):
        if self.kind == "StatefulSet":
            return {}
        if self.kind == "DaemonSet":
            surge = self.chance.randint(0, 1)
            return {"updateStrategy": {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": 1 - surge}}}
        limits = [{}, {}, {"maxUnavailable": 1}, {"maxUnavailable": "50%"}, {"maxSurge": 0}, {"maxSurge": 2}]
        return {
            "strategy": self.chance.choice(
                [{"type": "Recreate"}, *({"rollingUpdate": one} for one in limits)]
            )
        }

    def _workload(self, version, replicas, strategy):
        body = deployment(image=f"example.com/web:{version}", namespace=self.namespace)
        body["spec"] |= strategy | ({} if self.kind == "DaemonSet" else {"replicas": replicas})
        return {**body, "kind": self.kind}

    def quota(self, old, new):
        each, pods = self.chance.randint(1, 3), self.before["spec"].get("replicas", 3)
        for spec, amount in ((old, each), (new, max(1, each + self.chance.choice([-1, 0, 0, 1])))):
            spec["containers"][0]["resources"] = {"requests": {"memory": f"{amount}Mi"}}
        hard = {"requests.memory": f"{each * pods + self.chance.randint(0, 3)}Mi"}
        metadata = {"name": "quota", "namespace": self.namespace}
        self.surroundings.append(
            {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}}
        )

    def host_port(self, old, new):
        for spec, offset in ((old, 0), (new, self.chance.choice([0, 0, 1000]))):
            spec["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 2000 + self.number + offset}]

    def requests(self, old, new):
        """Each node has four of a resource that only this example uses."""
        each = self.chance.choice([2, 3, 4])
        for spec, amount in ((old, each), (new, self.chance.choice([each, each, 5]))):
            spec["containers"][0]["resources"] = {"limits": {f"example.com/r{self.number}": amount}}

    def node_selector(self, _, new):
        new["nodeSelector"] = {HOSTNAME: self.chance.choice(["node-a", "node-x"])}

    def anti_affinity(self, old, new):
        term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "web"}}}
        if self.kind == "Deployment" and self.chance.random() < 0.3:
            term["matchLabelKeys"] = ["pod-template-hash"]
        old["affinity"] = new["affinity"] = {"podAntiAffinity": {REQUIRED: [term]}}


def test_a_rollout_stalls_where_the_model_says(running_planes, tmp_path):
    chance = random.Random(int(os.environ.get("REHEARSE_SEED", 1)))
    examples = [Example(number, chance) for number in range(EXAMPLES)]
    contents = running_planes(False)
    plane = contents.plane
    after = write(tmp_path / "after.yaml", *(one.after for one in examples))
    try:
        with running_controllers(plane):
            add_nodes(plane)
            settle(plane)
            resources = {f"example.com/r{number}": "4" for number in range(EXAMPLES)}
            for zone in "abc":
                status = {"status": {"capacity": resources, "allocatable": resources}}
                plane.request("PATCH", f"/api/v1/nodes/node-{zone}/status", status, MERGE)
            for objects in (
                [item for one in examples for item in one.surroundings],
                [one.before for one in examples],
            ):
                assert plane.kubectl("apply", "-f", write(tmp_path / "before.yaml", *objects)).returncode == 0
                assert settle(plane) == {}
            write_dump(contents.added(), tmp_path / "dump.json")
            assert plane.kubectl("apply", "-f", after).returncode == 0
            stalled = settle(plane)
    finally:
        contents.wipe()
    report = rehearse("-o", "json", "-f", after, *dump_flags(tmp_path / "dump.json")).report
    predicted = {f["object"]["namespace"]: f for f in report["findings"] if f["rule"] in EVENTS}
    wrong = []
    for one in examples:
        finding = predicted.get(one.namespace)
        real = stalled.get(ObjectId("apps", one.kind, one.namespace, "web"))
        if (finding and EVENTS[finding["rule"]]) != (real and real[0]):
            wrong.append((finding and finding["message"], real, one.before, one.after, one.surroundings))
    print(f"{len(examples)} rollouts, {len(stalled)} stalled, {len(wrong)} predicted wrongly")
    assert wrong == []
    assert 0 < len(stalled) < len(examples)
