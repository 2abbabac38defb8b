"""The docs say what the program does."""

import re
import shlex
import subprocess
import sys
from functools import cache
from importlib.util import find_spec

import pytest
import typer

from kube_rehearse.cli.app import build_app
from kube_rehearse.cli.commands import COMMANDS
from kube_rehearse.config.file import read_config
from kube_rehearse.engine.registry import builtin_rules
from scripts.demo import chart_bump_repository
from scripts.generate_docs import DOCS, PAGES
from tests.support.cli import rehearse
from tests.support.manifests import deployment, write
from tests.support.programs import helm_program
from tests.support.repository import isolate_git

ROOT = DOCS.parent
ALL_PAGES = [*ROOT.glob("*.md"), *DOCS.rglob("*.md"), ROOT / "fixtures/README.md"]
FLAGS_OF_OTHER_PROGRAMS = {"--method", "--all-files", "--files", "--enable-helm", "--tiller-namespace"}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


@pytest.mark.parametrize("name", PAGES)
def test_generated_pages_are_current(name):
    assert (DOCS / name).read_text() == PAGES[name](), "run make docs"


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / link if link else page
        assert target.exists(), link
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_example_config_opens(tmp_path):
    (tmp_path / "config.yaml").write_text(blocks(DOCS / "configuration.md", "yaml")[0])
    assert read_config(str(tmp_path / "config.yaml")).targets["prod"].after == ("addons",)


def test_the_example_rule_and_the_api_example_run(tmp_path):
    rule, script = blocks(DOCS / "extending.md", "python")
    (tmp_path / "team_rules.py").write_text(rule)
    write(tmp_path / "before.yaml", deployment())
    write(tmp_path / "after.yaml", deployment(image="example.com/web:2"))
    (command,) = blocks(DOCS / "extending.md", "sh")
    assert (
        "warning[lone-pod-restarts]: Deployment default/web"
        in rehearse(*command.split()[2:], cwd=tmp_path).out
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "['update'] []\n"


def test_the_readme_shows_real_output(tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    monkeypatch.setenv("HELM_BIN", str(helm_program(4)))
    ((command, *shown),) = [block.splitlines() for block in blocks(ROOT / "README.md", "console")]
    repository = chart_bump_repository(tmp_path, str(helm_program(4)))
    assert rehearse(*command.split()[3:], cwd=repository).out.splitlines() == shown


def commands_in(text):
    pattern = r"kubectl[ -]rehearse (-[^`|#\n)]*|(?:" + "|".join(COMMANDS) + r")\b[^`|#\n)]*)"
    return [shlex.split(line.removesuffix("\\")) for line in re.findall(pattern, text)]


def is_taken(words):
    group = typer.main.get_command(build_app())
    first, *rest = words
    name, arguments = (first, rest) if first in COMMANDS else ("check", words)
    if first not in ("--version", "--help"):
        group.commands[name].make_parser(typer.Context(group.commands[name])).parse_args(arguments)
    return True


def flags_in(text):
    return re.findall(r"`(--[a-z][\w-]*\w)[` =]", text)


@cache
def known_flags():
    """Ours, and those of kubectl and Helm, which the tables of the deploy lines hold to the real programs."""
    sources = (path.read_text() for path in (ROOT / "linter/kube_rehearse/cli").rglob("*.py"))
    return {flag for text in sources for flag in re.findall(r"--[a-z][\w-]*", text)} | FLAGS_OF_OTHER_PROGRAMS


def files_in(text):
    return re.findall(
        r"`((?:benchmarks|deploy|engine|following|model|server|tests|scripts)/[\w/-]+\.(?:py|yaml))`", text
    )


def exists(path):
    return any((top / path).exists() for top in (ROOT, ROOT / "linter/kube_rehearse"))


def rules_in(text):
    return re.findall(r"(?:error|warning|note)\[([\w-]+)\]", text)


def make_targets_in(text):
    return re.findall(r"(?m)(?:`|^)make ([a-z-]+)(?:`|$| +#)", text)


def modules_in(text):
    return re.findall(r"python -m ((?:benchmarks|scripts|tests)[\w.]*)", text)


CLAIMS = (
    (make_targets_in, lambda target: f"\n{target}:" in (ROOT / "Makefile").read_text()),
    (modules_in, find_spec),
    (commands_in, is_taken),
    (flags_in, lambda flag: flag in known_flags()),
    (files_in, exists),
    (rules_in, lambda rule: rule in builtin_rules()),
)


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_what_a_page_names_exists(page):
    claims = [(claim, holds) for found_in, holds in CLAIMS for claim in found_in(page.read_text())]
    assert claims, "nothing on this page is checked"
    assert [claim for claim, holds in claims if not holds(claim)] == []
