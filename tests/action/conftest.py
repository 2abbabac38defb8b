import pytest

from tests.support.action_runner import pull_request
from tests.support.manifests import config_map, deployment
from tests.support.repository import Repository, isolate_git

CONFIG = "format: 1\ntargets:\n  staging: {files: [staging]}\n  prod: {files: [prod]}\n"


class Hosted:
    """A repository on the server. Its pull request changes a selector, and main has since moved on."""

    def __init__(self, folder):
        self.origin = origin = Repository(folder / "origin")
        origin.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.fork = origin.commit(
            {".rehearse.yaml": CONFIG, "prod/web.yaml": deployment(), "staging/web.yaml": deployment()}
        )
        origin.git("tag", "v1")
        origin.git("checkout", "-qb", "change")
        origin.commit({"prod/web.yaml": deployment(selector={"app": "other"})})
        self.head = origin.commit({"staging/web.yaml": deployment(image="example.com/web:2")})
        origin.git("checkout", "-q", "main")
        self.earlier_main = origin.commit({"README.md": "words"})
        self.main = origin.commit({"prod/settings.yaml": config_map()})
        origin.git("checkout", "-q", "--detach")
        origin.git("merge", "-q", "-m", "merge", "change")
        origin.git("update-ref", "refs/pull/1/merge", "HEAD")
        self.pull_request = pull_request(self.earlier_main, self.head)

    def check_out(self, ref="refs/pull/1/merge", *, shallow=True):
        """As actions/checkout does it."""
        clone = Repository(self.origin.path.with_name("workspace"))
        clone.git("remote", "add", "origin", self.origin.path.as_uri())
        extent = ["--depth=1", "origin"] if shallow else ["origin", "+refs/heads/*:refs/remotes/origin/*"]
        local = ref.replace("refs/heads/", "refs/remotes/origin/").replace("refs/pull/", "refs/remotes/pull/")
        clone.git("fetch", "-q", "--no-tags", *extent, f"+{ref}:{local}")
        clone.git("checkout", "-q", "--detach", local)
        return clone


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    return Hosted(tmp_path)
