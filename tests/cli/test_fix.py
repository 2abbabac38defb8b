import codecs
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import rehearse
from tests.support.fixing import AUTOSCALER, WEB, settings, web
from tests.support.programs import helm_program, kubernetes_program
from tests.support.trees import write_tree

OFFLINE = ("--offline", "--kube-version", "1.34")
BARE, QUOTED = settings("port: 80"), settings('port: "80"')
STAMPED = web(labels="helm.sh/chart: web-1.2.3")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")


@pytest.fixture
def kustomize(monkeypatch):
    monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def fix(tree, *flags, state=OFFLINE):
    """Writes the edits, and requires that a second run finds nothing more to do."""
    write_tree(tree)
    result = rehearse("fix", "--write", *flags, *state)
    assert result.status != 2, result.err
    left = files()
    assert rehearse("fix", "--write", *flags, *state).status == result.status
    assert files() == left
    return result


def fix_one(text, *flags, live=None):
    """The new text, and what was printed."""
    state = ("--base", "live.yaml") if live else OFFLINE
    result = fix({"app.yaml": text, "live.yaml": live or ""}, "-f", "app.yaml", *flags, state=state)
    return Path("app.yaml").read_text(), result.out


def test_by_default_a_diff_is_shown_that_git_can_apply():
    write_tree({"app.yaml": BARE})
    result = rehearse("fix", "-f", "app.yaml", *OFFLINE)
    assert (result.status, files()) == (1, {"app.yaml": BARE.encode()})
    assert "would fix[schema]: ConfigMap default/settings: quote data.port (app.yaml:6)" in result.out
    subprocess.run(["git", "apply"], input=result.out, text=True, check=True)
    assert Path("app.yaml").read_text() == QUOTED


def test_the_commands_in_the_manual_each_go_one_step_further():
    manual = (Path(__file__).parents[2] / "docs/fix.md").read_text()
    write_tree({"app.yaml": f"{BARE}---\n{STAMPED}"})
    left = []
    for command in re.findall(r"(?m)^kubectl rehearse ([^#]+)", manual):
        rehearse(*command.split())
        left.append([text in Path("app.yaml").read_text() for text in (BARE, STAMPED)])
    assert left == [[True, True], [False, True], [False, False]]


def test_a_diff_of_many_like_documents_shows_only_what_changes():
    def bundle(text):
        return "---\n".join((text if n % 7 < 2 else QUOTED).replace("settings", f"s{n}") for n in range(70))

    write_tree({"app.yaml": bundle(BARE)})
    diff = rehearse("fix", "-f", "app.yaml", *OFFLINE).out
    assert [line for line in diff.splitlines()[2:] if line.startswith("-")] == ["-  port: 80"] * 20
    subprocess.run(["git", "apply"], input=diff, text=True, check=True)
    assert Path("app.yaml").read_text() == bundle(QUOTED)


def test_the_report_and_the_status_are_those_of_check_for_what_is_left():
    flags = ("-f", "app.yaml", "-o", "json")
    result = fix({"app.yaml": f"{BARE}---\n{web(spec='replicas: -1')}"}, *flags)
    checked = rehearse(*flags, *OFFLINE)
    assert (result.status, result.report) == (1, checked.report)
    assert "fixed[schema]" in result.err


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")]
)
def test_the_encoding_the_line_ends_and_the_mode_stay(mark, encoding):
    def encoded(text):
        return mark + f"# é𝄞\n{WEB}--- # next\n{text}".strip().replace("\n", "\r\n").encode(encoding)

    Path("app.yaml").write_bytes(encoded(BARE))
    Path("app.yaml").chmod(0o640)
    assert fix({}, "-f", "app.yaml").status == 0
    assert (files(), Path("app.yaml").stat().st_mode & 0o777) == ({"app.yaml": encoded(QUOTED)}, 0o640)


def test_items_of_a_json_list_are_edited_and_dropped():
    def item(name, port):
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"port": port}}

    def listing(*items):
        return json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=2)

    before = listing(item("a", "1"), item("a", "1"), item("b", 2), item("a", "1"))
    assert fix_one(before)[0] == listing(item("a", "1"), item("b", "2"))


def test_an_edit_that_changes_behaviour_needs_unsafe_and_says_why():
    text, out = fix_one(STAMPED)
    assert text == STAMPED
    assert "it needs --unsafe: whatever reads it from the pods" in out
    text, out = fix_one(STAMPED, "--unsafe")
    assert text == WEB.replace("  name: web\n", "  name: web\n  labels:\n    helm.sh/chart: web-1.2.3\n")
    assert "changes behaviour: whatever reads it" in out


def test_stamps_in_the_environment_become_annotations():
    def stamped(number):
        build = f'- {{name: BUILD_ID, value: "{number}"}}'
        return web(container=f"env:\n{build}\n- name: GIT_SHA\n  value: abcdef{number}")

    moved = '  name: web\n  annotations:\n    BUILD_ID: "2"\n    GIT_SHA: abcdef2\n'
    assert fix_one(stamped(2), "--unsafe", live=stamped(1))[0] == WEB.replace("  name: web\n", moved)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (
            STAMPED + "---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
            "spec: {ports: [{port: 80}], selector: {helm.sh/chart: web-1.2.3}}\n",
            "Service default/web selects pods by label helm.sh/chart",
        ),
        (
            STAMPED + "          env:\n          - name: CHART\n            valueFrom:\n"
            "              fieldRef:\n                fieldPath: metadata.labels['helm.sh/chart']\n",
            "downward API",
        ),
        (web(spec="replicas: 3") + "---\n" + AUTOSCALER, "only the cluster or a snapshot can show"),
        (web(spec="rollbackTo: {}").replace("apps/v1", "apps/v1beta1"), "apps/v1 has no spec.rollbackTo"),
        (web(spec="replicas: -1").replace("apps/v1", "apps/v1beta2"), "would have error[invalid-value]"),
        (settings("port: &port 80\n  other: *port"), "an anchor"),
        (f"---\n# Source: shop/templates/settings.yaml\n{BARE}", "template shop/templates/settings.yaml"),
        (settings("port: 80\n  key: ENC[AES256_GCM,data:x]") + "sops: {}\n", "encrypted"),
    ],
    ids=lambda value: value[:20],
)
def test_an_edit_that_is_not_certain_is_not_made(text, why):
    left, out = fix_one(text, "--unsafe")
    assert left == text
    assert why in out


def test_one_edit_that_fails_does_not_hold_back_the_others():
    broken = web(spec="replicas: -1").replace("apps/v1", "apps/v1beta2")
    assert fix_one(f"{broken}---\n{BARE}")[0] == f"{broken}---\n{QUOTED}"


def test_a_fault_that_another_hid_is_fixed_with_it():
    old = web(container="args: [1.10]").replace("apps/v1", "apps/v1beta2")
    assert fix_one(old)[0] == web(container='args: ["1.10"]')


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (WEB.replace("apps/v1", "apps/v1beta1"), "another default for spec.revisionHistoryLimit"),
        (
            "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: a}\n"
            "spec: {selector: {}}\n",
            "matches every pod",
        ),
    ],
    ids=["default", "empty selector"],
)
def test_a_renamed_api_that_means_something_else_is_unsafe(text, why):
    left, out = fix_one(text)
    assert (left, why in out) == (text, True)
    assert "beta" not in fix_one(text, "--unsafe")[0]


def test_an_api_that_an_older_server_lacks_needs_the_version():
    text = "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: FlowSchema\nmetadata: {name: a}\n"
    text += "spec: {priorityLevelConfiguration: {name: workload-low}}\n"
    assert "only Kubernetes 1.29 and later" in fix({"a.yaml": text}, "-f", "a.yaml", state=["--offline"]).out
    assert fix_one(text)[0] == text.replace("v1beta3", "v1")


def test_a_selector_that_takes_back_a_pod_label_is_unsafe():
    renamed = WEB.replace("app: web", "app: shop")
    assert fix_one(renamed, live=WEB)[0] == renamed
    assert fix_one(renamed, "--unsafe", live=WEB)[0] == WEB


def test_a_selector_goes_back_to_its_live_form():
    expression = (
        "    matchExpressions:\n      - key: app\n        operator: In\n        values:\n          - web\n"
    )
    live = WEB.replace("    matchLabels:\n      app: web  # never change\n", expression)
    assert fix_one(WEB, live=live)[0] == live


def test_ignored_findings_are_not_fixed():
    config = "format: 1\nignore:\n  - {rule: schema, path: c.yaml, reason: generated}\n"
    tree = {
        "a.yaml": settings("port: 80  # rehearse-ignore schema: not ours\n  other: 81", "a"),
        "b.yaml": settings("port: 80", "b"),
        "c.yaml": settings("port: 80", "c"),
    }
    write_tree({**tree, ".rehearse.yaml": config})
    rehearse("-f", "b.yaml", *OFFLINE, "--write-baseline", "baseline")
    result = fix({}, *(f"-f={name}" for name in tree), "--baseline", "baseline")
    assert result.status == 0
    assert {name: Path(name).read_text() for name in tree} == {
        **tree,
        "a.yaml": tree["a.yaml"].replace("81", '"81"'),
    }


def test_an_object_that_ignores_a_shared_finding_keeps_its_stamp():
    ignoring = "name: api\n  annotations: {kubectl-rehearse/ignore: 'revision-churn: logs need it'}\n"
    other = STAMPED.replace("name: web\n", ignoring).replace("app: web", "app: api")
    text, _ = fix_one(f"{STAMPED}---\n{other}", "--unsafe")
    assert text.endswith(other)
    assert not text.startswith(STAMPED)


def test_a_stamp_is_moved_in_every_workload_but_one_that_it_ships():
    stamped = [STAMPED.replace(": web", f": web{n}").replace(f"web{n}-", "web-") for n in range(25)]
    shipped = STAMPED.replace("web:1", "web:latest")
    text, out = fix_one("---\n".join([*stamped, shipped]), "--unsafe")
    assert (text.endswith(shipped), "Wrote 25 edits" in out) == (True, True)


def test_standard_input_is_never_edited():
    command = [sys.executable, "-m", "kube_rehearse", "fix", "--write", "-f", "-", *OFFLINE]
    done = subprocess.run(command, input=BARE, text=True, capture_output=True)
    assert (done.returncode, files()) == (1, {})
    assert "comes through a pipe" in done.stdout


@pytest.mark.real
def test_a_chart_is_never_edited_and_its_template_is_named(monkeypatch):
    monkeypatch.setenv("PATH", f"{helm_program(3).parent}{os.pathsep}{os.environ['PATH']}")
    chart = {"shop/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n", "shop/templates/a.yaml": BARE}
    assert "it is rendered; change shop/templates/a.yaml:6" in fix(chart, "--chart", "shop").out
    assert Path("shop/templates/a.yaml").read_text() == BARE


@pytest.mark.parametrize("named", ["manifests", "manifests/link.yaml", "linked", "linked/*.yaml"])
def test_nothing_is_written_through_a_link(named):
    write_tree({"../elsewhere/app.yaml": BARE, "manifests/web.yaml": WEB})
    Path("manifests/link.yaml").symlink_to("../../elsewhere/app.yaml")
    Path("linked").symlink_to("../elsewhere")
    assert "is a link, or lies outside" in fix({}, "-f", named).out
    assert (Path("../elsewhere/app.yaml").read_text(), Path("manifests/link.yaml").is_symlink()) == (
        BARE,
        True,
    )


def test_a_file_that_is_given_twice_keeps_its_object():
    fix({"app.yaml": WEB}, "-f", "app.yaml", "-f", "app.yaml")
    assert Path("app.yaml").read_text() == WEB


def test_a_diff_shows_no_line_of_a_secret_and_no_escape():
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  pin: 271828\n  key: hunter2\n"
    name = "\x1b[2J.yaml"
    write_tree({name: f"{secret}---\n" + WEB.replace("apps/v1", "apps/v1beta2 # \u202e")})
    result = rehearse("fix", "-f", name, *OFFLINE)
    assert "+(hidden)" in result.out
    assert "+apiVersion: apps/v1 # \\u202e" in result.out
    assert not [text for text in ("271828", "hunter2", "\x1b") if text in result.out + result.err]


def test_a_file_that_two_targets_share_is_edited_only_if_both_need_it():
    targets = "format: 1\ntargets:\n  one: {files: [a.yaml, b.yaml]}\n  two: {files: [b.yaml]}\n"
    tree = {".rehearse.yaml": targets, "a.yaml": WEB, "b.yaml": f"{WEB}---\n{BARE}"}
    assert "the target two reads b.yaml too" in fix(tree, "--target", "one").out
    assert Path("b.yaml").read_text() == tree["b.yaml"]
    assert "it would also change the target two" in fix(tree).out
    assert Path("b.yaml").read_text() == f"{WEB}---\n{QUOTED}"


@pytest.mark.real
@pytest.mark.usefixtures("kustomize")
class TestKustomize:
    def test_a_field_is_edited_where_it_is_written(self):
        inline = "".join(f"      {line}\n" for line in settings("inline: 3").splitlines())
        tree = {
            "base/kustomization.yaml": "resources: [settings.yaml]\n",
            "base/settings.yaml": settings("base: 1\n  patched: x"),
            "prod/patch.yaml": settings("patched: 2"),
            "prod/kustomization.yaml": "namePrefix: prod-\nresources: [../base]\n"
            f"patches:\n  - path: patch.yaml\n  - patch: |\n{inline}",
        }
        assert fix(tree, "-k", "prod").status == 0
        for name, text in tree.items():
            assert Path(name).read_text() == text.replace(": 1", ': "1"').replace(": 2", ': "2"').replace(
                ": 3", ': "3"'
            )

    def test_a_patch_for_a_secret_is_hidden_whatever_kind_it_states(self):
        patch = "apiVersion: v1\nkind: Any\nmetadata: {name: any}\ntype: 1\ndata: {key: aHVudGVyMg==}\n"
        tree = {
            "secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\n",
            "patch.yaml": patch,
            "kustomization.yaml": "resources: [secret.yaml]\n"
            "patches: [{path: patch.yaml, target: {name: key}}]\n",
        }
        assert "aHVudGVyMg" not in fix(tree, "-k", ".").out
        assert Path("patch.yaml").read_text() == patch.replace("type: 1", 'type: "1"')

    def test_files_are_edited_beneath_the_settings_of_a_flux_kustomization(self):
        flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: app}\n"
        tree = {"app/settings.yaml": BARE, "flux.yaml": flux + "spec: {targetNamespace: shop}\n"}
        assert fix(tree, "-f", "app", "--applier", "flux", "--application", "flux.yaml").status == 0
        assert Path("app/settings.yaml").read_text() == QUOTED

    def test_a_base_outside_the_repository_is_not_written(self):
        tree = {
            "../base/kustomization.yaml": "resources: [settings.yaml]\n",
            "../base/settings.yaml": BARE,
            "kustomization.yaml": "resources: [../base]\n",
        }
        assert "lies outside" in fix(tree, "-k", ".").out
        assert Path("../base/settings.yaml").read_text() == BARE

    def test_a_label_that_the_kustomization_adds_is_pointed_at(self):
        tree = {
            "new/web.yaml": WEB,
            "new/kustomization.yaml": "resources: [web.yaml]\ncommonLabels: {team: a}\n",
        }
        out = fix({**tree, "live.yaml": WEB}, "-k", "new", state=("--base", "live.yaml")).out
        assert "see new/kustomization.yaml:2" in out

    def test_second_definitions_are_listed_as_patches(self):
        tree = {
            "base/kustomization.yaml": "resources: [all.yaml]\n",
            "base/all.yaml": f"{WEB}---\n{settings()}",
            "prod/web.yaml": web(spec="replicas: 3"),
            "prod/settings.yaml": settings("c: d"),
            "prod/kustomization.yaml": "resources:\n- ../base\n- web.yaml\n- settings.yaml\n",
        }
        assert fix(tree, "-k", "prod", "--unsafe").status == 0
        patches = "patches:\n  - path: web.yaml\n  - path: settings.yaml\n"
        assert Path("prod/kustomization.yaml").read_text() == f"resources:\n- ../base\n{patches}"

    def test_patches_in_a_scanned_folder_do_not_trip_kubectl_and_keep_secrets_private(self):
        def secret(value):
            return f"apiVersion: v1\nkind: Secret\nmetadata: {{name: key}}\nstringData: {{key: {value}}}\n"

        tree = {"app/a.yaml": f"{WEB}---\n{secret('hunter1')}", "app/b.yaml": secret("hunter2")}
        result = fix(tree, "-f", "app", "--unsafe")
        assert (result.status, "hunter" in result.out, "apply with `-k ./app`" in result.out) == (
            0,
            False,
            True,
        )
        assert Path("app/secret-key.patch").stat().st_mode & 0o077 == 0
        assert "hunter2" in subprocess.check_output(
            [os.environ["KUBECTL_PATH"], "kustomize", "app"], text=True
        )

    @pytest.mark.parametrize("taken", ["kustomization.yml", "configmap-settings.patch.yaml"])
    def test_a_new_file_overwrites_nothing(self, taken):
        tree = {"a.yaml": settings(), "b.yaml": settings("c: d"), taken: "mine\n"}
        assert f"{taken} exists already" in fix(tree, "-f", "a.yaml", "-f", "b.yaml", "--unsafe").out
        assert files() == {name: text.encode() for name, text in tree.items()}

    def test_no_kustomization_is_written_that_would_build_other_objects(self):
        dated = settings("since: 2024-01-01", "dated")
        tree = {"a.yaml": f"{settings()}---\n{dated}", "b.yaml": settings("c: d")}
        assert "would not build the same objects" in fix(tree, "-f", "a.yaml", "-f", "b.yaml", "--unsafe").out
        assert files() == {name: text.encode() for name, text in tree.items()}
