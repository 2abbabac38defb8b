from collections.abc import Iterator
from itertools import islice

from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.server.cel.allowance import TOO_COSTLY
from kube_rehearse_rules.common.explaining import MOST_SPOTS
from kube_rehearse_rules.reading.read_problems import read_problems

EXPLANATION = """
A file may have 64 MiB and nest values 128 deep. Aliases may make a document 100 times larger than it is
written, and add a million values. A build may include 2,000 kustomizations, 64 deep.

The cost of a CRD's patterns and CEL rules is limited too. Past that the finding is a warning, as the
server may well afford them.

The limits keep a hostile file from exhausting the machine. They are far above real manifests: the API
server stores no object over 1.5 MiB.
"""


@rule("input-limit", Severity.ERROR, "Input is past a limit, and was not checked", EXPLANATION)
def input_limit(rehearsal: Rehearsal) -> Iterator[Problem]:
    yield from read_problems(rehearsal, "input-limit")
    if costly := dict.fromkeys(rehearsal.unchecked.get(TOO_COSTLY, ())):
        steps = (step for one in costly for step in rehearsal.steps_by_object.get(one, ()))
        yield Problem(
            f"a CRD's patterns or rules cost too much to be run on {some(costly, 3)}",
            "shorten the values or simplify the CRD, or let the server judge with kubectl's --dry-run=server",
            tuple(map(Spot, islice(steps, MOST_SPOTS))),
            Severity.WARNING,
        )
