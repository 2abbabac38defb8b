"""Rehearses the five incidents under fixtures/incidents, with no cluster."""

import shlex
import subprocess
import sys

from tests.support.scenarios import FIXTURES, load_scenario


def main() -> None:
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
