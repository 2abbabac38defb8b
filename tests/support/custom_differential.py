"""Sends generated CRDs and custom resources to a real server and to the model, and compares the answers.

python -m tests.support.custom_differential SEED CRDS [KUBERNETES]
"""

import json
import sys
import time
from collections import Counter
from random import Random

from kube_rehearse.model.objects import content_of, id_of
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Request
from tests.support.control_plane import control_plane
from tests.support.custom_kinds import Generator
from tests.support.programs import KUBERNETES

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
SET_BY_SERVER = ("uid", "creationTimestamp")
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


class Comparison:
    """Each write is a dry run. A verdict agrees if both refuse, or both would store the same object."""

    def __init__(self, plane):
        self.plane = plane
        self.counts = Counter()
        self.disagreements = []

    def write(self, label, path, body, *, old=None, crd=None, validate="Strict"):
        """Whether the real server accepts it."""
        target = f"{path}/{body['metadata']['name']}" if old else path
        query = f"?dryRun=All&fieldValidation={validate}"
        status, reply = self.plane.request("PUT" if old else "POST", target + query, body)
        outcome, unchecked = self._model(body, old, crd, validate.lower())
        refused, accepted = outcome.action is Action.REJECT, status < 300
        if accepted and refused:
            verdict = "false error"
        elif not accepted and not refused:
            verdict = "missed, said to be unchecked" if unchecked else "missed"
        elif accepted and _stored(reply) != _stored(outcome.after):
            verdict = "stored differently"
        else:
            verdict = "both accept" if accepted else "both refuse"
        self.counts[label, verdict] += 1
        if not verdict.startswith("both"):
            said = [(refusal.path, refusal.message) for refusal in outcome.refusals] or unchecked
            server = _stored(reply) if accepted else reply["message"]
            details = {"model": said or _stored(outcome.after), "server": server, "body": body}
            self.disagreements.append({"verdict": verdict, "label": label, **details, "old": old, "crd": crd})
        return accepted

    def _model(self, body, old, crd, validate):
        version = tuple(map(int, self.plane.version.split(".")))
        state = ClusterState(Basis.LIVE, complete=True, version=version)
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}
        for stored in filter(None, (namespace, crd, old)):
            state.put(id_of(stored), stored)
        server = ApiServer(state)
        resource = server.catalog.map(body["apiVersion"], body["kind"]).resource
        request = Request(resource, id_of(body), body, "test", validate)
        if old:
            return server.replace(request, server.get(resource, request.id), body), list(server.unchecked)
        return server.create(request, body), list(server.unchecked)


def _stored(body):
    content = content_of(body)
    metadata = {key: value for key, value in content["metadata"].items() if key not in SET_BY_SERVER}
    return _without_null_times({**content, "metadata": metadata})


def _without_null_times(value):
    """Servers before 1.34 write `creationTimestamp: null` into embedded metadata."""
    if isinstance(value, dict):
        return {k: _without_null_times(v) for k, v in value.items() if (k, v) != ("creationTimestamp", None)}
    return [_without_null_times(item) for item in value] if isinstance(value, list) else value


def definition(group, schema, *, status=False):
    """Version v0 takes anything, which stores objects that v1 would refuse."""
    strict = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    lax = {"name": "v0", "served": True, "storage": False, "schema": {"openAPIV3Schema": ANYTHING}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"things.{group}"},
        "spec": {
            "group": group,
            "scope": "Cluster",
            "names": {"kind": "Thing", "plural": "things"},
            "versions": [strict | ({"subresources": {"status": {}}} if status else {}), lax],
        },
    }


def established(plane, name):
    for _ in range(600):
        crd = plane.request("GET", f"{CRDS}/{name}")[1]
        conditions = {one["type"]: one["status"] for one in crd["status"]["conditions"] or ()}
        path = f"/apis/{crd['spec']['group']}/v1/things"
        if conditions.get("Established") == "True" and plane.request("GET", path)[0] != 404:
            return crd
        time.sleep(0.05)
    raise TimeoutError(f"{name} was not established")


def compare(plane, seed, crds):
    generator, comparison, names = Generator(Random(seed)), Comparison(plane), []
    for number in range(crds):
        crd = definition(f"s{seed}n{number}.example.com", generator.root(), status=generator.chance(0.5))
        if comparison.write("CRD create", CRDS, crd):
            plane.request("POST", CRDS, crd)
            names.append(crd["metadata"]["name"])
    for name in names:
        crd = established(plane, name)
        _compare_definitions(comparison, generator, crd)
        _compare_resources(comparison, generator, crd)
        plane.request("DELETE", f"{CRDS}/{name}")
    return comparison


def _compare_definitions(comparison, generator, crd):
    for _ in range(6):
        schema = generator.with_odd_keyword(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"])
        changed = definition(crd["spec"]["group"], schema, status=generator.chance(0.5))
        changed["metadata"]["resourceVersion"] = crd["metadata"]["resourceVersion"]
        comparison.write("CRD update", CRDS, changed, old=crd)


def _compare_resources(comparison, generator, crd):
    group, schema = crd["spec"]["group"], crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    path, plane = f"/apis/{group}/v1/things", comparison.plane

    def thing(name, version):
        content = {"spec": generator.value(schema["properties"]["spec"])} | generator.value(schema, 0)
        return {"apiVersion": f"{group}/{version}", "kind": "Thing", "metadata": {"name": name}, **content}

    for _ in range(15):
        validate = generator.pick(("Strict", "Ignore"))
        comparison.write("create", path, thing("new", "v1"), crd=crd, validate=validate)
    for name in "abcde":
        plane.request("POST", f"/apis/{group}/v0/things", thing(name, "v0"))
        status, old = plane.request("GET", f"{path}/{name}")
        for _ in range(6 if status == 200 else 0):
            comparison.write("update", path, generator.changed(old, schema), old=old, crd=crd)


if __name__ == "__main__":
    with control_plane(sys.argv[3] if len(sys.argv) > 3 else KUBERNETES, call_webhooks=False) as running:
        result = compare(running, int(sys.argv[1]), int(sys.argv[2]))
    for disagreement in result.disagreements:
        print(json.dumps(disagreement))
    for (label, verdict), number in sorted(result.counts.items()):
        print(f"{number:6} {label}: {verdict}", file=sys.stderr)
