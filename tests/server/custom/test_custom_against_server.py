import pytest

from kube_rehearse.model.objects import content_of
from kube_rehearse.model.values import dig, with_value
from kube_rehearse.server.custom.autoscalers import convert
from tests.support.custom_differential import ANYTHING, CRDS, Comparison, compare, definition, established

pytestmark = pytest.mark.real

SERVICE = {"service": {"name": "convert", "namespace": "default"}}
SCHEMA = {"openAPIV3Schema": {"type": "object", "properties": {"a": {"type": "string"}, "b": ANYTHING}}}


def webhook(client, versions=("v1",)):
    return {
        "strategy": "Webhook",
        "webhook": {"clientConfig": client, "conversionReviewVersions": list(versions)},
    }


def version(**fields):
    return [{"name": "v1", "served": True, "storage": True, "schema": SCHEMA, **fields}]


SPEC_VALUES = {
    ("scope",): ["Namespaced", "cluster", ""],
    ("group",): ["other.example.com"],
    ("preserveUnknownFields",): [True, False],
    ("names", "kind"): ["Other", "a b"],
    ("names", "singular"): ["thing", "Thing", "one"],
    ("names", "listKind"): ["Thing", "ThingList"],
    ("names", "shortNames"): [["th"], ["1"], []],
    ("conversion",): [
        *({"strategy": name} for name in ("None", "Webhook", "none")),
        {"strategy": "None", "webhook": {}},
        webhook(SERVICE) | {"strategy": "None"},
        *(webhook(SERVICE, names) for names in (["v1"], ["v2"], [], ["v1", "v1"])),
        *(webhook(SERVICE | {"caBundle": bundle}) for bundle in ("Cg==", "", "not base64")),
        *(webhook({"service": SERVICE["service"] | {"path": path}}) for path in ("/", "/a/", "a", "/A")),
        *(webhook({"url": url}) for url in ("http://127.0.0.1", "https://127.0.0.1/?a", "https://127.0.0.1")),
        webhook({}),
    ],
    ("versions",): [
        [],
        version(),
        version() * 2,
        *(version(name=name) for name in ("v2", "V1")),
        version(storage=False),
        version(schema=None),
        *(version(deprecated=flag, deprecationWarning="old") for flag in (True, False)),
        *(version(selectableFields=[{"jsonPath": path}]) for path in (".a", ".b", ".c", "a")),
        version(subresources={"scale": {"specReplicasPath": ".a", "statusReplicasPath": ".status.a"}}),
        version(subresources={"scale": {"specReplicasPath": ".spec.a", "statusReplicasPath": ".status.a"}}),
        *(
            version(additionalPrinterColumns=[{"name": "A", "type": kind, "jsonPath": path, "priority": 0}])
            for kind, path in (("string", ".a"), ("text", ".a"), ("date", "a"))
        ),
    ],
}


def test_generated_definitions_and_resources(plane_without_webhooks):
    comparison = compare(plane_without_webhooks, seed=7, crds=8)
    assert [found for found in comparison.disagreements if "unchecked" not in found["verdict"]] == []
    for label in ("CRD update", "create", "update"):
        assert comparison.counts[label, "both accept"] and comparison.counts[label, "both refuse"]


def test_fields_of_a_definition(plane_without_webhooks):
    plane, comparison = plane_without_webhooks, Comparison(plane_without_webhooks)
    manifest = definition("fields.example.com", ANYTHING)
    variants = [
        with_value(manifest, ("spec", *path), one) for path in SPEC_VALUES for one in SPEC_VALUES[path]
    ]
    for variant in variants:
        comparison.write("create", CRDS, variant)
    for approval in ("", "yes", "unapproved, experimental", "https://example.com/1"):
        annotations = {"api-approved.kubernetes.io": approval}
        protected = with_value(definition("a.k8s.io", ANYTHING), ("metadata", "annotations"), annotations)
        comparison.write("create", CRDS, protected)
    plane.request("POST", CRDS, manifest)
    old = established(plane, manifest["metadata"]["name"])
    for variant in variants:
        comparison.write("update", CRDS, {**variant, "metadata": old["metadata"]}, old=old)
    assert comparison.disagreements == []
    assert comparison.counts["update", "both accept"] < comparison.counts["create", "both accept"]


def test_the_default_of_an_integer_or_string(plane_without_webhooks):
    comparison = Comparison(plane_without_webhooks)
    ruled = {"x-kubernetes-validations": [{"rule": "type(self) == int ? self > 1 : self == 'a'"}]}
    for more in ({}, {"type": "boolean"}, {"type": "integer"}, {"type": "string"}, ruled):
        field = {"x-kubernetes-int-or-string": True, **more}
        for value in (1, 2, "a", "b") if more is ruled else (False, 1, "a", {}, 1.5):
            holder = {"type": "object", "properties": {"port": field}, "default": {"port": value}}
            for schema in (field | {"default": value}, holder):
                root = {"type": "object", "properties": {"spec": schema}}
                comparison.write("create", CRDS, definition("defaults.example.com", root))
    assert comparison.disagreements == []
    assert comparison.counts["create", "both accept"] and comparison.counts["create", "both refuse"]


def test_host_names(plane_without_webhooks):
    plane, comparison = plane_without_webhooks, Comparison(plane_without_webhooks)
    root = {"type": "object", "properties": {"host": {"type": "string", "format": "hostname"}}}
    plane.request("POST", CRDS, definition("hosts.example.com", root))
    crd = established(plane, "things.hosts.example.com")
    for host in ("localhost", "a-b", "ab-c", "a.bc", "a.b", "a.b1", "a.b-c", "a.éé", "a.bc.", "10.0.0.12"):
        body = {
            "apiVersion": "hosts.example.com/v1",
            "kind": "Thing",
            "metadata": {"name": "a"},
            "host": host,
        }
        comparison.write("create", "/apis/hosts.example.com/v1/things", body, crd=crd)
    assert comparison.disagreements == []
    assert comparison.counts["create", "both accept"] == 4


def metric(source, **fields):
    return {"type": source[0].upper() + source[1:], source: fields}


CPU = metric("resource", name="cpu", target={"type": "Utilization", "averageUtilization": 60})
AVERAGE, TOTAL = {"type": "AverageValue", "averageValue": "1k"}, {"type": "Value", "value": "3"}
SELECTED = {"name": "load", "selector": {"matchLabels": {"a": "b"}}}
OBJECT = {"kind": "Service", "name": "web", "apiVersion": "v1"}


@pytest.mark.parametrize(
    "spec",
    [
        {},
        {"metrics": [CPU], "behavior": {"scaleDown": {"stabilizationWindowSeconds": 60}}},
        {"metrics": [CPU, metric("resource", name="memory", target=AVERAGE)]},
        {"metrics": [metric("containerResource", name="cpu", container="a", target=AVERAGE)]},
        {"metrics": [metric("pods", metric=SELECTED, target=AVERAGE)]},
        {"metrics": [metric("external", metric=SELECTED, target=one) for one in (AVERAGE, TOTAL)]},
        {"metrics": [metric("object", describedObject=OBJECT, metric=SELECTED, target=TOTAL)]},
        {"metrics": [metric("object", describedObject=OBJECT, metric=SELECTED, target=TOTAL | AVERAGE)]},
    ],
)
def test_autoscalers_convert_as_on_the_server(plane_without_webhooks, spec):
    def call(method, api, name, body=None):
        path = f"/apis/autoscaling/{api}/namespaces/default/horizontalpodautoscalers{name}"
        status, reply = plane_without_webhooks.request(method, path, body)
        assert status < 300, reply
        return reply

    target = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "maxReplicas": 3,
    }
    as_v2 = call("POST", "v2", "", {"metadata": {"name": "web"}, "spec": target | spec})
    as_v1 = call("GET", "v1", "/web")
    assert content_of(convert(as_v2, "v1", (1, 34))) == content_of(as_v1)
    call("PUT", "v1", "/web", as_v1)
    assert dig(convert(as_v1, "v2", (1, 34)), "spec") == dig(call("GET", "v2", "/web"), "spec")
