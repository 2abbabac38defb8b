"""Indexing webhooks and sharing their answers gives what asking every webhook about every write gives."""

import random

from kube_rehearse.appliers.common.client_side import apply_client_side
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.server.admission.backends import Backends
from kube_rehearse.server.admission.webhook_index import WebhookIndex
from kube_rehearse.server.admission.webhooks import webhooks_in
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Request
from tests.support.custom_differential import definition
from tests.support.kubectl_replay import applied, state_of
from tests.support.manifests import config_map, deployment, service, webhook_configuration

# So few that objects often meet, and are often written twice.
NAMES = "abc"
KEYS = ["team", "tier"]
RESOURCES = [["*"], ["*/*"], ["configmaps"], ["configmaps"], ["configmaps/*", "namespaces"], ["pods"]]


def labels(chance, keys=KEYS):
    return {key: chance.choice(NAMES) for key in chance.sample(keys, chance.randrange(3))}


def selector(chance, keys):
    term = {"key": chance.choice(keys), "operator": chance.choice(["In", "NotIn", "Exists", "DoesNotExist"])}
    if term["operator"].endswith("In"):
        term["values"] = chance.sample(NAMES, chance.randrange(1, 3))
    return chance.choice([{}, {"matchLabels": labels(chance, keys)}, {"matchExpressions": [term]}])


def any_object(chance, webhook_weight):
    name = chance.choice(NAMES)
    webhook = webhook_configuration(
        name,
        kind=chance.choice(["Validating", "Mutating"]),
        resources=chance.choice(RESOURCES),
        objectSelector=selector(chance, KEYS),
        namespaceSelector=selector(chance, [*KEYS, "kubernetes.io/metadata.name"]),
    )
    subject = config_map(f"c{chance.randrange(9)}", namespace=chance.choice(NAMES), labels=labels(chance))
    namespace = {
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": name, "labels": labels(chance)},
    }
    door = service(name, [{"port": 443}], selector={"app": chance.choice(NAMES)})
    door["metadata"]["namespace"] = "default"
    pods = deployment(name, namespace="default")
    pods["spec"]["replicas"] = chance.randrange(2)
    return chance.choices([webhook, namespace, door, pods, subject], [webhook_weight, 1, 1, 1, 4])[0]


def rehearsed(seed):
    chance = random.Random(seed)
    state = state_of(*(any_object(chance, 2) for _ in range(20)), complete=seed % 2 == 0)
    webhook_weight = chance.choice([0, 0.3, 1])
    new = [any_object(chance, webhook_weight) for _ in range(100)]
    server, outcomes = ApiServer(state, new), []
    for body in new:
        resource = server.catalog.map(body["apiVersion"], body["kind"]).resource
        outcomes.append(apply_client_side(server, Request(resource, id_of(body), body, "kubectl")))
        if chance.random() < 0.05:
            server.wait_until_ready()
    return outcomes, server.unchecked


def test_webhooks_that_come_and_change_between_writes(monkeypatch):
    seeds = range(60)
    quick = [rehearsed(seed) for seed in seeds]
    reasons = [refusal.reason for outcomes, _ in quick for one in outcomes for refusal in one.refusals]
    assert reasons.count(Reason.WEBHOOK_NOT_READY) > 100

    health = Backends.health
    monkeypatch.setattr(Backends, "health", lambda self, key: self._health.clear() or health(self, key))
    monkeypatch.setattr(WebhookIndex, "_fewest", lambda self, _: webhooks_in(self._state))
    monkeypatch.setattr(WebhookIndex, "class_of", lambda *_: object())
    for seed in seeds:
        assert quick[seed] == rehearsed(seed), seed


def test_a_rule_matches_once_the_crd_gains_its_version():
    without_v0, with_v0 = (definition("example.com", {"type": "object"}) for _ in range(2))
    del without_v0["spec"]["versions"][1]
    webhook = webhook_configuration("gone", resources=["things"])
    webhook["webhooks"][0]["rules"][0]["apiVersions"] = ["v0"]
    early, late = ({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": n}} for n in "ab")
    steps = applied(state_of(without_v0, webhook), early, with_v0, late).steps
    assert [step.action for step in steps] == ["create", "update", "reject"]
