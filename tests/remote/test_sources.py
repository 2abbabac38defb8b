"""Git repositories and OCI artifacts."""

import os
import subprocess

import pytest

from kube_rehearse.cache import cache_folder
from kube_rehearse.remote import git as remote_git
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import Store
from tests.support.programs import conda_program
from tests.support.remote_servers import PASSWORD, USER

pytestmark = pytest.mark.real


class Served:
    def __init__(self, server, name):
        self.url, self.folder = f"{server.url}/{name}.git", server.folder / f"{name}.git"
        self.folder.mkdir()
        self.git("init", "-b", "main")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, check=True, text=True
        ).stdout.strip()

    def commit(self, text):
        (self.folder / "a.yaml").write_text(text)
        self.git("add", ".")
        self.git("commit", "-m", text)
        return self.git("rev-parse", "HEAD")


def text_in(folder):
    return (folder / "a.yaml").read_text()


def test_branches_tags_ranges_and_commits_are_fetched_and_then_serve_offline(server):
    served = Served(server, "apps")
    first = served.commit("first")
    second = served.commit("second")
    served.git("tag", "-a", "-m", "release", "v1.2.0")
    served.commit("third")
    served.git("tag", "v2.0.0")
    served.commit("head")
    wanted = {
        first: "first",
        second[:8]: "second",
        "v1.2.0": "second",
        "2.x": "third",
        "main": "head",
        "": "head",
    }
    with pytest.raises(UnavailableError, match="not in the cache"):
        Store().git(served.url, "main")
    for store in (Store(allow_remote=True), Store()):
        server.requests.clear()
        assert {ref: text_in(store.git(served.url, ref)) for ref in wanted} == wanted
        assert text_in(store.git(served.url, semver="^1")) == "second"
    assert server.requests == []
    served.commit("later")
    assert [text_in(Store(None, is_allowed).git(served.url, "main")) for is_allowed in (False, True)] == [
        "head",
        "later",
    ]


def test_nothing_in_a_repository_runs_or_leads_outside_it(server, tmp_path):
    served = Served(server, "apps")
    (served.folder / ".gitattributes").write_text("*.yaml filter=own export-ignore\n")
    for name, target in {"inside": "a.yaml", "up": "../..", "absolute": tmp_path, "chained": "up/x"}.items():
        (served.folder / name).symlink_to(target)
    served.commit("text")
    for hook in ("post-checkout", "reference-transaction", "post-index-change"):
        (tmp_path / hook).write_text(f"#!/bin/sh\n>{tmp_path}/ran")
        (tmp_path / hook).chmod(0o755)
    served.git("config", "--global", "filter.own.smudge", str(tmp_path / "post-checkout"))
    served.git("config", "--global", "core.hooksPath", str(tmp_path))
    folder = Store(allow_remote=True).git(served.url)
    assert sorted(path.name for path in folder.iterdir()) == [".gitattributes", "a.yaml", "inside"]
    assert not (tmp_path / "ran").exists()


def test_only_https_and_ssh_addresses_are_fetched(server, tmp_path):
    served = Served(server, "apps")
    served.commit("text")
    touch = f"touch%20{tmp_path}/ran"
    plain = served.url.replace("https", "http")
    for url in (
        plain,
        served.folder.as_uri(),
        str(served.folder),
        f"ext::{touch}",
        f"ssh://-oProxyCommand={touch}/a",
    ):
        with pytest.raises(UnavailableError, match="not an https or ssh address"):
            Store(allow_remote=True).git(url)
    with pytest.raises(UnavailableError, match="does not exist"):
        Store(allow_remote=True).git(served.url, f"--upload-pack={touch}")
    assert not (tmp_path / "ran").exists()


def test_ssh_addresses_go_to_the_users_ssh(server, tmp_path, monkeypatch):
    served = Served(server, "apps")
    served.commit("text")
    (tmp_path / "ssh").write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"')
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(tmp_path / "ssh"))
    for url in (f"git@127.0.0.1:{served.folder}", f"ssh://git@127.0.0.1{served.folder}"):
        assert text_in(Store(allow_remote=True).git(url)) == "text"


def test_a_failed_fetch_says_why_without_the_credential_and_leaves_nothing(server, monkeypatch):
    served = Served(server, "private")
    served.commit("text")

    def failure(password):
        with pytest.raises(UnavailableError) as raised:
            Store(allow_remote=True).git(served.url.replace("://", f"://{USER}:{password}@"))
        assert "hunter2" not in str(raised.value)
        return raised.value.cause

    assert "access is denied" in failure("hunter2-wrong")
    server.cuts_off = lambda body: b"PACK" in body
    assert "cut off" in failure(PASSWORD)
    server.cuts_off = lambda body: False
    monkeypatch.setattr(remote_git, "MOST_BYTES", 3)
    assert "holds over" in failure(PASSWORD)
    assert list(cache_folder("downloads").iterdir()) == []


def test_an_artifact_is_fetched_by_tag_range_or_digest(registry, tmp_path, monkeypatch):
    flux, url, digests = conda_program("flux", "flux", "flux=2.8"), f"{registry}/apps", {}
    monkeypatch.setenv("PATH", f"{flux.parent}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "files").mkdir()
    for tag in ("1.0.0", "1.1.0", "latest"):
        (tmp_path / "files/a.yaml").write_text(tag)
        command = [flux, "push", "artifact", f"{url}:{tag}", "--path=files", "--source=a", "--revision=b"]
        said = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, text=True).stderr
        digests[tag] = said.rpartition("@")[2].strip()
    for store in (Store(allow_remote=True), Store()):
        found = [
            store.artifact(url),
            store.artifact(url, semver="1.x"),
            store.artifact(url, digests["1.0.0"]),
        ]
        assert list(map(text_in, found)) == ["latest", "1.1.0", "1.0.0"]
    with pytest.raises(UnavailableError, match="does not have it"):
        Store(allow_remote=True).artifact(url, "2.0.0")


def test_a_plain_file_is_fetched_whole_or_not_at_all(server):
    (server.folder / "all.yaml").write_text("kind: List")
    url = f"{server.url}/all.yaml"
    server.cuts_off = lambda body: True
    failures = {url: "cut off", f"{url}x": "does not have it", url.replace("https", "http"): "not an https"}
    for failing, reason in failures.items():
        with pytest.raises(UnavailableError, match=reason):
            Store(allow_remote=True).file(failing)
    server.cuts_off = lambda body: False
    with pytest.raises(UnavailableError, match="not in the cache"):
        Store().file(url)
    assert Store(allow_remote=True).file(url).read_text() == Store().file(url).read_text() == "kind: List"
