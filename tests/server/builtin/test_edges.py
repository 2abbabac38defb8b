"""The model and the real server agree on each write in edges.yaml: on the verdict, and on what is stored.

For other versions of the server: python -m tests.server.builtin.test_edges 1.25 1.31
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from kube_rehearse.model.values import without
from kube_rehearse.server.builtin.updates import differences
from tests.conformance.real import MERGE_PATCH, path_of
from tests.server.builtin.workloads import laid_over, workload, write
from tests.support.control_plane import control_plane

GENERATED = re.compile(r"(?<=kube-api-access-)\w{5}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def cases():
    text = Path(__file__).with_name("edges.yaml").read_text()
    for kinds, listed in YAML(typ="safe").load(text).items():
        for kind in kinds.split():
            yield from ((kind, case) for case in listed)


def spelt_out(case):
    return json.loads(re.sub(r"a\*(\d+)", lambda match: "a" * int(match[1]), json.dumps(case)))


def comparable(body, name):
    own = {key: body["metadata"].get(key) for key in ("labels", "annotations", "finalizers")}
    text = GENERATED.sub("", json.dumps({**without(body, "status"), "metadata": own}))
    return json.loads(text.replace(json.dumps(name), '"name"'))


def ask(plane, kind, case):
    """The manifest, the object that it meets, and the server's answer."""
    was, case = case.get("was"), without(case, "was")
    manifest, query = workload(kind, **case), "?dryRun=All&fieldValidation=Strict"
    if was is None:
        return manifest, None, plane.request("POST", path_of(manifest, named=False) + query, manifest)
    code, live = plane.request("POST", path_of(manifest, named=False), workload(kind, **was))
    assert code == 201, live
    manifest = workload(kind, **laid_over(was, case))
    if kind == "Pod":  # A merge patch replaces lists, which hold what admission added.
        manifest["spec"]["containers"] = [live["spec"]["containers"][0] | case.get("container", {})]
    answer = plane.request("PATCH", path_of(manifest) + query, manifest, MERGE_PATCH)
    plane.request("DELETE", path_of(manifest), {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
    return manifest, live, answer


def disagreement(plane, kind, case, verdicts):
    manifest, live, (code, reply) = ask(plane, kind, spelt_out(case))
    outcome = write(manifest, live, version=tuple(map(int, plane.version.split("."))))
    verdicts[code < 300] += 1
    if code >= 300:
        return None if outcome.refusals else f"the server says {reply['message']}"
    if outcome.refusals:
        return f"the model says {outcome.refusals[0].path} {outcome.refusals[0].message}"
    name = outcome.after["metadata"].get("name") or manifest["metadata"]["generateName"]
    real, model = comparable(reply, reply["metadata"]["name"]), comparable(outcome.after, name)
    return (
        None
        if without_nulls(real) == without_nulls(model)
        else f"stored: {[*differences(real, model)] or (real, model)}"
    )


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def disagreements(plane):
    account = {"metadata": {"name": "default"}}
    plane.request("POST", "/api/v1/namespaces/default/serviceaccounts", account)
    verdicts = Counter()
    found = [
        f"{kind} {case}: {why}"
        for kind, case in cases()
        if (why := disagreement(plane, kind, case, verdicts))
    ]
    assert min(verdicts[True], verdicts[False]) > 150
    return found


@pytest.mark.real
def test_the_model_agrees_with_the_server(plane):
    assert disagreements(plane) == []


if __name__ == "__main__":
    for version in sys.argv[1:]:
        with control_plane(version, call_webhooks=False) as started:
            print("\n".join(f"{version} {line}" for line in disagreements(started)))
