"""A real etcd and kube-apiserver on loopback."""

import http.client
import json
import os
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.programs import KUBERNETES, kubernetes_program

WEBHOOK_PLUGINS = "MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
USERS = {"admin": "system:masters", "reader": "readers"}
# The last objects that a new server makes for itself.
READY_WHEN = (
    "/readyz",
    "/api/v1/namespaces/default/services/kubernetes",
    "/apis/scheduling.k8s.io/v1/priorityclasses/system-cluster-critical",
)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class ControlPlane:
    def __init__(self, folder, port, version, store):
        self.folder, self.port, self.version, self.store = folder, port, version, store
        self.kubeconfig = self.kubeconfig_for("admin")
        self._connection, self._last_request = None, 0.0

    def kubeconfig_for(self, user):
        cluster = {"server": f"https://127.0.0.1:{self.port}", "insecure-skip-tls-verify": True}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": user}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
        }
        path = self.folder / f"{user}.kubeconfig"
        path.write_text(json.dumps(config))
        path.chmod(0o600)
        return path

    @property
    def env(self):
        """An environment in which `kubectl` is the matching one and reaches only this server."""
        path = os.pathsep.join((str(kubernetes_program("kubectl", self.version).parent), os.environ["PATH"]))
        return {**os.environ, "KUBECONFIG": str(self.kubeconfig), "HOME": str(self.folder), "PATH": path}

    def run(self, *command, **options):
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=120, **options)

    def kubectl(self, *arguments, **options):
        return self.run(kubernetes_program("kubectl", self.version), *arguments, **options)

    def request(self, method, path, body=None, content_type="application/json"):
        """The status code and the decoded reply."""
        headers = {"Authorization": "Bearer admin", "Content-Type": content_type}
        idle, self._last_request = time.monotonic() - self._last_request, time.monotonic()
        if self._connection is None or idle > 30:  # the server closes a connection that is left idle
            context = ssl._create_unverified_context()
            self._connection = http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=60, context=context
            )
        # As kubectl writes it: the server compares some embedded JSON byte by byte.
        payload = None if body is None else json.dumps(body, sort_keys=True, separators=(",", ":"))
        try:
            self._connection.request(method, path, payload, headers)
            reply = self._connection.getresponse()
            text = reply.read()
        except (OSError, http.client.HTTPException):
            self._connection = None
            raise
        return reply.status, json.loads(text) if text.startswith(b"{") else text.decode()

    def wait_until_ready(self, processes):
        deadline = time.monotonic() + 180
        while time.monotonic() < deadline and all(process.poll() is None for process in processes):
            try:
                if all(self.request("GET", path)[0] == 200 for path in READY_WHEN):
                    return
            except (OSError, http.client.HTTPException):
                pass
            time.sleep(0.2)
        raise RuntimeError(f"the API server did not start:\n{(self.folder / 'log').read_text()[-2000:]}")


@contextmanager
def control_plane(version=KUBERNETES, *, call_webhooks=True, flags=()):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="control-plane-")))
        new_key = ["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "sa.key"]
        subprocess.run(new_key, cwd=folder, check=True, capture_output=True)
        (folder / "tokens").write_text("".join(f"{user},{user},{user},{USERS[user]}\n" for user in USERS))
        store, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
        etcd = [
            kubernetes_program("etcd", version),
            "--unsafe-no-fsync",
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        ]
        apiserver = [
            kubernetes_program("kube-apiserver", version),
            f"--etcd-servers={store}",
            f"--secure-port={port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            # Calls to a webhook's Service then stay on loopback too.
            "--service-cluster-ip-range=127.96.0.0/16",
            "--cert-dir=certs",
            "--service-account-key-file=sa.key",
            "--service-account-signing-key-file=sa.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--allow-privileged=true",
            *([] if call_webhooks else [f"--disable-admission-plugins={WEBHOOK_PLUGINS}"]),
            *flags,
        ]
        log = stack.enter_context((folder / "log").open("w"))
        # On one thread, the server's own caches would wait behind the requests that read them.
        environment = {**os.environ, "GOMAXPROCS": "2"}
        processes = []
        for command in (etcd, apiserver):
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
            )
            stack.callback(process.kill)
            processes.append(process)
        plane = ControlPlane(folder, port, version, store)
        plane.wait_until_ready(processes)
        yield plane
