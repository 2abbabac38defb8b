"""`kubectl rehearse pre-commit`"""

import os
import sys

from kube_rehearse.cli.check import check_job
from kube_rehearse.cli.options import JOB_FLAGS, REPORT_FLAGS, Given, takes
from kube_rehearse.config.file import Config
from kube_rehearse.hook.commit import current_commit, leave_hook_environment
from kube_rehearse.hook.selection import Selection
from kube_rehearse.reports.common.escaping import printable

# It holds the hook's version and arguments.
_HOOK_CONFIG = ".pre-commit-config.yaml"
_MOST_NOTES = 10


@takes(*JOB_FLAGS, *REPORT_FLAGS)
def pre_commit(given: Given) -> None:
    """Check the targets that the commit being made can affect, against HEAD. The git hook runs this."""
    commit = current_commit()
    leave_hook_environment()
    config, whole = Given({"default_base": commit.base, **given.values}).job()
    selection, job = Selection(), whole
    if commit.changed is not None:
        job = selection.affected(whole, commit.changed, _shared_paths(given, config))
    if skipped := len(whole.asked) - len(job.asked):
        _say(f"Skipped {skipped} of {len(whole.asked)} targets: these changes cannot affect them.")
    if not job.targets:
        return
    for path in selection.relied_on(job, commit.untracked)[:_MOST_NOTES]:
        _say(f"warning: {os.path.relpath(path)} is read, but git does not track it: the commit will lack it.")
    targets = [selection.without(target, commit.untracked) for target in job.targets]
    sys.exit(check_job(given, config, job._replace(targets=targets)))


def _shared_paths(given: Given, config: Config) -> list[str]:
    baseline = given.values.get("baseline", config.baseline)
    return [*filter(None, (_HOOK_CONFIG, config.file, baseline)), *given.values.get("rule_paths", ())]


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr)
