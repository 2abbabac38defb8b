"""What no real server can show: unknown values, a base revision, and settings that no API reports."""

from random import Random

import pytest

from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Unknown, without
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Request
from kube_rehearse.server.merge.json_merge import apply_patch
from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from kube_rehearse_schemas.openapi import schema_of
from tests.conformance.edits import edited, place
from tests.conformance.fields import fields_of
from tests.conformance.real import SURROUNDINGS
from tests.conformance.trials import SEEDS, read_objects, seeds
from tests.conformance.values import Values

VERSION = (1, 34)
WORKLOADS = {body["kind"] for body in read_objects(SEEDS / "workloads.yaml")} | {"CustomResourceDefinition"}
KINDS = [key for key in seeds() if key[1] not in WORKLOADS and not BUILTIN_KINDS[key].removed]
NAMESPACES = [body for body in read_objects(SURROUNDINGS) if body["kind"] == "Namespace"]


def seed(kind, name):
    bodies = (body for key in KINDS if key[1] == kind for body in seeds()[key])
    return without(next(body for body in bodies if body["metadata"]["name"] == name), "status")


def write(server, body):
    resource = server.catalog.map(body["apiVersion"], body["kind"]).resource
    request, live = Request(resource, id_of(body), body, "kubectl"), server.get(resource, id_of(body))
    return server.replace(request, live, body) if live else server.create(request, body)


def server_with(*bodies, basis=Basis.BASE, version=VERSION):
    builder = ApiServer(ClusterState(basis, complete=True, version=version), accepts_all=True)
    for body in (*NAMESPACES, *bodies):
        write(builder, body)
    return ApiServer(builder.state)


def change(kind, name, patch, *others, **state):
    server = server_with(*others, seed(kind, name), **state)
    return write(server, apply_patch(seed(kind, name), patch))


def forces(outcome):
    return {refusal.force for refusal in outcome.refusals}


def hidden_in_turn(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for hidden in (Unknown("ENC[AES256]"), *hidden_in_turn(value[key])):
                copy = value.copy()
                copy[key] = hidden
                yield copy


def valid_manifests(key):
    values = Values(Random(1), {})
    bodies = [without(body, "status") for body in seeds()[key]]
    fields = [field for field in fields_of(schema_of(VERSION, *key)) if field[0].part != "metadata"]
    for field in values.random.sample(fields, min(len(fields), 12)):
        bodies.append(edited(bodies[0], [place(bodies[0], field, values)]))
    return [body for body in bodies if write(server_with(), body).action is Action.CREATE]


@pytest.mark.parametrize("key", KINDS, ids=" ".join)
def test_an_unknown_value_is_never_an_error(key):
    bodies = valid_manifests(key)
    assert bodies
    for body in bodies:
        states = server_with().state, server_with(body).state
        for fields in hidden_in_turn(without(body, "apiVersion", "kind", "metadata")):
            for state in states:
                outcome = write(ApiServer(state), {**body, **fields})
                assert outcome.action is not Action.REJECT, (fields, outcome.refusals)


def test_allocated_values_are_kept_though_a_base_does_not_know_them():
    assert change("Service", "local", {}).action is Action.UNCHANGED
    assert change("Service", "plain", {"spec": {"clusterIP": "10.96.0.9"}}).action is Action.UNKNOWN
    (refusal,) = change("Service", "plain", {"spec": {"clusterIP": "None"}}).refusals
    assert (refusal.reason, refusal.force) == (Reason.IMMUTABLE, Force.CERTAIN)


def test_a_setting_that_no_api_reports_makes_a_refusal_only_possible():
    low_port = {"spec": {"ports": [{"name": "http", "port": 80, "nodePort": 80}]}}
    assert forces(change("Service", "node-port", low_port, basis=Basis.LIVE)) == {Force.POSSIBLE}
    assert forces(change("Service", "node-port", low_port, basis=Basis.SNAPSHOT)) == {Force.CERTAIN}
    both_families = {"spec": {"ipFamilyPolicy": "RequireDualStack"}}
    assert not change("Service", "plain", both_families, basis=Basis.LIVE).refusals


def test_a_dual_stack_cluster_is_known_by_its_ranges():
    ranges = {"apiVersion": "networking.k8s.io/v1", "kind": "ServiceCIDR", "metadata": {"name": "kubernetes"}}
    server = server_with({**ranges, "spec": {"cidrs": ["fd00::/112", "10.96.0.0/16"]}}, basis=Basis.LIVE)
    service = apply_patch(seed("Service", "plain"), {"spec": {"ipFamilyPolicy": "RequireDualStack"}})
    assert write(server, service).after["spec"]["ipFamilies"] == ["IPv6", "IPv4"]
    assert write(server, seed("Service", "pinned")).action is Action.REJECT


@pytest.mark.parametrize(
    ("size", "version", "expected"),
    [("2Gi", VERSION, set()), ("500Mi", VERSION, {Force.POSSIBLE}), ("500Mi", (1, 31), {Force.CERTAIN})],
)
def test_a_claim_in_a_base_counts_as_bound(size, version, expected):
    patch = {"spec": {"resources": {"requests": {"storage": size}}}}
    assert forces(change("PersistentVolumeClaim", "fixed", patch, version=version)) == expected


def test_a_limit_range_bounds_a_claim():
    limits = apply_patch(seed("LimitRange", "claims"), {"metadata": {"namespace": "shop"}})
    patch = {"spec": {"resources": {"requests": {"storage": "6Gi"}}}}
    (refusal,) = change("PersistentVolumeClaim", "expanding", patch, limits).refusals
    assert refusal.message == "must be at most 5Gi, by LimitRange shop/claims"


@pytest.mark.parametrize(
    ("version", "expected"), [((1, 35), set()), ((1, 36), {Force.CERTAIN}), (None, {Force.POSSIBLE})]
)
def test_networks_are_read_strictly_from_1_36(version, expected):
    patch = {"spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.1/8"}}]}]}}
    assert forces(change("NetworkPolicy", "deny", patch, version=version)) == expected
