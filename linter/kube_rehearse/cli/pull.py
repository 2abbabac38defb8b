"""`kubectl rehearse pull`"""

import sys

from kube_rehearse.cli.options import JOB_FLAGS, Given, takes
from kube_rehearse.model.display import count
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.targets import Target
from kube_rehearse.progress import progress_line
from kube_rehearse.reports.common.escaping import printable

_FIELDS = ("roots", "chart_archives", "base", "default_base", "kube_version", "config", "targets")


@takes(*(flag for flag in JOB_FLAGS if flag.field in _FIELDS))
def pull(given: Given) -> None:
    """Download the charts and repositories that a check needs, so that it can run without the network."""
    from kube_rehearse.engine.registry import builtin_rules
    from kube_rehearse.engine.run import run_job

    _, job = given.job(may_follow=True)
    job = job._replace(
        targets=list(map(_downloading, job.targets)), clusters=tuple(map(_downloading, job.clusters))
    )
    # Only a rehearsal shows all that a rehearsal needs.
    rules = {
        name: rule for name, rule in builtin_rules().items() if name in ("not-rehearsed", "unused-ignore")
    }
    with progress_line():
        report = run_job(job, rules)
    if report.failures:
        raise CannotRunError("\n".join(report.failures))
    missed = [finding for finding in report.findings if finding.rule == "not-rehearsed"]
    for finding in missed:
        print(printable(f"warning: {finding.message}"), file=sys.stderr)
    whole = sum(not result.rehearsal.omissions for result in report.results)
    print(
        f"The cache has all that is needed for {whole} of {count(len(report.results), 'target')}.",
        file=sys.stderr,
    )


def _downloading(target: Target) -> Target:
    """No cluster is read."""
    state = target.state if target.state.base else target.state._replace(snapshot=None, offline=True)
    return target._replace(input=target.input._replace(allow_remote=True), state=state)
