"""`kubectl rehearse pre-commit`"""

import os
import shlex
import sys
from collections.abc import Collection
from pathlib import Path

from kube_rehearse.cli.check import finish, rehearse_job, shared_paths, without_skipped
from kube_rehearse.cli.commands import PROGRAM
from kube_rehearse.cli.notes import print_note
from kube_rehearse.cli.options import JOB_FLAGS, REPORT_FLAGS, Given, takes
from kube_rehearse.cli.outputs import parse_outputs
from kube_rehearse.hook.commit import current_commit, leave_hook_environment
from kube_rehearse.hook.selection import Selection, bears_on_all
from kube_rehearse.model.report import Report
from kube_rehearse.model.targets import Target
from kube_rehearse.reports.common.escaping import printable

# It holds the hook's version and arguments.
_HOOK_CONFIG = ".pre-commit-config.yaml"
_MOST_WARNINGS = 10


@takes(*JOB_FLAGS, *REPORT_FLAGS)
def pre_commit(given: Given) -> None:
    """Check what the commit being made can affect, against HEAD. The git hook runs this."""
    commit = current_commit()
    leave_hook_environment()
    outputs = parse_outputs(given.values.get("output", ()))
    config, job = Given({"default_base": commit.base, **given.values}).job(may_follow=True)
    selection, shared = Selection(), [_HOOK_CONFIG, *shared_paths(given, config)]
    checks_all = commit.changed is None or bears_on_all(commit.changed, shared)
    if commit.changed is not None:
        job = without_skipped(job, selection.affected(job, commit.changed, shared))
    clusters = job.clusters if checks_all or commit.changed else ()
    if not job.targets and not clusters:
        return
    if any(cluster.input.allow_remote for cluster in clusters):
        print_note("the hook downloads nothing for a cluster, even with --allow-remote")
    read = selection.relied_on(job, commit.untracked)
    job = job._replace(
        targets=[selection.without(target, commit.untracked) for target in job.targets],
        clusters=tuple(_in_the_hook(cluster, checks_all) for cluster in clusters),
        tracked_only=True,
    )
    report = rehearse_job(given, config, job)
    for path in sorted({*read, *_manifests_among(commit.untracked, report)})[:_MOST_WARNINGS]:
        warning = f"{os.path.relpath(path)} is read, but git does not track it: the commit will lack it."
        print(printable(f"warning: {warning}"), file=sys.stderr)
    if report.results or report.failures:
        status = finish(given, config, report, outputs)
        _say_how_to_pull(report, job.default_base)
        sys.exit(status)


def _in_the_hook(cluster: Target, checks_all: bool) -> Target:
    chosen = cluster.state.only_changed
    return cluster._replace(
        input=cluster.input._replace(allow_remote=False),
        state=cluster.state._replace(only_changed=not checks_all if chosen is None else chosen),
    )


def _manifests_among(files: Collection[Path], report: Report) -> set[Path]:
    inputs = (result.rehearsal.input for result in report.results) if files else ()
    origins = {manifest.origin.file for loaded in inputs for manifest in loaded.manifests}
    return {Path(file).resolve() for file in origins}.intersection(files)


def _say_how_to_pull(report: Report, base: str | None) -> None:
    """The old revision's charts are needed too, and pre-commit keeps its copy of us off the user's PATH."""
    if any(f"{PROGRAM} pull" in finding.remedy for finding in report.findings):
        program = shlex.quote(sys.argv[0]) if "PRE_COMMIT" in os.environ else PROGRAM
        command = f"{program} pull --default-base {shlex.quote(base or 'HEAD')}"
        print_note(f"the hook stays off the network. To download what it lacks, run: {command}")
