"""What each event is compared with, from the checkouts that a workflow can have."""

import base64
import os
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.support.action_runner import TOKEN, run_action

REPOSITORY = {"repository": {"default_branch": "main"}}
ZEROS = "0" * 40


def base_of(clone, event, base="", **variables):
    run = run_action(clone.path, event, {"targets": "prod", "base": base}, **variables)
    assert "warning" not in run.commands, run.log
    return clone.git("rev-parse", run.report["targets"][0]["stateLabel"].removeprefix("base "))


def test_a_trial_merge_is_compared_with_its_first_parent_and_stays_shallow(hosted):
    clone = hosted.check_out()
    assert base_of(clone, hosted.pull_request) == hosted.main
    assert clone.git("rev-parse", "--is-shallow-repository") == "true"


@pytest.mark.parametrize("shallow", [True, False])
def test_a_pull_requests_head_is_compared_with_the_merge_base(hosted, shallow):
    clone = hosted.check_out("refs/heads/change", shallow=shallow)
    assert base_of(clone, hosted.pull_request) == hosted.fork


def test_a_merge_group_is_compared_with_what_it_is_queued_on(hosted):
    event = {**REPOSITORY, "merge_group": {"base_sha": hosted.main}}
    assert base_of(hosted.check_out(), event) == hosted.main


def test_the_default_branch_is_compared_with_what_it_was_before_a_push(hosted):
    clone, ref = hosted.check_out("refs/heads/main"), "refs/heads/main"
    assert base_of(clone, {**REPOSITORY, "before": hosted.fork}, GITHUB_REF=ref) == hosted.fork
    assert base_of(clone, REPOSITORY, GITHUB_REF=ref) == hosted.main


def test_a_new_branch_is_compared_with_where_it_left_the_default_one(hosted):
    clone, ref = hosted.check_out("refs/heads/change"), "refs/heads/change"
    assert base_of(clone, {**REPOSITORY, "before": ZEROS}, ZEROS, GITHUB_REF=ref) == hosted.fork


@pytest.mark.parametrize("base", ["v1", "origin/main", "HEAD~2", "HEAD^^"])
def test_a_named_base_is_fetched(hosted, base):
    assert base_of(hosted.check_out("refs/heads/change"), hosted.pull_request, base) == hosted.fork


def test_a_full_clone_is_not_made_shallow(hosted):
    clone = hosted.check_out(shallow=False)
    later = hosted.origin.commit({"README.md": "more"})
    assert base_of(clone, hosted.pull_request, later) == later
    assert clone.git("rev-parse", "--is-shallow-repository") == "false"


@pytest.fixture
def private_server(hosted):
    """git's own HTTP backend on loopback, for requests that carry the token exactly once."""
    header = "basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            if self.headers.get_all("Authorization") != [header]:
                self.send_error(403)
                return
            path, _, query = self.path.partition("?")
            environment = {
                **os.environ,
                "GIT_PROJECT_ROOT": str(hosted.origin.path.parent),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            done = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

        do_GET = do_POST = answer  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", header
        server.shutdown()


@pytest.mark.parametrize("persisted", [False, True])
def test_a_private_repository_is_fetched_with_the_token(hosted, private_server, persisted):
    address, header = private_server
    clone = hosted.check_out()
    clone.git("remote", "set-url", "origin", f"{address}/origin")
    if persisted:
        clone.git("config", f"http.{address}/.extraheader", f"AUTHORIZATION: {header}")
    settings = clone.git("config", "--list")
    assert base_of(clone, hosted.pull_request, GITHUB_SERVER_URL=address, no_proxy="*") == hosted.main
    assert clone.git("config", "--list") == settings


def test_the_token_goes_to_no_other_server(hosted, private_server):
    address, _ = private_server
    clone = hosted.check_out()
    clone.git("remote", "set-url", "origin", f"{address}/origin")
    run = run_action(clone.path, hosted.pull_request, GITHUB_SERVER_URL=f"{address}/another", no_proxy="*")
    assert (run.outputs["exit-status"], "403" in run.log) == ("2", True)
