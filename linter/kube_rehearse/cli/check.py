"""`kubectl rehearse check`"""

import sys
from collections import deque
from pathlib import Path

from kube_rehearse.cli.options import JOB_FLAGS, REPORT_FLAGS, Flag, Given, takes
from kube_rehearse.cli.outputs import parse_outputs, write_outputs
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
    """Say what the apply will refuse, restart and race. This is the default command."""
    config, job = given.job(may_follow=True)
    if given.values.get("save_state") and len(job.asked) + len(job.clusters) > 1:
        raise CannotRunError("--save-state needs one apply: choose it with --target")
    sys.exit(check_job(given, config, job))


def check_job(given: Given, config: Config, job: Job) -> int:
    """Rehearse, write the reports, and return the exit status."""
    save_state, new_baseline = given.values.get("save_state"), given.values.get("write_baseline")
    outputs = parse_outputs(given.values.get("output", ()))
    baseline = None if new_baseline else given.values.get("baseline", config.baseline)
    report = _report(given, config, job, baseline, bool(save_state))
    _LEFT_FOR_EXIT.append(report)
    if new_baseline:
        _write_baseline(report, new_baseline)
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


def _report(given: Given, config: Config, job: Job, baseline: str | None, track_fields: bool) -> Report:
    with progress_line():
        from kube_rehearse.engine.run import run_job

        rules = all_rules(given.values.get("rule_paths", ()))
        policy = policy_of(config, job, rules, baseline)
        return run_job(job, rules, policy, track_fields=track_fields)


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
