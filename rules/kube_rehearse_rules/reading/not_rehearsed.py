from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule

EXPLANATION = """
Something that you asked to have compared was not compared, so the absence of other findings says nothing
about it. The base may not render, none of the input's objects could be read from the cluster, or the chart of
a changed application may not be at hand. The finding names the cause and the way to mend it.

Use `--fail-on warning`, or make this rule an error in the config file, to stop an unchecked merge.
Lesser gaps are listed under "Not checked". `--offline` asks for no comparison, and so has none to miss.
"""


@rule("not-rehearsed", Severity.WARNING, "Something that was to be compared was not", EXPLANATION)
def not_rehearsed(rehearsal: Rehearsal) -> Iterator[Problem]:
    for omission in rehearsal.omissions:
        yield Problem(omission.cause, omission.remedy, (omission.location,) if omission.location else ())
