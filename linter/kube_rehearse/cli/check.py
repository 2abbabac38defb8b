"""`kubectl rehearse check`"""

import sys
from collections import deque
from pathlib import Path

from kube_rehearse.cli.options import JOB_FLAGS, REPORT_FLAGS, Flag, Given, takes
from kube_rehearse.cli.outputs import Output, parse_outputs, write_outputs
from kube_rehearse.config import baseline as baselines
from kube_rehearse.config.file import Config
from kube_rehearse.engine.job import Job, policy_of
from kube_rehearse.engine.plugins import all_rules
from kube_rehearse.engine.stacking import settled
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.report import Report
from kube_rehearse.progress import progress_line

# Holding on to the report spares freeing it object by object; see `main`.
_LEFT_FOR_EXIT: deque[Report] = deque(maxlen=1)


@takes(
    *JOB_FLAGS,
    *REPORT_FLAGS,
    Flag("save_state", "--save-state", str, "Write the cluster as it would be after the apply.", "FILE"),
    Flag("write_baseline", "--write-baseline", str, "Accept today's findings, and write them here.", "FILE"),
)
def check(given: Given) -> None:
    """Say what the apply will refuse, restart, delete or stall. This is the default command."""
    config, job = given.job(may_follow=True)
    if given.values.get("save_state") and len(job.asked) + len(job.clusters) > 1:
        raise CannotRunError("--save-state needs one apply: choose it with --target")
    outputs = parse_outputs(given.values.get("output", ()))
    if any(target.state.only_changed for target in job.targets):
        from kube_rehearse.hook.selection import Selection

        job = without_skipped(job, Selection().changed_since_their_bases(job, shared_paths(given, config)))
    sys.exit(finish(given, config, rehearse_job(given, config, job), outputs))


def shared_paths(given: Given, config: Config) -> list[str]:
    """The files that bear on every target."""
    baseline = given.values.get("baseline", config.baseline)
    return [*filter(None, (config.file, baseline)), *given.values.get("rule_paths", ())]


def without_skipped(whole: Job, part: Job) -> Job:
    if skipped := len(whole.asked) - len(part.asked):
        print(
            f"Skipped {skipped} of {len(whole.asked)} targets: these changes cannot affect them.",
            file=sys.stderr,
        )
    return part


def rehearse_job(given: Given, config: Config, job: Job) -> Report:
    with progress_line():
        from kube_rehearse.engine.run import run_job

        rules = all_rules(given.values.get("rule_paths", ()))
        baseline = (
            None if given.values.get("write_baseline") else given.values.get("baseline", config.baseline)
        )
        policy = policy_of(config, job, rules, baseline)
        report = run_job(job, rules, policy, track_fields=bool(given.values.get("save_state")))
    _LEFT_FOR_EXIT.append(report)
    return report


def finish(given: Given, config: Config, report: Report, outputs: list[Output]) -> int:
    """Write the reports and the files that were asked for, and return the exit status."""
    save_state, new_baseline = given.values.get("save_state"), given.values.get("write_baseline")
    if new_baseline:
        _write_baseline(report, new_baseline)
    if save_state and not report.results and not report.failures:
        raise CannotRunError("--save-state has nothing to save, as nothing changed; add --no-only-changed")
    if save_state and report.results:
        from kube_rehearse.cluster.snapshots import write_state

        last = report.results[-1].rehearsal
        write_state(last.cluster_after or settled(last), save_state)
    report.show_diff = given.values.get("diff", False)
    report.fail_on = given.values.get("fail_on") or config.fail_on or Severity.ERROR
    report.only_new = given.values.get("only_new", config.only_new)
    if not new_baseline or given.values.get("output"):
        write_outputs(report, outputs)
    return 0 if new_baseline else report.exit_status


def _write_baseline(report: Report, file: str) -> None:
    if report.failures:
        raise CannotRunError(
            "\n".join(["no baseline was written, as part of the run failed", *report.failures])
        )
    rehearsed = {result.name or "" for result in report.results}
    others = (
        [entry for entry in baselines.read_baseline(file) if entry[0] not in rehearsed]
        if Path(file).exists()
        else []
    )
    root = str(Path(file).parent)
    found = [
        baselines.fingerprint(finding, result.name, root)
        for result in report.results
        for finding in result.findings
    ]
    baselines.write_baseline(file, others + found)
    print(f"Wrote {len(found)} findings to {file}.", file=sys.stderr)
