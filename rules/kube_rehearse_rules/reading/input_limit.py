from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.reading.read_problems import read_problems

EXPLANATION = """
A file may have 64 MiB and nest values 128 deep. Aliases may make a document 100 times larger than it is
written, and add a million values. A build may include 2,000 kustomizations, 64 deep.

The limits keep a hostile file from exhausting the machine. They are far above real manifests: the API
server stores no object over 1.5 MiB.
"""


@rule("input-limit", Severity.ERROR, "A file is past a limit, and was not checked", EXPLANATION)
def input_limit(rehearsal: Rehearsal) -> Iterator[Problem]:
    return read_problems(rehearsal, "input-limit")
