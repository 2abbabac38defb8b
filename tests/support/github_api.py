"""A stand-in on loopback for the issue comments of GitHub's REST API, written from its documentation."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.action_runner import REPOSITORY, TOKEN

LONGEST_COMMENT = 65536
_ISSUES = f"/repos/{REPOSITORY}/issues"


class GitHub(HTTPServer):
    """It knows pull request 1."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments, self.methods = [], []
        self.is_read_only = self.is_down = False

    def add(self, login, body):
        number = len(self.comments) + 1
        address = f"https://github.example.com/{REPOSITORY}/pull/1#issuecomment-{number}"
        self.comments.append({"id": number, "user": {"login": login}, "body": body, "html_url": address})
        return self.comments[-1]


class Request(BaseHTTPRequestHandler):
    def answer(self):
        self.server.methods.append(self.command)
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        code, reply = self.reply(json.loads(content)["body"] if content else None)
        self.send_response(code)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = answer  # noqa: N815

    def reply(self, body):
        github, (_, _, path, query, _) = self.server, urlsplit(self.path)
        if github.is_down:
            return 503, {"message": "Service unavailable"}
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if (self.command, path) == ("GET", f"{_ISSUES}/1/comments"):
            asked = {"per_page": 30, "page": 1} | {key: int(value) for key, value in parse_qsl(query)}
            size = min(asked["per_page"], 100)
            return 200, github.comments[(asked["page"] - 1) * size :][:size]
        if github.is_read_only:
            return 403, {"message": "Resource not accessible by integration"}
        if not body or len(body) > LONGEST_COMMENT:
            return 422, {"message": "Validation Failed"}
        if (self.command, path) == ("POST", f"{_ISSUES}/1/comments"):
            return 201, github.add("github-actions[bot]", body)
        for comment in github.comments:
            if (self.command, path) == ("PATCH", f"{_ISSUES}/comments/{comment['id']}"):
                comment["body"] = body
                return 200, comment
        return 404, {"message": "Not Found"}

    def log_message(self, *_):
        pass


@contextmanager
def github_api():
    with GitHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
