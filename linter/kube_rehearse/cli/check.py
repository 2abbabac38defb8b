"""`kubectl rehearse check`"""

import os
import sys
from typing import Annotated

import typer

from kube_rehearse.cli.options import TARGET_FLAGS, Given, takes
from kube_rehearse.engine.registry import renderer_named
from kube_rehearse.engine.run import run
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity


@takes(*TARGET_FLAGS)
def check(
    given: Given,
    output: Annotated[str, typer.Option("-o", "--output", metavar="FORMAT", help="text or json.")] = "text",
    fail_on: Annotated[Severity, typer.Option(help="The least severity that exits with 1.")] = Severity.ERROR,
    diff: Annotated[bool, typer.Option("--diff", help="Show each object's changes by field.")] = False,
    save_state: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the cluster as it would be after the apply.")
    ] = None,
) -> None:
    """Say what the apply will refuse, restart and race. This is the default command."""
    render = renderer_named(output)
    target = given.over()
    if not (target.input.files or target.input.kustomize or target.input.chart):
        raise CannotRunError("there is nothing to rehearse: give -f, -k or --chart")
    report = run([target], track_fields=save_state is not None)
    report.show_diff = diff
    report.colour = (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )
    if save_state:
        from kube_rehearse.cluster.snapshots import write_state

        write_state(report.results[-1].rehearsal.after, save_state)
    sys.stdout.write(render(report))
    for failure in report.failures:
        print(f"error: {failure}", file=sys.stderr)
    raise typer.Exit(report.exit_status(fail_on))
