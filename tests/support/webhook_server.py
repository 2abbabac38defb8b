"""A real HTTPS webhook on loopback."""

import base64
import json
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def make_certificate(folder, *names):
    """A self-signed certificate for 127.0.0.1 and these DNS names. Returns it as a caBundle."""
    subjects = ",".join(["IP:127.0.0.1", *(f"DNS:{name}" for name in names)])
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "tls.key"]
    certificate = ["-subj", "/CN=webhook", "-addext", f"subjectAltName={subjects}", "-out", "tls.crt"]
    subprocess.run(
        ["openssl", "req", "-x509", *key, *certificate], cwd=folder, check=True, capture_output=True
    )
    return base64.b64encode((folder / "tls.crt").read_bytes()).decode()


def allowing(patch=()):
    """The response that admits an object, after a JSON patch if one is given."""
    encoded = base64.b64encode(json.dumps(patch).encode()).decode()
    return {"allowed": True, **({"patchType": "JSONPatch", "patch": encoded} if patch else {})}


@contextmanager
def webhook_server(folder, respond, address=("127.0.0.1", 0)):
    """Serves `respond(request) -> response` with the folder's certificate, and yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            body = json.dumps({**review, "response": {"uid": request["uid"], **respond(request)}}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    with ThreadingHTTPServer(address, Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield "https://{}:{}".format(*server.server_address)
        finally:
            server.shutdown()
