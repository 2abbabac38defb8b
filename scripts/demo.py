"""With no cluster, rehearses fixtures/incidents, and then a chart bump in a Flux repository."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.programs import MissingProgramError, helm_program, kubernetes_program
from tests.support.scenarios import FIXTURES, load_scenario

CHART_BUMP = FIXTURES / "chart-bump"
CHART_BUMP_ARGUMENTS = ("--base", "main", "--chart-archives", "../charts")
_GIT_SETTINGS = ("user.name=Demo", "user.email=demo@example.com", "commit.gpgsign=false", "core.hooksPath=")


def main() -> None:
    show_incidents()
    print("\n=== fixtures/chart-bump\nA pull request to a Flux repository takes a chart from 1.4.0 to 2.0.0.")
    try:
        environment = _environment_with_programs()
    except MissingProgramError as error:
        print(f"This part is left out, as it needs git, helm and kubectl: {error}.")
        return
    with tempfile.TemporaryDirectory() as folder:
        repository = chart_bump_repository(Path(folder), environment["HELM_BIN"])
        print(f"\n$ kubectl rehearse {shlex.join(CHART_BUMP_ARGUMENTS)}", flush=True)
        command = [sys.executable, "-m", "kube_rehearse", *CHART_BUMP_ARGUMENTS]
        if subprocess.run(command, cwd=repository, env=environment).returncode != 1:
            sys.exit("the chart bump was not caught")


def chart_bump_repository(folder: Path, helm: str) -> Path:
    """A git repository whose work tree has the bump. The packaged charts lie beside it."""
    repository = shutil.copytree(CHART_BUMP / "repository", folder / "fleet")
    git = ["git", *(word for setting in _GIT_SETTINGS for word in ("-c", setting))]
    for command in (
        [helm, "package", *sorted((CHART_BUMP / "charts").iterdir()), "--destination", folder / "charts"],
        [*git, "init", "--initial-branch=main"],
        [*git, "add", "."],
        [*git, "commit", "--message=Deploy web"],
    ):
        subprocess.run(command, cwd=repository, check=True, stdout=subprocess.DEVNULL)
    release = repository / "apps/web.yaml"
    release.write_text(release.read_text().replace("1.4.0", "2.0.0"))
    return repository


def _environment_with_programs() -> dict[str, str]:
    if not shutil.which("git"):
        raise MissingProgramError("git was not found")
    helm = shutil.which("helm") or helm_program(4)
    kubectl = shutil.which("kubectl") or kubernetes_program("kubectl")
    return {**os.environ, "HELM_BIN": str(helm), "KUBECTL_PATH": str(kubectl)}


def show_incidents() -> None:
    for folder in sorted((FIXTURES / "incidents").iterdir()):
        scenario = load_scenario(folder)
        dump = "cluster.json" if scenario.setup else "../../empty-cluster.json"
        arguments = [
            *(word for name in scenario.files for word in ("-f", name)),
            "--snapshot",
            dump,
            "--assume-complete",
        ]
        print(
            f"\n=== fixtures/{scenario}\n{scenario.about}\n\n$ kubectl rehearse {shlex.join(arguments)}",
            flush=True,
        )
        done = subprocess.run(
            [sys.executable, "-m", "kube_rehearse", *arguments, "--fail-on", "warning"], cwd=folder
        )
        if done.returncode != 1:
            sys.exit(f"fixtures/{scenario} was not caught")


if __name__ == "__main__":
    main()
