"""The hook's command, in the environment that git and pre-commit give it."""

import json

import pytest

from tests.support.cli import rehearse
from tests.support.manifests import config_map, deployment

CONFIG = "format: 1\ntargets:\n  web: {files: [web]}\n  jobs: {files: [jobs]}\n"
FLEET = {
    ".rehearse.yaml": CONFIG,
    "web/web.yaml": deployment(),
    "web/settings.yaml": config_map(),
    "jobs/settings.yaml": config_map("jobs"),
}
NEW_SELECTOR = {"web/web.yaml": deployment(selector={"app": "other"})}


@pytest.fixture
def hook(repository, monkeypatch):
    def run(*arguments, **environment):
        with monkeypatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            return rehearse("pre-commit", "-o", "json", *arguments, cwd=repository.path)

    return run


@pytest.fixture
def committing(hook):
    return lambda *arguments: hook(*arguments, GIT_INDEX_FILE=".git/index")


def rules(result):
    return [finding["rule"] for finding in result.report["findings"]]


def targets(result):
    return [target["name"] for target in result.report["targets"]]


def test_a_first_commit_creates_everything(repository, committing):
    repository.stage(FLEET)
    result = committing()
    assert (result.status, {step["action"] for step in result.report["plan"]}) == (0, {"create"})


def test_a_commit_is_compared_with_head_and_other_targets_are_skipped(repository, committing):
    repository.commit(FLEET)
    repository.stage(NEW_SELECTOR)
    result = committing()
    assert (result.status, rules(result), targets(result)) == (1, ["immutable-selector"], ["web"])
    assert "Skipped 1 of 2 targets" in result.err


def test_a_commit_that_affects_nothing_passes_whatever_is_wrong_elsewhere(repository, committing):
    repository.commit({**FLEET, "web/broken.yaml": "kind: ["})
    repository.stage({"README.md": "words"})
    assert committing()[:2] == committing("-f", "web")[:2] == (0, "")


def test_a_duplicate_is_found_when_its_twin_is_not_staged(repository, committing):
    repository.commit(FLEET)
    repository.stage({"web/twin é\n.yaml": config_map(data={"a": "other"})})
    assert rules(committing("-f", "web")) == ["duplicate-object"]


def test_a_file_that_moves_away_affects_the_target_that_it_leaves(repository, committing):
    repository.commit(FLEET)
    repository.git("mv", "web/settings.yaml", "settings.yaml")
    result = committing("--prune", "--all")
    assert targets(result) == ["web"]
    assert [step["object"]["name"] for step in result.report["plan"] if step["action"] == "delete"] == [
        "settings"
    ]


def test_the_baseline_affects_every_target(repository, committing):
    repository.commit(FLEET)
    rehearse("--offline", "--write-baseline", "accepted.json", cwd=repository.path)
    repository.stage({})
    assert targets(committing("--baseline", "accepted.json")) == ["web", "jobs"]


def test_outside_a_commit_every_target_runs(repository, hook):
    repository.commit({**FLEET, "web/twin.yaml": config_map(data={"a": "other"})})
    repository.stage({"jobs/settings.yaml": config_map("renamed")})
    result = hook()
    assert (rules(result), targets(result)) == (["duplicate-object"], ["web", "jobs"])


def test_a_range_is_compared_with_where_it_left_its_start(repository, hook):
    repository.commit(FLEET)
    repository.git("checkout", "-qb", "ahead")
    ahead = repository.commit({"jobs/settings.yaml": config_map("renamed")})
    repository.git("checkout", "-q", "main")
    repository.commit(NEW_SELECTOR)
    repository.commit({"README.md": "words"})
    result = hook(PRE_COMMIT_FROM_REF=ahead, PRE_COMMIT_TO_REF="HEAD")
    assert (rules(result), targets(result)) == (["immutable-selector"], ["web"])
    unknown = hook(PRE_COMMIT_FROM_REF="--nowhere", PRE_COMMIT_TO_REF="HEAD")
    assert (unknown.status, "is no commit" in unknown.err) == (2, True)


def test_a_default_base_in_the_arguments_replaces_head(repository, committing):
    deployed = repository.commit(FLEET)
    repository.commit(NEW_SELECTOR)
    repository.stage(FLEET)
    assert (committing().status, committing("--default-base", deployed).status) == (1, 0)


def test_a_configured_state_is_kept_and_the_current_context_is_never_read(repository, hook, tmp_path):
    (tmp_path / "kubeconfig").write_text("current-context: prod\ncontexts: [{name: prod}]\n")
    (tmp_path / "kubectl").write_text(f"#!/bin/sh\ntouch '{tmp_path}/called'\nexit 1\n")
    (tmp_path / "kubectl").chmod(0o755)
    environment = {"KUBECONFIG": str(tmp_path / "kubeconfig"), "KUBECTL_PATH": str(tmp_path / "kubectl")}
    dump = {"apiVersion": "v1", "kind": "List", "items": []}
    config = CONFIG.replace("[jobs]", "[jobs], snapshot: dump.json")
    repository.commit({**FLEET, ".rehearse.yaml": config, "dump.json": json.dumps(dump)})
    assert [target["state"] for target in hook(**environment).report["targets"]] == ["base", "snapshot"]
    assert not (tmp_path / "called").exists()
    hook("-f", "web", "--context", "prod", **environment)
    assert (tmp_path / "called").exists()


def test_the_programs_that_it_runs_are_not_told_of_the_commits_index(repository, hook, tmp_path):
    (tmp_path / "kubectl").write_text(f"#!/bin/sh\nenv > '{tmp_path}/environment'\n")
    (tmp_path / "kubectl").chmod(0o755)
    repository.stage({"web/kustomization.yaml": "resources: []\n"})
    hook("-k", "web", GIT_INDEX_FILE=".git/index", KUBECTL_PATH=str(tmp_path / "kubectl"))
    assert "GIT_INDEX_FILE" not in (tmp_path / "environment").read_text()


def test_an_untracked_file_in_a_folder_is_left_out(repository, committing):
    repository.commit(FLEET)
    repository.stage({"web/web.yaml": deployment(image="example.com/web:2")})
    repository.write({"web/draft.yaml": config_map(data={"a": "other"})})
    result = committing()
    assert (result.status, list(result.report["targets"][0]["skippedFiles"])) == (0, ["web/draft.yaml"])


def test_an_untracked_file_that_is_named_is_read_with_a_warning(repository, hook):
    repository.commit({**FLEET, ".gitignore": "rendered.yaml\n"})
    repository.write({"new.yaml": config_map("new"), "rendered.yaml": config_map("rendered")})
    result = hook("-f", "new.yaml", "-f", "rendered.yaml")
    assert len(result.report["plan"]) == 2
    assert result.err.startswith("warning: new.yaml is read") and "rendered" not in result.err


def test_outside_a_repository_it_says_what_to_run(tmp_path, repository):
    result = rehearse("pre-commit", "-f", ".", cwd=tmp_path)
    assert (result.status, "kubectl rehearse check" in result.err) == (2, True)


def test_only_changed_skips_the_targets_that_are_the_same_at_the_base(repository):
    config = CONFIG + "  built: {files: [out.yaml]}\n"
    repository.commit({**FLEET, ".rehearse.yaml": config, ".gitignore": "out.yaml", "out.yaml": config_map()})

    def checked(*flags):
        return targets(rehearse("--base", "HEAD", "-o", "json", *flags, cwd=repository.path))

    assert checked() == ["web", "jobs", "built"]
    assert checked("--only-changed") == ["built"]
    assert checked("--only-changed", "--target", "web") == []
    repository.write({"jobs/new.yaml": config_map("new")})
    assert checked("--only-changed") == ["jobs", "built"]
    repository.write({".rehearse.yaml": config + "fail-on: note\n"})
    assert checked("--only-changed") == ["web", "jobs", "built"]
