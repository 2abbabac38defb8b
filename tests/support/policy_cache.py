"""The server compiles admission policies once a second, so a write of one takes effect that much later."""

import time
from uuid import uuid4

from tests.support.contents import api_path

API_VERSION = "admissionregistration.k8s.io/v1"
CONFIG_MAPS = "/api/v1/namespaces/default/configmaps?dryRun=All"


def await_policies(plane):
    """Once a policy that is written now refuses something, the server has seen every earlier write too."""
    name = f"probe-{uuid4().hex}"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}
    specs = {
        "validatingadmissionpolicies": {
            "matchConstraints": {"resourceRules": [rule | {"resourceNames": [name]}]},
            "validations": [{"expression": "false"}],
        },
        "validatingadmissionpolicybindings": {"policyName": name, "validationActions": ["Deny"]},
    }
    named = {"metadata": {"name": name}}
    for plural, spec in specs.items():
        plane.request("POST", api_path(API_VERSION, plural), named | {"spec": spec})
    assert any(plane.request("POST", CONFIG_MAPS, named)[0] == 422 or time.sleep(0.05) for _ in range(400))
    for plural in specs:
        plane.request("DELETE", api_path(API_VERSION, plural, None, name))
