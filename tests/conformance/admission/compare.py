"""Sends the same writes to a real server and to the model, and compares their admission verdicts."""

import http.client
import json
import ssl
import time
from random import Random
from typing import NamedTuple

from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Cause, Force, Reason
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import dig_maps, with_value, without
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Request
from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from tests.conformance.admission.objects import thing
from tests.conformance.admission.worlds import ADMISSION, FAMILIES, RBAC
from tests.conformance.real import path_of
from tests.support.controllers import running

MANAGER = "tester"
CONTROLLER_FLAGS = (
    "--controllers=resourcequota,root-ca-cert-publisher,clusterrole-aggregation",
    "--kube-api-qps=500",
)
SHARED = [
    thing("scheduling.k8s.io/v1", "PriorityClass", "high", value=10),
    thing("scheduling.k8s.io/v1", "PriorityClass", "low", value=1),
    thing("node.k8s.io/v1", "RuntimeClass", "sandbox", handler="a", overhead={"podFixed": {"cpu": "250m"}}),
    with_value(
        thing("storage.k8s.io/v1", "StorageClass", "fast", provisioner="example.com/none"),
        ("metadata", "annotations", "storageclass.kubernetes.io/is-default-class"),
        "true",
    ),
]
READ_BACK = {
    "v1": "Namespace ConfigMap Secret Service ServiceAccount Pod PersistentVolumeClaim "
    "LimitRange ResourceQuota",
    "apps/v1": "Deployment",
    ADMISSION: "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
    RBAC: "Role ClusterRole RoleBinding ClusterRoleBinding",
}


class Verdict(NamedTuple):
    family: str
    body: dict
    real: str
    """`admitted`, `warned` or `denied`; `invalid` if validation refuses the write before admission does."""
    predicted: str
    """One of the same, or `unknown`; or what else differs."""
    message: str

    @property
    def is_false_error(self):
        return self.predicted in ("denied", "invalid") and self.real in ("admitted", "warned")


class Client:
    """Unlike the harness's own, it can act as another user, and it sees the server's warnings."""

    def __init__(self, plane):
        context = ssl._create_unverified_context()
        self._connection = http.client.HTTPSConnection("127.0.0.1", plane.port, timeout=60, context=context)

    def send(self, body, user=None, *, dry_run=False):
        headers = {"Authorization": "Bearer admin", "Content-Type": "application/apply-patch+yaml"}
        headers |= {"Impersonate-User": user} if user else {}
        path = path_of(body) + ("?dryRun=All&" if dry_run else "?")
        if "delete" in body:
            self._connection.request("DELETE", path, None, headers)
        else:
            self._connection.request(
                "PATCH", f"{path}fieldManager={MANAGER}&force=true", json.dumps(body), headers
            )
        reply = self._connection.getresponse()
        return reply.status, json.loads(reply.read()), reply.getheader("Warning", "")


def placed(body, namespace):
    is_namespaced = BUILTIN_KINDS[body["apiVersion"], body["kind"]].namespaced
    return with_value(body, ("metadata", "namespace"), namespace) if is_namespaced else body


def listed(plane, api_version, kind):
    head = {"apiVersion": api_version, "kind": kind}
    return [
        head | item
        for item in plane.request("GET", path_of(head | {"metadata": {}}, named=False))[1]["items"]
    ]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def namespaces_with_root_ca(plane):
    keys = map(id_of, listed(plane, "v1", "ConfigMap"))
    return {key.namespace for key in keys if key.name == "kube-root-ca.crt"}


def build(plane, worlds):
    """Returns once the controllers have counted each quota's usage and the last policy has effect."""
    client = Client(plane)

    def store(bodies, namespace=None):
        return all(client.send(placed(body, namespace))[0] < 300 for body in bodies)

    assert store(SHARED)
    for name, world in worlds.items():
        assert store(
            [thing("v1", "Namespace", name, world.labels), thing("v1", "ServiceAccount", "default")], name
        )
        store(world.existing, name)
    with running(plane, "kube-controller-manager", *CONTROLLER_FLAGS):
        wait_for(lambda: worlds.keys() <= namespaces_with_root_ca(plane))
        # A LimitRange whose bounds contradict each other is refused, and its world is left out.
        built = {name: world for name, world in worlds.items() if store(world.settings, name)}
        wait_for(
            lambda: all(
                one["status"].get("used", {}).keys() == one["spec"]["hard"].keys()
                for one in listed(plane, "v1", "ResourceQuota")
            )
        )
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["endpoints"]}
    policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false"}]}
    assert store([thing(ADMISSION, "ValidatingAdmissionPolicy", "last", spec=policy)])
    binding = {"policyName": "last", "validationActions": ["Deny"]}
    assert store([thing(ADMISSION, "ValidatingAdmissionPolicyBinding", "last", spec=binding)])
    wait_for(lambda: client.send(placed(thing("v1", "Endpoints", "a"), "default"), dry_run=True)[0] >= 400)
    return built


def state_of(plane, *, with_quota_status):
    state = ClusterState(Basis.SNAPSHOT, complete=True, version=tuple(map(int, plane.version.split("."))))
    kinds = [(version, kind) for version, words in READ_BACK.items() for kind in words.split()]
    for api_version, kind in {*kinds, *((body["apiVersion"], body["kind"]) for body in SHARED)}:
        for body in listed(plane, api_version, kind):
            state.put(
                id_of(body), body if with_quota_status or kind != "ResourceQuota" else without(body, "status")
            )
    return state


def predict(server, body, *, dry_run):
    resource, key = server.catalog.map(body["apiVersion"], body["kind"]).resource, id_of(body)
    if "delete" in body:
        return server.delete(key, body["apiVersion"])
    return server.apply(
        Request(resource, key, body, MANAGER, dry_run=dry_run), server.get(resource, key), force=True
    )


def judge(outcome, reply, real):
    """A policy's message and a LimitRange's defaults must be the real ones too."""
    if any(one.reason is Reason.FORBIDDEN for one in outcome.refusals):
        return "denied"
    if outcome.action is Action.REJECT:
        said = [
            one.message
            for one in outcome.refusals
            if one.cause is Cause.POLICY and one.force is Force.CERTAIN
        ]
        is_own = said and real == "denied" and not said[0].startswith(("`", "its ", "one of its"))
        if is_own and len(said) == 1 and not reply["message"].endswith(said[0]):
            return "another message"
        return "invalid" if real == "invalid" else "denied"
    if outcome.action is Action.UNKNOWN and outcome.refusals:
        return "unknown"
    for key in ("containers", "initContainers") if real == "admitted" else ():
        ours, theirs = (
            [one["resources"] for one in dig_maps(side, "spec", key)] for side in (outcome.after, reply)
        )
        if ours != theirs:
            return "other resources"
    return "warned" if outcome.refusals else "admitted"


def verdicts(plane, seed, worlds_each, families=FAMILIES):
    chance = Random(seed)
    names = [(family, f"{family.replace('_', '-')}-{n}") for family in families for n in range(worlds_each)]
    worlds = build(plane, {name: FAMILIES[family](chance, name) for family, name in names})
    client = Client(plane)
    # Every other world goes without its quotas' status, so that the model counts the usage itself.
    states = [state_of(plane, with_quota_status=choice) for choice in (True, False)]
    for number, (family, name) in enumerate(one for one in names if one[1] in worlds):
        server, world = ApiServer(states[number % 2]), worlds[name]
        server.act_as(world.user)
        for body in (placed(one, name) for one in world.writes):
            # With the controllers stopped, nothing would give back what an update frees of a quota.
            dry_run = server.state.get(id_of(body)) is not None or family == "rights"
            code, reply, warning = client.send(body, world.user, dry_run=dry_run)
            message = reply.get("message", "") if code >= 400 else warning
            if code < 400:
                real = "warned" if "ValidatingAdmissionPolicy" in warning else "admitted"
            else:
                real = "invalid" if code == 422 and "ValidatingAdmissionPolicy" not in message else "denied"
            server.unchecked.clear()
            predicted = judge(predict(server, body, dry_run=dry_run), reply, real)
            if predicted != real and server.unchecked:
                predicted, message = "unknown", f"{message} {list(server.unchecked)}"
            yield Verdict(family, body, real, predicted, message)
