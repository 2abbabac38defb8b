"""Any value at any place of a pod or workload: no crash, and no refusal because of an unknown one."""

from random import Random

import pytest

from kube_rehearse.model.objects import id_of
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import Placeholder, Unknown, without
from kube_rehearse.server import kind_models
from kube_rehearse.server.builtin import kinds
from kube_rehearse.server.catalog import Catalog
from kube_rehearse.server.context import Context, Request
from tests.server.builtin.test_edges import cases
from tests.server.builtin.workloads import workload

ODD_VALUES = (None, "", "text", 0, -1, 1.5, True, [], [None], [[]], [{}], {}, {"a": None}, {"name": []})
SAMPLES = 1500


def review(manifest, old=None):
    state = ClusterState(Basis.SNAPSHOT, version=(1, 34))
    resource = Catalog(state, ()).map(manifest["apiVersion"], manifest["kind"]).resource
    request = Request(resource, id_of(manifest), manifest, "test")
    context = Context(resource, request.id, (1, 34), state, lambda *_: None)
    decoded, _, stored, faults = kind_models.decode(kinds, request, manifest, old, context)
    new = kinds.prepare(decoded, stored, context)
    return new, faults + kinds.validate(new, stored, context)


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        if path or key not in ("apiVersion", "kind"):
            yield (*path, key)
            yield from places(child, (*path, key))


def replaced(value, path, other):
    if not path:
        return other
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], other)
    return copy


@pytest.fixture(scope="module")
def accepted():
    """Valid manifests, each with what is stored for it."""
    manifests = (workload(kind, **without(case, "was")) for kind, case in cases())
    reviewed = ((manifest, *review(manifest)) for manifest in manifests)
    return [(manifest, stored) for manifest, stored, refusals in reviewed if not refusals]


def samples(accepted):
    random = Random(1)
    for manifest, stored in random.choices(accepted, k=SAMPLES):
        yield random, manifest, stored


def test_an_unknown_value_is_never_refused(accepted):
    for random, manifest, _ in samples(accepted):
        path = random.choice([place for place in places(manifest) if place != ("metadata",)])
        unknown = random.choice((Unknown("ENC[data]"), Placeholder("${VALUE}")))
        assert review(replaced(manifest, path, unknown))[1] == [], (manifest, path)


def test_no_manifest_causes_a_crash(accepted):
    refused = 0
    for random, manifest, stored in samples(accepted):
        odd = replaced(manifest, random.choice([*places(manifest)]), random.choice(ODD_VALUES))
        refused += bool(review(odd, random.choice((None, stored)))[1])
    assert refused > SAMPLES / 2


def test_no_stored_object_causes_a_crash(accepted):
    for random, _, stored in samples(accepted):
        odd = replaced(stored, random.choice([*places(stored)]), random.choice((*ODD_VALUES, Unknown("x"))))
        assert review(stored, odd)[0]["kind"] == stored["kind"]
