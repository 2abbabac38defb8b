"""The docs say what the program does."""

import re
import shlex
import subprocess
import sys

import pytest
import typer

from kube_rehearse.cli.app import build_app
from kube_rehearse.cli.commands import COMMANDS
from kube_rehearse.config.file import read_config
from scripts.generate_docs import DOCS, PAGES
from tests.support.cli import rehearse
from tests.support.manifests import deployment, write

ROOT = DOCS.parent
ALL_PAGES = [*ROOT.glob("*.md"), *DOCS.glob("*.md"), ROOT / "fixtures/README.md"]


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


def test_the_readme_shows_real_output():
    ((place, command, *shown),) = [block.splitlines() for block in blocks(ROOT / "README.md", "console")]
    assert rehearse(*command.split()[3:], cwd=ROOT / place.split()[-1]).out.splitlines() == shown


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_in_the_docs_is_one_that_the_program_takes(page):
    group = typer.main.get_command(build_app())
    for line in re.findall(
        r"kubectl[ -]rehearse (-[^`|#\n)]*|(?:" + "|".join(COMMANDS) + r")\b[^`|#\n)]*)", page.read_text()
    ):
        first, *rest = words = shlex.split(line)
        name, arguments = (first, rest) if first in COMMANDS else ("check", words)
        if first not in ("--version", "--help"):
            group.commands[name].make_parser(typer.Context(group.commands[name])).parse_args(arguments)
