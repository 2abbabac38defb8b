"""A chart repository, a git server and a real OCI registry, on loopback and behind one certificate."""

import base64
import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.programs import MissingProgramError

USER, PASSWORD = "deploy", "hunter2-token"
_AUTHORIZATION = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


class _Handler(BaseHTTPRequestHandler):
    """Serves a folder's files, and its `*.git` folders through git. `private` ones need a login."""

    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.server.requests.append(path)
        file = self.server.folder / path.lstrip("/")
        if "private" in path and self.headers["Authorization"] != _AUTHORIZATION:
            self._send(401, f"{self.headers['Authorization']}".encode(), {"WWW-Authenticate": "Basic"})
        elif ".git/" in path:
            self._git(path, query)
        else:
            self._send(200, file.read_bytes()) if file.is_file() else self._send(404, b"")

    do_POST = do_GET  # noqa: N815

    def _git(self, path, query):
        request = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self._send(int(headers.pop("Status", "200")[:3]), body, headers)

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if self.server.cuts_off(body) else body)

    def log_message(self, *_):
        pass


@contextmanager
def https_server(folder, certificates):
    """The server has `url`, the `requests` so far, and `cuts_off`, which chooses bodies to send half of."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / "tls.crt", certificates / "tls.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.folder, server.requests, server.cuts_off = folder, [], lambda body: False
        server.url = f"https://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def oci_registry(folder, certificates):
    """Yields its `oci://` address. Blobs are stored under `folder`."""
    if not shutil.which("docker-registry"):
        raise MissingProgramError("docker-registry was not found: install Debian's package of that name")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    tls = {"certificate": str(certificates / "tls.crt"), "key": str(certificates / "tls.key")}
    config = {
        "version": 0.1,
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": f"127.0.0.1:{port}", "tls": tls},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["docker-registry", "serve", folder / "config.yaml"], **quiet) as process:
        try:
            while process.poll() is None and not _listens(port):
                time.sleep(0.05)
            yield f"oci://127.0.0.1:{port}"
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
