import time

import pytest

from kube_rehearse.model.objects import Resource, id_of
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.server.cel.admission_requests import conditions_hold
from kube_rehearse.server.cel.cost import size_of
from kube_rehearse.server.cel.programs import Failure, evaluate
from kube_rehearse.server.context import Context
from tests.support.control_plane import free_port
from tests.support.custom_differential import CRDS, definition, established

pytestmark = [pytest.mark.real, pytest.mark.cel]

URLS = ("https://u@example.com:80/a/b?c=1&c=2", "https://[::1]/", "/a", "a", "http://a/%zz", "HTTP://A#b")
CASES = {
    "quantity(self).add(1).sub(quantity('500m')).compareTo(quantity('1.5')) == 0": ("1", "1000m", "2", "x"),
    "sign(quantity(self)) < 0 || quantity(self).asApproximateFloat() > 1000.0": ("-1", "1Ki", "1k"),
    "quantity(self).isInteger() && quantity(self).asInteger() > 5": ("50", "5k", "1", "500m"),
    "semver(self).compareTo(semver('1.0.0-alpha.2')) > 0": ("1.0.0", "1.0.0-alpha.10", "1.0.0-2", "1"),
    "url(self).getHost() == 'example.com:80' && url(self).getPort() == '80'": URLS,
    "url(self).getHostname() == '::1' || url(self).getScheme() == 'http'": URLS,
    "url(self).getEscapedPath() == '/a' || 'c' in url(self).getQuery()": URLS,
    "cidr('10.0.0.0/8').containsCIDR(self)": ("10.1.0.0/16", "10.0.0.0/7", "::/0", "10.0.0.1", "10.1.1.1/16"),
    "string(cidr(self).ip()) == '10.0.0.1'": ("10.0.0.1/8", "10.0.0.0/8"),
    "ip(self).isLinkLocalUnicast() || ip(self).isUnspecified()": ("169.254.1.1", "fe80::1", "::", "8.8.8.8"),
    "self.findAll('[0-9]+', 2).map(n, int(n)).max() == 2": ("1 2 3", "3", "none"),
    "[self.size(), 2, 1].lastIndexOf(self.size()) == 2": ("a", "ab", "abc"),
    "sets.intersects([self], ['a', 'b']) && !sets.equivalent([self, self], ['a'])": ("a", "b", "c"),
    "!format.qualifiedName().validate(self).hasValue()": ("a.b/C", "a/b/c", ""),
    "'%s-%d'.format([self.upperAscii(), self.size()]) == 'Aé-2'": ("aé", "ab"),
    "self.charAt(1) == 'b' && self.substring(1).indexOf('c') == 1": ("abc", "éb"),
    "duration(self) > duration('1m')": ("61s", "1m", "1d", "1", "", "+.5h"),
}


def test_library_functions(plane_without_webhooks):
    plane = plane_without_webhooks
    fields = {
        f"f{number}": {"type": "string", "maxLength": 40, "x-kubernetes-validations": [{"rule": rule}]}
        for number, rule in enumerate(CASES)
    }
    crd = definition("cel.example.com", {"type": "object", "properties": fields})
    status, reply = plane.request("POST", CRDS, crd)
    assert status == 201, reply["message"]
    established(plane, "things.cel.example.com")
    path = "/apis/cel.example.com/v1/things/a?dryRun=All&fieldManager=test"
    ours, theirs = {}, {}
    for field, (rule, texts) in zip(fields, CASES.items(), strict=True):
        for text in texts:
            body = {
                "apiVersion": "cel.example.com/v1",
                "kind": "Thing",
                "metadata": {"name": "a"},
                field: text,
            }
            status, reply = plane.request("PATCH", path, body, "application/apply-patch+yaml")
            assert status in (201, 422), reply
            theirs[rule, text] = status < 300 or ("evaluating rule" in reply["message"] and "error")
            result = evaluate(rule, {"self": text}, size_of(text))
            ours[rule, text] = "error" if isinstance(result, Failure) else result
    assert ours == theirs


CONDITIONS = (
    "request.operation == 'CREATE' && oldObject == null && request.namespace == 'default'",
    "request.resource.resource == 'configmaps' && request.kind.group == ''",
    "object.metadata.?labels['skip'].orValue('') != 'yes'",
    "!has(object.data) || !object.data.exists(key, key.startsWith('skip'))",
    "request.name != 'skipped'",
)


def test_match_conditions(plane):
    conditions = [{"name": f"c{number}", "expression": text} for number, text in enumerate(CONDITIONS)]
    webhook = {
        "name": "down.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{free_port()}"},
        "rules": [
            {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["*"]}
        ],
        "matchConditions": conditions,
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    configuration = {"metadata": {"name": "conditions"}, "webhooks": [webhook]}
    plane.request(
        "POST", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", configuration
    )

    def config_map(name="a", labels=None, **data):
        metadata = {"name": name, "namespace": "default", **({"labels": labels} if labels else {})}
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": "", **data}}

    def is_intercepted(body):
        return plane.request("POST", "/api/v1/namespaces/default/configmaps?dryRun=All", body)[0] == 500

    assert any(is_intercepted(config_map()) or time.sleep(0.1) for _ in range(100))
    resource = Resource("", "v1", "ConfigMap", "configmaps", True)
    for body in (
        config_map(),
        config_map("skipped"),
        config_map(labels={"skip": "yes"}),
        config_map(skip=""),
    ):
        context = Context(resource, id_of(body), (1, 34), ClusterState(Basis.LIVE), print)
        ours = conditions_hold(conditions, new=body, old=None, operation="CREATE", context=context)
        assert ours is is_intercepted(body)
