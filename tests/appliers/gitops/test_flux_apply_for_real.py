"""Generated applies, made by the flux program on a real server and by our applier.

Flux applies an object, another manager may change it, and Flux applies an edited copy.
REHEARSE_EXAMPLES=200 makes a long run.
"""

import os
from collections import Counter
from itertools import count

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kube_rehearse.model.changes import changes
from kube_rehearse.model.objects import content_of, id_of
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import dig, with_value, without
from kube_rehearse.server.builtin.scalars import scalar_for
from kube_rehearse_schemas.openapi import schema_of
from tests.conformance.trials import SEEDS, read_objects, seeds
from tests.support.flux_program import (
    CONTROLLER,
    OWNER_LABELS,
    PROGRAM,
    flux_apply,
    object_path,
    with_manager_renamed,
)
from tests.support.gitops import cluster, run

pytestmark = pytest.mark.real

EXAMPLES = int(os.environ.get("REHEARSE_EXAMPLES", 12))
KINDS = """
    ConfigMap Secret Service Deployment StatefulSet DaemonSet Job CronJob PersistentVolumeClaim Ingress
    NetworkPolicy HorizontalPodAutoscaler PodDisruptionBudget ServiceAccount Role RoleBinding
""".split()  # noqa: SIM905
BODIES = [body for (_, kind), bodies in seeds().items() if kind in KINDS for body in bodies]
SET_BY_THE_SERVER = ("uid", "creationTimestamp")
DROP = object()
NUMBERS = count()


def places(value, schema, path=()):
    """Each field that a mapping of the object has or could have, with its schema."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from places(item, schema.get("items", {}), (*path, index))
    elif isinstance(value, dict):
        inner = schema.get("additionalProperties", {})
        for key, child in schema.get("properties", dict.fromkeys(value, inner)).items():
            if path or key not in ("apiVersion", "kind", "metadata", "status"):
                yield (*path, key), child
                yield from places(value.get(key), child, (*path, key))


def edited(value, path, new):
    key, *rest = path
    copy = value.copy()
    if rest:
        copy[key] = edited(value[key], rest, new)
    elif new is DROP:
        copy.pop(key, None)
    else:
        copy[key] = new
    return copy


def empty_and_other(schema):
    if scalar := scalar_for(schema):
        return scalar.zero, {bool: True, int: 2, str: "2"}.get(type(scalar.zero))
    return ([] if "items" in schema else {}), DROP


def edit_of(body, random):
    """A field, a value for Flux to send, and one for another manager to set."""
    found = list(places(body, schema_of((1, 34), body["apiVersion"], body["kind"])))
    present = [(path, schema) for path, schema in found if dig(body, *path) is not None]
    simple = [(path, schema) for path, schema in found if schema.get("type") in ("boolean", "integer")]
    path, schema = random.choice(random.choice((found, present, simple, simple)) or found)
    empty, other = empty_and_other(schema)
    if random.random() < 0.1:
        return random.choice(((("metadata", "finalizers"), ["a.b/c"], DROP), ((*path[:-1], "typo"), 1, DROP)))
    return path, random.choice((empty, empty, empty, None, DROP, other)), other


def test_we_apply_what_the_flux_program_applies(plane_without_webhooks):
    plane, verdicts = plane_without_webhooks, Counter()
    assert flux_apply(plane, read_objects(SEEDS.parent / "surroundings.yaml")[:1]).returncode == 0
    surroundings = [plane.request("GET", "/api/v1/namespaces/shop")[1]]

    def read(path):
        status, body = plane.request("GET", path)
        return with_manager_renamed(body, PROGRAM, CONTROLLER) if status == 200 else None

    def compare(body):
        path = object_path(plane, body)
        before = read(path)
        rehearsal = run("flux", [body], cluster(*surroundings, *filter(None, [before])))
        done, (step,) = flux_apply(plane, [body]), rehearsal.steps
        verdicts[str(step.action)] += 1
        assert (step.action is Action.REJECT) == bool(done.returncode), (body, step.refusals, done.stderr)
        if not done.returncode:
            assert (step.action is Action.UNCHANGED) == done.stdout.endswith("unchanged\n"), body
            differences = changes(content_of(read(path)), content_of(rehearsal.after.get(id_of(body))))
            assert [
                c for c in differences if c.certain and not str(c.path[-1]).endswith(SET_BY_THE_SERVER)
            ] == [], body

    @settings(max_examples=EXAMPLES // 2, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def play(random):
        body = without(random.choice(BODIES), "status")
        body = with_value(body, ("metadata", "name"), f"generated-{next(NUMBERS)}")
        body = with_value(body, ("metadata", "labels"), OWNER_LABELS)
        field, value, other = edit_of(body, random)
        compare(edited(body, field, value) if random.random() < 0.3 else body)
        path = object_path(plane, body)
        status, live = plane.request("GET", path)
        if status == 200 and random.random() < 0.7 and isinstance(dig(live, *field[:-1]), dict):
            plane.request("PUT", f"{path}?fieldManager=operator", edited(live, field, other))
        if random.random() < 0.5:
            body = with_value(body, ("metadata", "annotations", "revision"), "2")
        compare(edited(body, field, value))
        # Nothing may stay behind, as a Service would keep its address.
        plane.request("DELETE", f"{path}?propagationPolicy=Background")
        plane.request("PATCH", path, {"metadata": {"finalizers": None}}, "application/merge-patch+json")

    play()
    print(dict(verdicts))
    assert verdicts["create"] and len(verdicts) > 1
