"""A loopback server in front of a control plane, which can be told to misbehave."""

import json
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ssl import _create_unverified_context
from urllib.parse import urlsplit


class Gateway(ThreadingHTTPServer):
    """`intercept(request)` answers a request itself and returns True, or lets it through."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, plane):
        super().__init__(("127.0.0.1", 0), Request)
        self.plane, self.paths = plane, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.intercept = lambda request: False
        self.closing = threading.Event()
        self.tls = _create_unverified_context()


class Request(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        with suppress(ConnectionError):
            if not self.server.intercept(self):
                self.answer(*self.forwarded())

    def forwarded(self):
        parts = urlsplit(self.path)
        upstream = HTTPSConnection("127.0.0.1", self.server.plane.port, context=self.server.tls)
        headers = {"Authorization": "Bearer admin", "Accept": self.headers.get("Accept", "*/*")}
        upstream.request("GET", f"{parts.path}?{parts.query}", headers=headers)
        with upstream.getresponse() as reply:
            code, content = reply.status, reply.read()
        upstream.close()
        return code, content

    def answer(self, code, content, **headers):
        self.send_response(code)
        for name, value in {
            "Content_Type": "application/json",
            "Content_Length": len(content),
            **headers,
        }.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(content)
        return True

    def refuse(self, code, reason, **headers):
        status = {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code}
        return self.answer(
            code, json.dumps({**status, "reason": reason, "message": reason}).encode(), **headers
        )

    def stay_silent(self):
        return self.server.closing.wait()

    def log_message(self, *_):
        pass


@contextmanager
def gateway_to(plane):
    with Gateway(plane) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
