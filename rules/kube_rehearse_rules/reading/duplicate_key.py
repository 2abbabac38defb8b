from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.reading.read_problems import read_problems

EXPLANATION = """
kubectl, Helm and Argo CD keep the last value without a word, even with strict validation. A second `env:`
thus drops the whole first list, and a missing `---` drops a whole object. The rehearsal goes on with the
last value too. A plain value that is only repeated is a note.

It is an error under Flux and in a kustomization, whose build fails. Overriding a key that came from a merge
(`<<`) is not a duplicate.
"""


@rule("duplicate-key", Severity.WARNING, "A mapping sets one key twice", EXPLANATION)
def duplicate_key(rehearsal: Rehearsal) -> Iterator[Problem]:
    return read_problems(rehearsal, "duplicate-key")
