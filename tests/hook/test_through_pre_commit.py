"""Real pre-commit installs the hook from a repository, and real git runs it."""

import sys

from tests.support.manifests import config_map, deployment
from tests.support.repository import Repository, copy_of_the_project, examples

PRE_COMMIT = (sys.executable, "-m", "pre_commit")
CONFIG = "format: 1\ntargets:\n  web: {files: [manifests], prune: true, all: true}\n  jobs: {files: [jobs]}\n"


def test_the_documented_hook_guards_a_repository(repository, tmp_path, monkeypatch, quick_pip):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "store"))
    project = Repository(copy_of_the_project(tmp_path / "project"))
    revision = project.commit({})
    plain, with_args = examples("pre-commit.md")
    plain = plain.replace("https://github.com/OWNER/kubectl-rehearse", str(project.path))
    plain = plain.replace("v0.1.0", revision)
    assert repository.run(*PRE_COMMIT, "install").returncode == 0

    def commit(*flags):
        done = repository.run("git", "commit", "-m", "change", *flags)
        return done.returncode, done.stdout

    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    repository.stage(
        {
            ".pre-commit-config.yaml": plain,
            ".rehearse.yaml": CONFIG,
            "manifests/web.yaml": deployment(),
            "manifests/namespace.yaml": namespace,
            "jobs/settings.yaml": config_map("jobs"),
        }
    )
    status, said = commit()
    assert status == 0 and "3 to create. Rehearsed 2 targets" in said, said

    repository.stage({"manifests/namespace.yaml": None})
    status, said = commit()
    assert status == 0 and "warning[destructive-prune]" in said and "Skipped 1 of 2" in said, said

    repository.write({"manifests/web.yaml": deployment(selector={"app": "other"})})
    status, said = commit("--all")
    assert status == 1 and "error[immutable-selector]" in said and "Skipped 1 of 2" in said, said

    commit("--all", "--no-verify")
    done = repository.run(*PRE_COMMIT, "run", "--from-ref", "HEAD~1", "--to-ref", "HEAD")
    assert done.returncode == 1 and "error[immutable-selector]" in done.stdout, done.stdout

    repository.stage(
        {"manifests/twin.yaml": deployment(selector={"app": "other"}, image="example.com/web:2")}
    )
    commit("--no-verify")
    repository.stage({".pre-commit-config.yaml": plain + with_args})
    done = repository.run(*PRE_COMMIT, "run", "--all-files")
    assert done.stdout.count("error[duplicate-object]") == 2 and "Skipped" not in done.stdout, done.stdout
