import json
import shlex
import stat

import pytest

from kube_rehearse.helm2.apis import update_apis
from kube_rehearse.manifests.text import parse_documents
from tests.support import real_apply, tiller
from tests.support.cli import rehearse
from tests.support.programs import helm_program
from tests.support.record import write_dump

SETTINGS = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {colour: %s}\n"
OLD_WEB = """# Source: shop/templates/web.yaml
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: main, image: "web:1"}]
"""
WEB = OLD_WEB.replace("extensions/v1beta1", "apps/v1") + "  selector: {matchLabels: {app: web}}\n"
OLD_INGRESS = """apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: web}
spec:
  backend: {serviceName: web, servicePort: http}
  rules: [{http: {paths: [{path: /, backend: {serviceName: web, servicePort: 80}}]}}]
"""
OLD_POLICY = "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: web}\n"
HOOK = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: step, annotations: {helm.sh/hook: pre-upgrade}}\n"


def manifest(colour, *more):
    return "".join(f"\n---\n{text}" for text in (SETTINGS % colour, OLD_WEB, OLD_POLICY, *more))


RECORDS = [
    tiller.tiller_record(1, "SUPERSEDED", manifest("red", OLD_INGRESS)),
    tiller.tiller_record(
        2,
        "DEPLOYED",
        manifest("blue"),
        values="colour: blue\npassword: hunter2\n",
        hooks=[tiller.hook("step", HOOK, tiller.PRE_UPGRADE, weight=-5)],
    ),
]


def convert(tmp_path, records, *arguments):
    write_dump(records, tmp_path / "dump.json")
    state = ["--snapshot", "dump.json", "--assume-complete", "--kube-version", "1.34"]
    return rehearse("helm2-convert", "shop", *state, *arguments, cwd=tmp_path)


@pytest.mark.real
@pytest.mark.parametrize("major", [3, 4])
def test_helm_works_with_a_converted_release(plane, major, tmp_path, monkeypatch):
    for name in ("KUBECONFIG", "PATH", "HOME"):
        monkeypatch.setenv(name, plane.env[name])
    monkeypatch.setenv("HELM_BIN", str(helm_program(major)))

    def run(*command, **options):
        done = plane.run(*command, cwd=tmp_path, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def helm(*arguments):
        return run(helm_program(major), *arguments)

    def live(path):
        return plane.request("GET", path)[1]

    settings, web = (
        "/api/v1/namespaces/default/configmaps/settings",
        "/apis/apps/v1/namespaces/default/deployments/web",
    )
    run(
        "kubectl",
        "create",
        "-f",
        "-",
        input="\n---\n".join([SETTINGS % "blue", WEB, *map(json.dumps, RECORDS)]),
    )
    (tmp_path / "chart").mkdir()
    real_apply.write_chart(tmp_path / "chart", [SETTINGS % "green", WEB])
    untouched = live(web)

    done = rehearse("helm2-convert", "shop", "--out", "new records.json", "--chart", "chart", cwd=tmp_path)

    assert done.status == 0, done.out + done.err
    create, clean_up = (shlex.split(line) for line in done.out.splitlines() if line.startswith("  kubectl "))
    run(*create)
    assert live(web) == untouched
    [listed] = json.loads(helm("list", "-o", "json"))
    assert (listed["name"], listed["revision"], listed["chart"]) == ("shop", "2", "shop-0.2.0")
    history = json.loads(helm("history", "shop", "-o", "json"))
    assert [(h["status"], h["description"]) for h in history] == [
        ("superseded", "Step 1"),
        ("deployed", "Step 2"),
    ]
    assert json.loads(helm("get", "values", "shop", "-o", "json")) == {
        "colour": "blue",
        "password": "hunter2",
    }
    assert HOOK in helm("get", "hooks", "shop")
    helm("upgrade", "shop", "./chart")
    assert live(settings)["data"] == {"colour": "green"}
    helm("rollback", "shop", "1")
    assert live(settings)["data"] == {"colour": "red"}
    assert live(web)["spec"] == untouched["spec"]
    assert "already exists" in rehearse("helm2-convert", "shop").err
    run(*clean_up)
    assert "holds no Helm 2 record" in rehearse("helm2-convert", "shop").err


def test_a_dry_run_lists_the_records_and_writes_nothing(tmp_path):
    done = convert(tmp_path, RECORDS)
    assert done.status == 0
    assert (
        "Secret default/sh.helm.release.v1.shop.v2 (deployed), from ConfigMap kube-system/shop.v2" in done.out
    )
    assert "Deployment web: extensions/v1beta1 becomes apps/v1" in done.out
    assert "hunter2" not in done.out
    assert [path.name for path in tmp_path.iterdir()] == ["dump.json"]


def test_the_file_is_private(tmp_path):
    assert convert(tmp_path, RECORDS, "--out", "out.json").status == 0
    assert stat.S_IMODE((tmp_path / "out.json").stat().st_mode) == 0o600


def test_the_first_upgrade_is_rehearsed(tmp_path):
    (tmp_path / "new.yaml").write_text(WEB.replace("app: web", "app: shop"))
    live = parse_documents(WEB.replace("{name: web}", "{name: web, namespace: default}"), "web")
    done = convert(tmp_path, [*RECORDS, *live], "-f", "new.yaml")
    assert done.status == 1
    assert "immutable-selector" in done.out
    assert "helm-ownership" not in done.out


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({**tiller.tiller_record(3, "FAILED", ""), "data": {"release": "AAAA"}}, "shop.v3 cannot be decoded"),
        (tiller.tiller_record(3, "FAILED", "a: ["), "manifest is not YAML"),
        (tiller.tiller_record(3, "FAILED", "", values="- a list"), "values are not a map"),
        (tiller.tiller_record(1, "DEPLOYED", "", stored_in="team"), "--tiller-namespace"),
    ],
)
def test_a_doubtful_revision_stops_it(tmp_path, extra, message):
    done = convert(tmp_path, [*RECORDS, extra], "--out", "out.json")
    assert (done.status, message in done.err) == (2, True), done.err
    assert not (tmp_path / "out.json").exists()


def test_one_of_several_tillers_can_be_chosen(tmp_path):
    other = tiller.tiller_record(7, "DELETED", "", stored_in="team")
    done = convert(tmp_path, [*RECORDS, other], "--tiller-namespace", "team")
    assert "shop.v7 (uninstalled)" in done.out
    assert "kube-system" not in done.out


def test_only_removed_apis_are_rewritten():
    budget = "# kept\napiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\n"
    text = f"---\n{SETTINGS % 'red'}---\n{budget}"
    assert update_apis(text, (1, 24)) == (text, [])
    assert update_apis(text, (1, 25)).text == text.replace("policy/v1beta1", "policy/v1")


def test_a_rewritten_document_has_no_surrogate_escapes_which_helm_cannot_read():
    text = update_apis(OLD_WEB.replace("{name: web}", "{name: web, annotations: {a: 🚀}}"), (1, 34)).text
    assert '"matchLabels"' in text
    assert '"a": "🚀"' in text
