"""Scratch git repositories, which no git settings of the user reach."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.support.manifests import write

ROOT = Path(__file__).parents[2]
_SHIPPED = (
    *("linter", "rules", "schemas", "action", "action.yml", ".pre-commit-hooks.yaml", ".gitignore"),
    *("pyproject.toml", "constraints.txt", "README.md", "LICENSE"),
)


def isolate_git(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "PRE_COMMIT", "GITHUB_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def run(self, *command):
        return subprocess.run(
            command, cwd=self.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def git(self, *arguments):
        done = self.run("git", *arguments)
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def write(self, files):
        """Each is text, an object, or None to delete the file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            elif isinstance(content, str):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content)
            else:
                write(path, content)

    def stage(self, files):
        self.write(files)
        self.git("add", "-A")

    def commit(self, files):
        self.stage(files)
        self.git("commit", "-q", "--allow-empty", "-m", "change")
        return self.git("rev-parse", "HEAD")


def copy_of_the_project(path):
    """As it is now, committed or not."""
    path.mkdir(exist_ok=True)
    for name in _SHIPPED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, path / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, path / name)
    return path


def examples(page, language="yaml"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text())
