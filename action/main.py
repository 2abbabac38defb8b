"""The Action's main step. Inputs come in the environment, and go on as arguments with no shell between."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from base import Clone, base_for
from runner import add_to_summary, annotate, log, set_outputs

from kube_rehearse.model.errors import CannotRunError

_REPORTS = {"json": "report.json", "markdown": "report.md", "sarif": "report.sarif"}
_COULD_NOT_RUN = 2


def main() -> int:
    try:
        status = _rehearse()
    except CannotRunError as error:
        annotate("error", str(error))
        add_to_summary("### kubectl-rehearse could not run\n\nThe annotation on this job says why.\n")
        status = _COULD_NOT_RUN
    set_outputs({"exit-status": status})
    return status


def _rehearse() -> int:
    clone = Clone(os.environ.pop("REHEARSE_TOKEN", ""))
    arguments, upload = _arguments(), _switch("upload-sarif")
    _enter(_input("working-directory") or ".")
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    base = base_for(_input("base"), event, clone)
    folder = tempfile.mkdtemp(prefix="rehearsal-", dir=os.environ["RUNNER_TEMP"])
    reports = {form: Path(folder, name) for form, name in _REPORTS.items()}
    status = _check([f"--default-base={base}", *arguments], reports)
    add_to_summary(reports["markdown"].read_text(encoding="utf-8"))
    set_outputs(
        {
            **_counts(reports["json"]),
            **{f"{form}-file": path for form, path in reports.items()},
            # Code scanning would close the alerts of a target that did not run.
            "upload": json.dumps(upload and status != _COULD_NOT_RUN),
            "checkout": clone.git("rev-parse", "--show-toplevel") or Path.cwd(),
        }
    )
    return status


def _check(arguments: list[str], reports: dict[str, Path]) -> int:
    outputs = [*(f"{form}={path}" for form, path in reports.items()), "text", "github"]
    command = [sys.executable, "-I", "-m", "kube_rehearse", "check", *(f"--output={one}" for one in outputs)]
    done = subprocess.run([*command, *arguments], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    said = done.stderr.decode(errors="replace").strip()
    if not all(path.exists() for path in reports.values()):
        raise CannotRunError(said.removeprefix("error: ") or "kubectl rehearse ended with no report")
    log(said)
    return done.returncode if done.returncode in (0, 1) else _COULD_NOT_RUN


def _counts(report_file: Path) -> dict[str, int]:
    report = json.loads(report_file.read_bytes())
    severities = Counter(finding["severity"] for finding in report["findings"])
    # An object that is defined twice has two entries.
    restarted = {
        (step.get("target"), *(step["object"][key] for key in ("kind", "namespace", "name")))
        for step in report["plan"]
        if step["restarts"]
    }
    return {"errors": severities["error"], "warnings": severities["warning"], "restarts": len(restarted)}


def _input(name: str) -> str:
    return os.environ.get(f"REHEARSE_{name.upper().replace('-', '_')}", "").strip()


def _switch(name: str) -> bool:
    value = _input(name).lower()
    if value not in ("true", "false", ""):
        raise CannotRunError(f"the input {name} must be true or false")
    return value == "true"


def _arguments() -> list[str]:
    try:
        words = shlex.split(_input("args").replace("\\\n", ""))
    except ValueError as error:
        raise CannotRunError(f"the input args cannot be split into words: {error}") from None
    targets = filter(None, map(str.strip, _input("targets").splitlines()))
    return [*(f"--target={target}" for target in targets), *words]


def _enter(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError as error:
        raise CannotRunError(f"the input working-directory is {folder}: {error.strerror}") from None


if __name__ == "__main__":
    sys.exit(main())
