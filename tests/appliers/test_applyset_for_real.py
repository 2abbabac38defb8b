"""`--applyset`, pasted: the plan is what the real kubectl then does."""

import re

import pytest

from tests.support import live
from tests.support.cli import rehearse

pytestmark = pytest.mark.real

LINE = ("apply", "-f", "input.json", "--prune", "-n", "default")
VERDICTS = {"created": "create", "configured": "update", "unchanged": "unchanged", "pruned": "delete"}
ELSEWHERE = live.named("v1", "Namespace", "elsewhere")
ACCOUNT = live.named("v1", "ServiceAccount", "robot")


@pytest.fixture
def folder(plane, monkeypatch, tmp_path):
    live.use(plane, monkeypatch)
    monkeypatch.setenv("KUBECTL_APPLYSET", "true")
    return tmp_path


def both(plane, folder, objects, *flags):
    (folder / "input.json").write_text(live.as_list(objects))
    rehearsed = rehearse(*LINE, *flags, "-o", "json", cwd=folder)
    return rehearsed, plane.kubectl(*LINE, *flags, cwd=folder)


def test_it_prunes_its_own_members_of_any_kind(plane, folder):
    live.apply(plane, live.config_map("bystander"))
    first = [live.config_map("a"), live.config_map("b"), ACCOUNT, live.deployment("web")]
    for objects in (first, first, [live.config_map("a", value="2")]):
        rehearsed, done = both(plane, folder, objects, "--applyset=configmaps/shop")
        real = {name: VERDICTS[verdict] for name, verdict in re.findall(r"/(\S+) (\w+)", done.stdout)}
        assert live.actions(rehearsed) == real, done.stderr
    assert real == {"a": "update", "b": "delete", "robot": "delete", "web": "delete"}


def test_it_prunes_server_side_and_from_a_snapshot(plane, folder):
    flags = ("--applyset=shop", "--server-side")
    both(plane, folder, [live.config_map("a"), ACCOUNT], *flags)
    assert rehearse("snapshot", "cluster.json", "-n", "default", cwd=folder).status == 0
    _, done = both(plane, folder, [live.config_map("a")], *flags)
    rehearsed = rehearse(*LINE, *flags, "--snapshot", "cluster.json", "-o", "json", cwd=folder)
    assert "robot pruned" in done.stdout
    assert live.actions(rehearsed) == {"a": "unchanged", "robot": "delete"}


def test_a_base_gives_the_members(folder):
    (folder / "old.json").write_text(live.as_list([live.config_map("a"), ACCOUNT]))
    (folder / "input.json").write_text(live.as_list([live.config_map("a")]))
    rehearsed = rehearse(*LINE, "--applyset=shop", "--base", "old.json", "-o", "json", cwd=folder)
    assert live.actions(rehearsed) == {"a": "unchanged", "robot": "delete"}


def test_a_parent_that_is_no_applyset_is_refused(plane, folder):
    live.apply(plane, live.config_map("shop"))
    rehearsed, done = both(plane, folder, [ACCOUNT], "--applyset=configmap/shop")
    assert (rehearsed.status, done.returncode) == (2, 1)


def test_the_parent_needs_its_namespace_before_anything_is_applied(plane, folder):
    rehearsed, done = both(plane, folder, [ELSEWHERE], "--applyset=shop", "-n", "elsewhere")
    assert (done.returncode, done.stdout) == (1, "")
    assert live.actions(rehearsed) == {"shop": "reject", "elsewhere": "skip"}
