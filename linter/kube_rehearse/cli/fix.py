"""`kubectl rehearse fix`"""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from kube_rehearse.cli.options import JOB_FLAGS, REPORT_FLAGS, Given, takes
from kube_rehearse.cli.outputs import parse_outputs, write_outputs
from kube_rehearse.engine.job import policy_of
from kube_rehearse.engine.plugins import all_rules
from kube_rehearse.model.display import count
from kube_rehearse.model.findings import Severity
from kube_rehearse.progress import progress_line
from kube_rehearse.reports.common.escaping import printable

if TYPE_CHECKING:
    from kube_rehearse.fixing.proposals import Proposal
    from kube_rehearse.fixing.search import Result


@takes(*JOB_FLAGS, *REPORT_FLAGS)
def fix(
    given: Given,
    write: Annotated[
        bool, typer.Option("--write", help="Write the edits; by default they are only shown.")
    ] = False,
    unsafe: Annotated[bool, typer.Option("--unsafe", help="Also make edits that change behaviour.")] = False,
) -> None:
    """Edit the source manifests, where a rehearsal shows that the edit clears a finding."""
    from kube_rehearse.fixing.saving import save
    from kube_rehearse.fixing.search import find_edits

    config, job = given.job()
    asked_for = given.values.get("output", ())
    outputs = parse_outputs(asked_for)
    rules = all_rules(given.values.get("rule_paths", ()))
    policy = policy_of(config, job, rules, given.values.get("baseline", config.baseline))
    others = list(config.targets.values()) if job.targets[0].name else []
    with progress_line():
        result = find_edits(job, rules, policy, unsafe=unsafe, other_targets=others)
    if write:
        save(result.changes)

    stdout_is_taken = any("=" not in output and output != "text" for output in asked_for)
    for line in _account(result, written=write):
        print(line, file=sys.stderr if stdout_is_taken else sys.stdout)
    # The report and the status are those of the files on disk, so a run that only shows edits passes nothing.
    report = result.after if write else result.before
    report.show_diff = given.values.get("diff", False)
    report.fail_on = given.values.get("fail_on") or config.fail_on or Severity.ERROR
    write_outputs(report, outputs if write or asked_for or not result.changes else [])
    raise typer.Exit(report.exit_status)


def _account(result: "Result", *, written: bool) -> Iterator[str]:
    from kube_rehearse.fixing.diffs import diff_of

    for change in result.changes:
        yield from (*diff_of(change), "")
    made = dict.fromkeys(
        _entry("fixed" if written else "would fix", one, one.caution and f"changes behaviour: {one.caution}")
        for one in result.made
    )
    declined = dict.fromkeys(
        _entry("not fixed", one, reason, one.commands if reason == one.obstacle else ())
        for one, reason in result.declined
    )
    yield from (*made, *declined)
    edits = f"{count(len(made), 'edit')} in {count(len(result.changes), 'file')}"
    if not made:
        yield "No edit to make.\n"
    elif written:
        yield f"Wrote {edits}.\n"
    else:
        yield f"{edits}, leaving {count(len(result.after.findings), 'finding')}. Add --write to make them."


def _entry(verdict: str, proposal: "Proposal", remark: str, commands: tuple[str, ...] = ()) -> str:
    finding = proposal.finding
    subject = f"{finding.object}: " if finding.object else ""
    place = "".join(f" ({at.file}:{at.line})" for at in finding.locations[:1])
    lines = [f"{verdict}[{finding.rule}]: {subject}{proposal.summary}{place}"]
    lines += [f"  - {remark}"] if remark else []
    lines += [f"    $ {command}" for command in commands]
    return "\n".join(map(printable, lines))
