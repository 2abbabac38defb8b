from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.reading.read_problems import read_problems

EXPLANATION = """
A failed build applies nothing. The usual causes are an entry that names no file, one object defined in two
resources, and a patch that matches none. The finding points at the file at fault where it can be told, and
else at the kustomization.

kustomize quotes whole objects in its errors, so its message is withheld if the build involves a Secret.

Under Argo CD, a build that reads a file outside its folder is only a warning, as `argocd-cm` can allow it.
"""


@rule("kustomize-build", Severity.ERROR, "A kustomization cannot be built", EXPLANATION)
def kustomize_build(rehearsal: Rehearsal) -> Iterator[Problem]:
    return read_problems(rehearsal, "kustomize-build")
