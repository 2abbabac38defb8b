from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule

EXPLANATION = """
An ignore in the config, an annotation or a comment silences nothing. If it misspells a rule or gives no
reason, that is a warning. If it only found no finding to match, that is a note, as some rules fire only on
the apply that makes a change. One in the config counts as unused only when every target is run.

Write it as `RULE: reason`, or remove it.
"""


@rule(
    "unused-ignore",
    Severity.WARNING,
    "An ignore is misspelt, has no reason or silences nothing.",
    EXPLANATION,
)
def unused_ignore(rehearsal: Rehearsal) -> Iterator[Problem]:
    for ignore, fault in rehearsal.idle_ignores:
        if fault:
            remedy = "correct it, as `RULE: reason`; until then what it was meant for is still reported"
            yield Problem(f"this ignore {fault}", remedy, (ignore.written_at,))
        else:
            remedy = "remove it, unless it is meant for an apply still to come"
            yield Problem("this ignore silences nothing", remedy, (ignore.written_at,), Severity.NOTE)
