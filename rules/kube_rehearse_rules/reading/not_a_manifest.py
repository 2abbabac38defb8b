from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.reading.read_problems import read_problems

EXPLANATION = """
A document without `apiVersion` or `kind` fails the apply. That is an error in a file that you named, and in
any file that holds, or seems meant to hold, manifests.

Other files met in a folder, such as values files, kustomizations and workflows, are skipped and counted.
One warning names those on which the real apply would fail if it were given the same folder. helm's own
messages around rendered manifests are skipped with a note.
"""


@rule(
    "not-a-manifest", Severity.ERROR, "The input holds something that is not a Kubernetes object", EXPLANATION
)
def not_a_manifest(rehearsal: Rehearsal) -> Iterator[Problem]:
    return read_problems(rehearsal, "not-a-manifest")
