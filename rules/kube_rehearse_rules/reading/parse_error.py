from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.reading.read_problems import read_problems

EXPLANATION = """
kubectl applies the documents above the fault, drops the rest of that file, goes on with the other files and
exits with an error. Helm, Argo CD and Flux apply nothing. The other files are still checked.

It is a warning where the file is accepted and part of it is lost: bytes that are not UTF-8, or text after
the end of a document with no `---` before it.

The message never quotes the file, and the line is shown only if the document is plainly not a Secret.
"""


@rule("parse-error", Severity.ERROR, "A file is not valid YAML or JSON", EXPLANATION)
def parse_error(rehearsal: Rehearsal) -> Iterator[Problem]:
    return read_problems(rehearsal, "parse-error")
