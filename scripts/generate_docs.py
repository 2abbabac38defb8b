"""Writes the pages that come from the code: the rules, and the commands with their flags."""

from pathlib import Path

import typer

from kube_rehearse.cli.app import build_app
from kube_rehearse.cli.commands import DEPLOY_COMMANDS, PROGRAM
from kube_rehearse.engine.registry import builtin_rules

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by `make docs` from the code. -->"


def rules_page() -> str:
    rules = builtin_rules().values()
    lines = [NOTICE, "# Rules", "", "`kubectl rehearse explain RULE` prints the same text.", ""]
    lines += ["| rule | severity | reports |", "| --- | --- | --- |"]
    lines += [f"| [`{rule.id}`](#{rule.id}) | {rule.severity} | {rule.summary} |" for rule in rules]
    lines += [f"\n## {rule.id}\n\n{rule.explanation}" for rule in rules]
    return "\n".join(lines) + "\n"


def commands_page() -> str:
    lines = [NOTICE, "# Commands and flags"]
    described: dict[tuple[str, str], str] = {}
    for name, command in typer.main.get_command(build_app()).commands.items():
        arguments = [
            parameter.metavar or parameter.name
            for parameter in command.params
            if not parameter.opts[0].startswith("-")
        ]
        lines += [
            "",
            f"## {name}",
            "",
            f"`{' '.join([PROGRAM, name, *arguments])}`",
            "",
            command.help.strip(),
        ]
        rows, shared, hidden = [], [], []
        for option in (parameter for parameter in command.params if parameter.opts[0].startswith("-")):
            names = ", ".join(option.opts + option.secondary_opts)
            spelling = f"`{names} {option.metavar}`" if option.metavar else f"`{names}`"
            if described.setdefault((spelling, option.help), name) != name:
                shared += [] if option.hidden else [f"`{option.opts[-1]}`"]
            elif option.hidden:
                hidden.append(f"`{option.opts[-1]}`")
            else:
                rows.append(f"| {spelling} | {option.help} |")
        lines += ["", "| flag | meaning |", "| --- | --- |", *rows] if rows else []
        unlisted = "[Also known](deploy-line.md)" if name in DEPLOY_COMMANDS else "Passed on to kubectl"
        lines += ["", f"{unlisted}: {', '.join(hidden)}."] if hidden else []
        lines += ["", f"As above: {', '.join(shared)}."] if shared else []
    return "\n".join(lines) + "\n"


PAGES = {"rules.md": rules_page, "commands.md": commands_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page())
