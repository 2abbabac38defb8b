from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import LAST_APPLIED, annotations_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule, severity_of
from kube_rehearse_rules.common.explaining import caveat_of, field_clause, refusal_problem

EXPLANATION = """
The server limits an object's annotations to 256 KiB, a ConfigMap's or Secret's data to 1 MiB, and a
whole object to what etcd takes, 1.5 MiB by default.

Client-side apply copies the whole manifest into an annotation, so large CRDs and dashboards hit the first
limit; server-side apply makes no such copy. Helm keeps the chart and its manifests, compressed, in one
Secret per revision, which hits the second.
"""


@rule(
    "object-too-large",
    Severity.ERROR,
    "An object, its last-applied copy or its release record is too large.",
    EXPLANATION,
)
def object_too_large(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusal in rehearsal.refused(Reason.TOO_LARGE):
        remedy = "split it, or keep the data in a volume or an image; what reads it must then change too"
        if refusal.path[:2] == ("metadata", "annotations") and LAST_APPLIED in annotations_of(step.after):
            remedy = (
                "use server-side apply, which keeps no last-applied copy in an annotation; "
                "later applies must then be server-side too"
            )
        yield refusal_problem(step, refusal, field_clause(step, refusal), remedy)
    for refusal in rehearsal.refusals:
        if refusal.reason is Reason.TOO_LARGE:
            remedy = "list what the chart does not need in .helmignore, or split it into several releases"
            yield Problem(
                refusal.message, refusal.hint or remedy, (), severity_of(refusal), caveat_of(refusal)
            )
