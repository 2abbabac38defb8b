"""A deploy command with `rehearse` put into it means what it meant before."""

import re
import subprocess

import pytest

from kube_rehearse.cli import apply, diff, helm
from kube_rehearse.cli.deploy_line.helm_flags import HELM, ONLY_FOR, ONLY_IN_HELM_4
from kube_rehearse.cli.deploy_line.kubectl_flags import APPLY, DIFF
from tests.support.cli import rehearse
from tests.support.manifests import config_map, write
from tests.support.programs import helm_program, kubernetes_program

UPGRADE = "helm upgrade web chart --applier helm4"
KUBERC = """\
apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
defaults:
- {command: delete, options: [{name: interactive, default: "true"}]}
- {command: apply, options: [{name: %s, default: "%s"}]}
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECTL_APPLYSET", "true")
    monkeypatch.delenv("KUBERC", raising=False)
    (tmp_path / ".kube").mkdir()
    return tmp_path


@pytest.fixture
def read(monkeypatch):
    """What `check` is given for a command line."""
    seen = []
    for module in (apply, diff, helm):
        monkeypatch.setattr(module, "check", seen.append)

    def given_by(line):
        result = rehearse(*line.split())
        assert result.status == 0, result.err
        return seen.pop()

    return given_by


def help_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def known_to(table):
    return {word: flag for flag in table.flags for word in flag.spellings.replace("/", " ").split()}


def assert_known(table, short, name, takes_a_word):
    flag = known_to(table).get(name)
    assert flag, f"{name} is neither replayed, nor of no bearing, nor refused"
    assert not short or known_to(table).get(short) is flag
    assert flag.choices or takes_a_word == (flag.type is not bool and not flag.alone), name


@pytest.mark.real
@pytest.mark.parametrize(("command", "table"), [("apply", APPLY), ("diff", DIFF)])
def test_every_flag_of_kubectl_is_in_one_of_the_three_lists(command, table):
    kubectl = kubernetes_program("kubectl")
    text = help_of(kubectl, command, "--help") + help_of(kubectl, "options")
    flags = re.findall(r"(?m)^    (?:(-\w), )?(--[\w-]+)=(.*):$", text)
    assert len(flags) > 30
    for short, name, default in flags:
        is_optional = name in ("--dry-run", "--cascade", "--validate")  # which the help does not show
        assert_known(table, short, name, default not in ("true", "false") and not is_optional)


@pytest.mark.real
@pytest.mark.parametrize("major", [3, 4])
@pytest.mark.parametrize("verb", ["install", "upgrade"])
def test_every_flag_of_helm_is_in_one_of_the_three_lists(major, verb):
    text = help_of(helm_program(major), verb, "--help").partition("\nFlags:")[2]
    flags = re.findall(r"(?m)^  (?:(-\w), |    )(--(?!help)[\w-]+)( \S+)?  ", text)
    assert len(flags) > 50
    for short, name, value in flags:
        assert_known(HELM, short, name, bool(value) and "[=" not in value)
    names = {name for _, name, _ in flags}
    assert names & {*ONLY_FOR["install"], *ONLY_FOR["upgrade"]} == set(ONLY_FOR[verb])
    assert names & set(ONLY_IN_HELM_4) == (set(ONLY_IN_HELM_4) if major == 4 else set())


SAMPLES = {"validate": "warn", "wait": "legacy", "helm_server_side": "false", "history_max": "3"}
EVERY_FLAG = [
    pytest.param(line, table, flag, id=f"{line.split()[0]} {flag.name}")
    for line, table in (("apply -f a", APPLY), ("diff -f a", DIFF), (UPGRADE, HELM))
    for flag in table.flags
    if flag.field not in ("kuberc", "kustomize", "replace")
]


@pytest.mark.parametrize(("line", "table", "flag"), EVERY_FLAG)
def test_each_flag_does_what_its_list_says(read, line, table, flag):
    value = str(flag.field != "overwrite") if flag.type is bool else SAMPLES.get(flag.field, "x")
    longer = f"{line} {flag.name}={value}"
    if flag in table.refused:
        result = rehearse(*longer.split())
        assert (result.status, f"{flag.name} cannot be rehearsed" in result.err) == (2, True)
    else:
        assert (read(longer).as_target() != read(line).as_target()) == (flag in table.replayed)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("apply -f a,b -Rf=c", {"files": ("a", "b", "c"), "recursive": True}),
        (
            "apply -fa --validate --server-side=1",
            {"files": ("a",), "validate": "strict", "applier": "server-side"},
        ),
        ("apply -f --prune=false --dry-run -o yaml", {"files": ("--prune=false",)}),
        ("-n apply --context=prod apply -k a", {"namespace": "apply", "connection": (("context", "prod"),)}),
        ("apply -f a --context prod --base main", {"base": "main", "connection": ()}),
        ("apply -f a --as ci --as-group ops", {"deployer": "ci", "deployer_groups": ("ops",)}),
        ("diff -f a --prune", {"prune": True, "prune_all": True}),
        (f"{UPGRADE} -i -f a,b -f c", {"helm_command": "upgrade --install", "values": ("a", "b", "c")}),
        ("helm -n shop upgrade --wait web chart --applier helm3", {"release": "web", "wait": True}),
        (
            "helm install --server-side web chart --replace --applier helm4",
            {"helm_command": "install --replace"},
        ),
        (f"{UPGRADE} --server-side auto --wait=hookOnly", {"helm_server_side": None, "wait": False}),
        (f"{UPGRADE} --rollback-on-failure", {"atomic": True, "wait": True}),
        (f"{UPGRADE} --username me --kube-as-user ci", {"connection": (("as", "ci"),)}),
    ],
)
def test_spellings(read, line, expected):
    target = read(line).as_target()
    fields = target.input._asdict() | target.apply._asdict() | target.state._asdict()
    assert {name: fields[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("apply", "needs -f or -k"),
        ("apply -f a -k b", "-k cannot be used with -f"),
        ("apply -f a --force --cascade=orphan", "--cascade=orphan cannot be rehearsed"),
        ("apply -f a --sever-side", "--sever-side"),
        ("delete -f a", "No such command"),
        ("helm rollback web 1", "helm rollback cannot be rehearsed"),
        ("helm upgrade web", "takes a release's name and a chart"),
        ("helm install web chart --reuse-values --applier helm4", "helm install has no flag --reuse-values"),
        ("helm install web chart --server-side --applier helm3", "Helm 3 has no flag --server-side"),
        (f"{UPGRADE} --server-side", "--server-side must be one of true, false, auto"),
        (f"{UPGRADE} --force --force-conflicts", "cannot be used with --force-replace"),
        (f"{UPGRADE} --labels a=b,version=1", "it sets the label version itself"),
        (f"{UPGRADE} --wait=soon", "--wait must be one of true, false, watcher"),
        (f"{UPGRADE} --password x --allow-remote", "--password cannot be used with --allow-remote"),
        ("--chart a -k b", "give only one"),
        ("--chart a --chart b", "--chart is given twice"),
        ("-f a --root b", "give only one"),
        ("-f a --values b", "values is for a chart"),
        ("-k a --set b=c", "set is for a chart"),
    ],
)
def test_what_would_be_dropped_is_refused(line, message):
    result = rehearse(*line.split())
    assert (result.status, message in result.err) == (2, True), result.err


def test_a_flag_of_another_applier_is_remarked_on(home):
    result = rehearse("-f", write(home / "a.json", config_map()), "--offline", "--wait")
    assert (result.status, result.err) == (0, "note: --wait has no effect, as kubectl has no such flag\n")


def test_helm_reads_its_environment(read, monkeypatch):
    monkeypatch.setenv("HELM_NAMESPACE", "shop")
    monkeypatch.setenv("HELM_KUBECONTEXT", "prod")
    target = read(f"{UPGRADE} --kube-context test").as_target()
    assert (target.apply.namespace, target.state.connection) == ("shop", (("context", "test"),))


@pytest.mark.real
@pytest.mark.parametrize("major", [3, 4])
def test_the_installed_helm_is_the_applier(read, monkeypatch, major):
    monkeypatch.setenv("HELM_BIN", str(helm_program(major)))
    assert read("helm upgrade web chart").as_target().apply.applier == f"helm{major}"


@pytest.mark.parametrize(
    ("line", "applier"),
    [
        ("apply -f a.json", "server-side"),
        ("-f a.json", "server-side"),
        ("apply -f a.json --server-side=false", "kubectl"),
        ("-f a.json --applier kubectl", "kubectl"),
        ("diff -f a.json", "kubectl"),
    ],
)
def test_kuberc_gives_defaults(home, line, applier):
    write(home / "a.json", config_map())
    (home / ".kube/kuberc").write_text(KUBERC % ("server-side", "true"))
    result = rehearse(*line.split(), "--offline", "-o", "json", cwd=home)
    assert result.report["targets"][0]["applier"] == applier
    assert ("kuberc sets --server-side" in result.err) == (applier == "server-side")


def test_kuberc_can_be_named_or_turned_off(read, home, monkeypatch):
    (home / ".kube/kuberc").write_text(KUBERC % ("field-manager", "usual"))
    (home / "other").write_text(KUBERC % ("field-manager", "other"))
    assert read(f"apply -f a --kuberc {home}/other").as_target().apply.field_manager == "other"
    monkeypatch.setenv("KUBERC", "off")
    assert read("apply -f a").as_target().apply.field_manager is None


@pytest.mark.parametrize(
    ("name", "message"), [("sever-side", "would refuse the default"), ("subresource", "cannot be rehearsed")]
)
def test_a_default_that_cannot_be_replayed_is_refused(home, name, message):
    (home / ".kube/kuberc").write_text(KUBERC % (name, "true"))
    assert message in rehearse("apply", "-f", "a").err
