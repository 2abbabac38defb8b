"""The Action's main step. Inputs come in the environment, and go on as arguments with no shell between."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from base import Clone, base_for
from comment import keep_comment
from downloads import key_to_save
from runner import add_to_summary, annotate, input_named, log, set_outputs

from kube_rehearse.model.errors import CannotRunError

_REPORTS = {"json": "report.json", "markdown": "report.md", "sarif": "report.sarif"}
_COULD_NOT_RUN = 2
_NO_REPORT = "### kubectl-rehearse could not run\n\nThe annotation on this job says why.\n"


def main() -> int:
    token = os.environ.pop("REHEARSE_TOKEN", "")
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    comments = False
    try:
        comments = _switch("comment")
        status, markdown = _rehearse(event, Clone(token))
    except CannotRunError as error:
        annotate("error", str(error))
        status, markdown = _COULD_NOT_RUN, _NO_REPORT
    add_to_summary(markdown)
    set_outputs({"exit-status": status})
    # Also after a failure, so that the verdict on an earlier commit does not stay.
    if comments:
        set_outputs({"comment-url": keep_comment(markdown, _comment_key(), event, token)})
    return status


def _rehearse(event: Any, clone: Clone) -> tuple[int, str]:
    """The exit status, and the report in Markdown."""
    arguments, upload, caches = _arguments(), _switch("upload-sarif"), _switch("cache")
    _enter(input_named("working-directory") or ".")
    base = base_for(input_named("base"), event, clone)
    folder = tempfile.mkdtemp(prefix="rehearsal-", dir=os.environ["RUNNER_TEMP"])
    reports = {form: Path(folder, name) for form, name in _REPORTS.items()}
    status = _check([f"--default-base={base}", *arguments], reports)
    cache_key = key_to_save(input_named("restored-key")) if caches else ""
    set_outputs(
        {
            **_counts(reports["json"]),
            **{f"{form}-file": path for form, path in reports.items()},
            # Code scanning would close the alerts of a target that did not run.
            "upload": json.dumps(upload and status != _COULD_NOT_RUN),
            "checkout": clone.git("rev-parse", "--show-toplevel") or Path.cwd(),
            "cache-key": cache_key,
            "save-cache": json.dumps(bool(cache_key)),
        }
    )
    return status, reports["markdown"].read_text(encoding="utf-8")


def _comment_key() -> str:
    """Steps that rehearse different things, as in a matrix, must not overwrite each other's comment."""
    job = (os.environ.get(name, "") for name in ("GITHUB_WORKFLOW", "GITHUB_JOB"))
    scope = map(input_named, ("working-directory", "targets", "args"))
    return input_named("comment-key") or "\0".join([*job, *scope])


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


def _switch(name: str) -> bool:
    value = input_named(name).lower()
    if value not in ("true", "false", ""):
        raise CannotRunError(f"the input {name} must be true or false")
    return value == "true"


def _arguments() -> list[str]:
    try:
        words = shlex.split(input_named("args").replace("\\\n", ""))
    except ValueError as error:
        raise CannotRunError(f"the input args cannot be split into words: {error}") from None
    targets = filter(None, map(str.strip, input_named("targets").splitlines()))
    downloads = ["--allow-remote"] if _switch("pull") else []
    return [*(f"--target={target}" for target in targets), *downloads, *words]


def _enter(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError as error:
        raise CannotRunError(f"the input working-directory is {folder}: {error.strerror}") from None


if __name__ == "__main__":
    sys.exit(main())
