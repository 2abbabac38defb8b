"""A manifest that is valid alone, and invalid once merged with the live object."""

import json
from collections.abc import Iterator

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.display import is_secret_field, show
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import LAST_APPLIED
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of
from kube_rehearse.model.steps import Step
from kube_rehearse.model.values import dig
from kube_rehearse_rules.common.leftovers import Leftover, LeftoverFinder
from kube_rehearse_rules.common.managers import is_server_side

EXPLANATION = """
    An apply does not replace the live object: it merges the manifest into it, and removes only what the
    same applier set before. A default, or a field that someone else set, stays. If the manifest now sets a
    field that excludes it, the server refuses the result: `Recreate` beside a defaulted `rollingUpdate`,
    `valueFrom` beside `value`, two probe handlers, two volume sources.

    A client-side applier clears such a field when the manifest sets it to `null`. Server-side apply does
    not: a null leaves a mapping as it is, so the live object needs one patch. The finding gives the line or
    the command.

    A client-side patch also fails when it cannot be expressed: two list items share the key that the list
    is merged by (an `env` name, one port number for TCP and UDP), or the last apply carried a
    `resourceVersion`.
"""


@rule("invalid-after-merge", Severity.ERROR, "A valid manifest merges into an invalid object", EXPLANATION)
def invalid_after_merge(rehearsal: Rehearsal) -> Iterator[Problem]:
    finder = LeftoverFinder(rehearsal)
    for step, refusal in rehearsal.refused(Reason.INVALID_AFTER_MERGE):
        leftover = finder.find(step, refusal)
        details = [("depends on", refusal.caveat)] if refusal.caveat else []
        if leftover is None:
            remedy, commands = _remedy_without_leftover(step, refusal, rehearsal)
        else:
            remedy, commands = _remedy(step, leftover, is_server_side(step, rehearsal.options))
            for path in ((*leftover.parent, part) for part in leftover.parts):
                details.append(
                    ("left over", f"{format_path(path)}: {show(step.id, path, dig(step.after, *path))}")
                )
        fault = f"{format_path(refusal.path)} {refusal.message}"
        yield Problem(
            f"{step.id} is invalid once merged with the live object: {fault}",
            remedy,
            (Spot(step, refusal.path),),
            severity_of(refusal),
            tuple(details),
            commands,
        )


def _remedy(step: Step, leftover: Leftover, server_side: bool) -> tuple[str, tuple[str, ...]]:
    if leftover.nulls:
        lines = " and ".join(f"`{format_path(path[-1:])}: null`" for path in leftover.nulls)
        where = format_path(leftover.nulls[0][:-1]) or "the top of the manifest"
        return (
            f"add {lines} under {where}; that clears the live value, and can be removed after one apply",
            (),
        )
    names = ", ".join(format_path((*leftover.parent, part)) for part in leftover.parts)
    why = (
        "server-side apply removes only what it set itself"
        if server_side
        else "a null cannot remove a list item"
    )
    remedy = f"remove {names} from the live object, then apply again ({why})"
    if not leftover.repair or is_secret_field(step.id, leftover.parent):
        return remedy, ()
    patch = json.dumps(leftover.repair, separators=(",", ":"), ensure_ascii=False)
    cost = "; the patch takes effect at once"
    if server_side:
        cost += ", and a later change to what it sets needs --force-conflicts once"
    return remedy + cost, (kubectl("patch", step.id, "--type=json", "-p", patch),)


def _remedy_without_leftover(
    step: Step, refusal: Refusal, rehearsal: Rehearsal
) -> tuple[str, tuple[str, ...]]:
    if refusal.cause is Cause.EMPTIED:
        return (
            "keep it in the manifest as an empty value (`{}` or `[]`) for one apply, which costs nothing",
            (),
        )
    if refusal.path[-1:] in (("resourceVersion",), (LAST_APPLIED,)):
        remedy = (
            "remove the last-applied annotation; the next apply then deletes no field, and writes it again"
        )
        return remedy, (kubectl("annotate", step.id, f"{LAST_APPLIED}-"),)
    remedy = (
        "replace the object once (`kubectl replace --save-config`), which discards what others have set on it"
    )
    if not is_server_side(step, rehearsal.options):
        remedy += (
            ". A client-side patch tells items apart by one key (a name, a port number), so give each its"
            " own; server-side apply also takes one port number for both TCP and UDP"
        )
    return remedy, ()
