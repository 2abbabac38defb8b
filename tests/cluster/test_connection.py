"""Getting an answer, or a clear failure, through kubectl and whatever lies between it and the server."""

import json
import os
import select
import subprocess
import sys
import time

import pytest

from kube_rehearse.cluster import client, kubectl, transport
from kube_rehearse.cluster.kubectl import find_kubectl, has_kubeconfig, missing_kubeconfig
from kube_rehearse.cluster.live import Apply, connect
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.targets import ApplyOptions
from tests.support.cli import rehearse
from tests.support.control_plane import free_port
from tests.support.gateway import gateway_to
from tests.support.live import actions, apply, as_list, check, config_map, named, use

MAPS = [config_map(f"map-{number}") for number in range(7)]
UNCHANGED = {f"map-{number}": "unchanged" for number in range(7)}


@pytest.fixture
def gateway(plane, monkeypatch):
    apply(plane, *MAPS)
    with gateway_to(plane) as server:
        use(plane, monkeypatch, cluster={"server": server.url})
        yield server


def failure(result):
    assert (result.status, result.out) == (2, "")
    return result.err


def on_config_maps(respond):
    return lambda request: "/configmaps" in request.path and respond(request)


@pytest.mark.real
def test_requests_do_not_grow_with_objects(gateway, tmp_path):
    counts = []
    for size in (10, 300):
        gateway.paths.clear()
        maps = [config_map(f"map-{number}") for number in range(size)]
        assert len(actions(check(tmp_path, maps))) == size
        counts.append(len(gateway.paths))
    assert counts[0] == counts[1] < 30


@pytest.mark.real
def test_requests_do_not_grow_with_applies(gateway):
    counts = []
    for size in (20, 200):
        gateway.paths.clear()
        namespaces = ["default", *(f"team-{number}" for number in range(size))]
        applies = [Apply(MAPS, ApplyOptions("helm4", namespace=name, release="web")) for name in namespaces]
        state = connect(()).read_for_all(applies)
        assert state.get(id_of(config_map("map-0", "default")))
        assert state.lacks(id_of(config_map("map-0", namespaces[-1]))) and state.releases_known
        counts.append(len(gateway.paths))
    assert counts[0] == counts[1]


@pytest.mark.real
def test_every_page_is_read_and_an_expired_list_is_read_again(gateway, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "PAGE", 2)
    assert actions(check(tmp_path, MAPS)) == UNCHANGED
    assert sum("/configmaps" in path for path in gateway.paths) == 4
    gateway.intercept = on_config_maps(
        lambda request: "continue" in request.path and request.refuse(410, "Expired")
    )
    assert actions(check(tmp_path, MAPS)) == UNCHANGED


@pytest.mark.real
def test_a_partial_read_never_gives_a_report(gateway, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "PAGE", 2)
    faults = {
        "may have expired": lambda request: request.refuse(401, "Unauthorized"),
        "with 500: etcd is down": lambda request: request.refuse(500, "etcd is down"),
        "stayed too busy": lambda request: request.refuse(429, "TooManyRequests", Retry_After=9),
        "cannot read context test": lambda request: request.answer(200, b'{"items": [', Content_Length=999),
        "not from a Kubernetes API server": lambda request: request.answer(200, b"<html>Log in</html>"),
        "is malformed": lambda request: request.answer(200, b"{}"),
        "within 1 s (--request-timeout)": lambda request: request.stay_silent(),
    }
    for message, fault in faults.items():
        gateway.intercept = on_config_maps(
            lambda request, fault=fault: "continue" in request.path and fault(request)
        )
        seconds = "1s" if "within" in message else "8s"
        error = failure(check(tmp_path, MAPS, f"--request-timeout={seconds}"))
        assert message in error


@pytest.mark.real
@pytest.mark.parametrize("with_proxy", [True, False])
@pytest.mark.parametrize("code", [403, 404])
def test_a_gateways_error_page_is_not_taken_for_the_servers_answer(
    gateway, tmp_path, monkeypatch, code, with_proxy
):
    if not with_proxy:
        monkeypatch.setattr(transport, "_start_proxy", lambda *_: None)
    gateway.intercept = on_config_maps(
        lambda request: request.answer(code, b"<html>Sign in</html>", Content_Type="text/html")
    )
    result = check(tmp_path, MAPS[:1])
    assert actions(result) == {"map-0": "unknown"}
    assert f"gateway in front of the API server answers the read with HTTP {code}" in result.out


@pytest.mark.real
def test_in_a_pod_the_service_account_and_its_namespace_are_used(plane, tmp_path, monkeypatch):
    """kubectl looks for the token at a fixed path, so a wrapper gives it the same credentials by flag."""
    apply(plane, config_map("map-0", "kube-public"))
    (tmp_path / "token").write_text("admin")
    (tmp_path / "namespace").write_text("kube-public")
    wrapper = tmp_path / "kubectl"
    wrapper.write_text(
        f'#!/bin/sh\n[ "$1" = config ] || export KUBECONFIG="{plane.kubeconfig}"\nexec kubectl "$@"\n'
    )
    wrapper.chmod(0o700)
    use(plane, monkeypatch)
    monkeypatch.setattr(kubectl, "SERVICE_ACCOUNT_FOLDER", tmp_path)
    pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": plane.port}
    for name, value in {**pod, "KUBECONFIG": os.devnull, "KUBECTL_PATH": wrapper}.items():
        monkeypatch.setenv(name, str(value))
    assert actions(check(tmp_path, MAPS[:1])) == {"map-0": "unchanged"}
    assert "the cluster that this pod runs in" in check(tmp_path, MAPS[:1], output="text").out


@pytest.mark.real
def test_lookup_tells_absent_from_unreadable_and_asks_once(gateway):
    live = connect(())
    assert live.lookup("v1", "ConfigMap", "default", "map-0")["data"] == {"key": "1"}
    assert len(live.lookup("v1", "ConfigMap", "default", "")["items"]) == len(MAPS)
    assert live.lookup("v1", "Namespace", "ignored", "default")["kind"] == "Namespace"
    assert live.lookup("v1", "ConfigMap", "default", "absent") == live.lookup("a.io/v1", "A", "", "") == {}
    gateway.intercept = on_config_maps(lambda request: request.refuse(403, "Forbidden"))
    assert live.lookup("v1", "ConfigMap", "default", "map-1") is None
    assert live.lookup("v1", "ConfigMap", "default", "map-0")


@pytest.mark.real
def test_a_busy_server_is_asked_again(gateway, tmp_path):
    refusals = iter([True, True])
    gateway.intercept = on_config_maps(
        lambda request: next(refusals, False) and request.refuse(429, "TooManyRequests", Retry_After=0)
    )
    assert actions(check(tmp_path, MAPS)) == UNCHANGED
    assert sum("/configmaps" in path for path in gateway.paths) == 3


@pytest.mark.real
def test_a_name_never_becomes_a_path(gateway, tmp_path):
    names = ["../secrets/x", "..", "a?watch=1", "a b\r\nHost: x"]
    check(tmp_path, [*map(config_map, names), config_map("a", "../../x")])
    asked = {path.partition("/configmaps/")[2] for path in gateway.paths if "/configmaps" in path}
    assert asked == {"a%3Fwatch%3D1"}


@pytest.mark.real
def test_the_kubeconfigs_proxy_and_path_are_used(plane, gateway, tmp_path, monkeypatch):
    def strip_prefix(request):
        request.path = request.path.replace("/k8s/clusters/a", "")

    gateway.intercept = strip_prefix
    server = f"http://127.0.0.1:{free_port()}/k8s/clusters/a"
    use(plane, monkeypatch, cluster={"server": server, "proxy-url": gateway.url})
    assert actions(check(tmp_path, MAPS)) == UNCHANGED
    assert all(path.startswith(server) for path in gateway.paths)


@pytest.mark.real
def test_a_credential_plugin_runs_once_and_can_talk_to_the_user(plane, tmp_path, monkeypatch):
    version = "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "admin"}})
    script = f"echo run >> '{tmp_path}/runs'; echo 'Open this page' >&2; echo '{credential}'"
    plugin = {"apiVersion": version, "command": "sh", "args": ["-c", script], "interactiveMode": "Never"}
    use(plane, monkeypatch, credentials={"exec": plugin})
    result = check(tmp_path, MAPS[:1], output="text")
    assert f"context test (Kubernetes {plane.version})" in result.out
    assert "Open this page" in result.err
    assert (tmp_path / "runs").read_text() == "run\n"


@pytest.mark.real
@pytest.mark.parametrize("with_proxy", [True, False])
def test_a_server_that_cannot_be_used_is_named_with_the_cause(plane, tmp_path, monkeypatch, with_proxy):
    if not with_proxy:
        monkeypatch.setattr(transport, "_start_proxy", lambda *_: None)
    use(plane, monkeypatch)
    assert "may have expired" in failure(check(tmp_path, MAPS, "--token=no-longer-valid"))
    assert "refused" in failure(check(tmp_path, MAPS, f"--server=https://127.0.0.1:{free_port()}"))
    assert "nowhere" in failure(check(tmp_path, MAPS, "--context=nowhere"))


@pytest.mark.real
def test_plain_requests_give_the_same_answer_where_no_proxy_can_run(plane, tmp_path, monkeypatch):
    apply(plane, MAPS[0])
    use(plane, monkeypatch)
    objects = [*MAPS[:2], named("v1", "Namespace", "new")]
    expected = check(tmp_path, objects).report
    monkeypatch.setattr(transport, "_start_proxy", lambda *_: None)
    assert check(tmp_path, objects).report == expected


@pytest.mark.real
@pytest.mark.parametrize("signal_number", [2, 9])
def test_kubectl_does_not_outlive_us(gateway, tmp_path, tmp_path_factory, signal_number):
    gateway.intercept = lambda request: request.stay_silent()
    sockets = tmp_path_factory.mktemp("s")
    wrapper = tmp_path / "kubectl"
    # It holds the write end of a pipe, so the read below ends only when every kubectl has.
    os.mkfifo(tmp_path / "alive")
    wrapper.write_text(f'#!/bin/sh\n[ "$1" = proxy ] && exec 9>"{tmp_path}/alive"\nexec kubectl "$@"\n')
    wrapper.chmod(0o700)
    (tmp_path / "input.json").write_text(as_list(MAPS))
    program = "import signal; signal.signal(2, signal.default_int_handler)\n"
    program += "from kube_rehearse.cli.main import main; main()"
    env = {**os.environ, "KUBECTL_PATH": str(wrapper), "TMPDIR": str(sockets)}
    command = [sys.executable, "-c", program, "-f", "input.json"]
    alive = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    with subprocess.Popen(command, cwd=tmp_path, env=env) as process:
        while not gateway.paths:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal_number)
        assert select.select([alive], [], [], 60)[0] and os.read(alive, 1) == b""
    os.close(alive)
    assert process.returncode == {2: 130, 9: -9}[signal_number]


def test_a_kubeconfig_counts_only_if_it_holds_something(tmp_path, monkeypatch):
    (tmp_path / "empty").touch()
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(str(tmp_path / name) for name in ("empty", "full")))
    assert not has_kubeconfig(())
    assert has_kubeconfig((("context", "prod"),))
    assert "no kubeconfig" in failure(rehearse("snapshot", tmp_path / "out.json"))
    (tmp_path / "full").write_text("kind: Config")
    assert has_kubeconfig(())


def test_a_kubeconfig_variable_that_names_no_file_is_a_mistake(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join([str(tmp_path / "typo"), str(tmp_path)]))
    assert "typo" in missing_kubeconfig().cause
    for meant in ("", os.devnull):
        monkeypatch.setenv("KUBECONFIG", meant)
        assert missing_kubeconfig() is None


def test_timeouts_are_read_as_kubectl_reads_them(monkeypatch):
    monkeypatch.setenv("KUBECTL_PATH", sys.executable)
    seconds = [find_kubectl((("request-timeout", text),)).timeout for text in ("5", "1m30s", "500ms", "0")]
    assert seconds == [5, 90, 0.5, 86400]
    with pytest.raises(CannotRunError, match="must be like 30s"):
        find_kubectl((("request-timeout", "soon"),))


def test_a_missing_kubectl_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECTL_PATH", str(tmp_path / "kubectl"))
    assert "was not found" in failure(check(tmp_path, MAPS, "--context=prod"))
