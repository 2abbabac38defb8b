"""What the reader passes over is said, and what a real client refuses is an error."""

import pytest

from tests.support.cli import rehearse
from tests.support.manifests import config_map, deployment, write

ENCRYPTED = "ENC[AES256_GCM,data:x,iv:x,tag:x,type:str]"
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}}


@pytest.fixture
def check(tmp_path):
    write(
        tmp_path / "cluster.json", {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}
    )

    def run(body, *flags):
        write(tmp_path / "app.json", body, config_map("other"))
        state = ("--snapshot", "cluster.json", "--assume-complete", "--kube-version", "1.34")
        return rehearse("-f", "app.json", *state, "-o", "json", *flags, cwd=tmp_path).report

    return run


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (config_map("${APP}"), "${VAR}"),
        (deployment(image="web:${TAG}"), "${VAR}"),
        ({**deployment(), "spec": {**deployment()["spec"], "replicas": "${REPLICAS}"}}, "${VAR}"),
        ({**SECRET, "stringData": {"a": "${PASSWORD}"}}, "${VAR}"),
        ({**SECRET, "data": {"a": ENCRYPTED}, "sops": {}}, "SOPS"),
        ({**SECRET, "stringData": {"a": ENCRYPTED}, "sops": {}}, "SOPS"),
        ({**SECRET, "data": {"a": "<path:kv/data/db#password>"}}, "argocd-vault-plugin"),
        (config_map("<name>", annotations={"avp.kubernetes.io/path": "kv/data/db"}), "argocd-vault-plugin"),
        ({"apiVersion": ENCRYPTED, "kind": ENCRYPTED, "sops": {}}, "SOPS encrypted whole"),
    ],
)
def test_a_value_that_cannot_be_seen_is_listed_as_not_checked(check, body, said):
    report = check(body)
    assert report["findings"] == []
    assert any(said in entry["what"] for entry in report["notChecked"])


@pytest.mark.parametrize(
    "body", [config_map(data={"run.sh": "cd ${HOME}"}), deployment(container={"args": ["cd ${HOME}"]})]
)
def test_a_shell_variable_in_a_script_is_not_worth_a_word(check, body):
    assert check(body)["notChecked"] == []


UNVERSIONED = {"kind": "List", "items": [config_map()]}


@pytest.mark.parametrize("body", [UNVERSIONED, {"apiVersion": "v1", "kind": "List", "items": [UNVERSIONED]}])
def test_a_list_needs_an_api_version_where_the_client_validates(check, body):
    assert [(one["rule"], one["severity"]) for one in check(body)["findings"]] == [
        ("not-a-manifest", "error")
    ]
    assert check(body, "--validate=false")["findings"] == []


@pytest.mark.parametrize("namespace", [1234, True, ["a"]])
def test_a_namespace_must_be_text(check, namespace):
    (finding,) = check(config_map(namespace=namespace))["findings"]
    assert (finding["severity"], finding["field"]) == ("error", "metadata.namespace")
