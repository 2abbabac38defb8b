"""An object that another Application or Kustomization tracks."""

from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of

EXPLANATION = """
    The live object has the tracking labels or annotation of another Argo CD Application or Flux
    Kustomization. The controller takes it over all the same. As long as both sources define the object, each
    sync undoes the other's changes, and the one that wrote last can prune it. If you are moving the object,
    the old owner may prune it before the new one has synced.

    With `FailOnSharedResource=true` Argo CD does not start the sync, and the finding is an error. The rule
    needs to know which application is being synced, so give `--application` or `--release` when you rehearse
    a single one.
"""


@rule("shared-resource", Severity.WARNING, "Another Application or Kustomization tracks it", EXPLANATION)
def shared_resource(rehearsal: Rehearsal) -> Iterator[Problem]:
    keep = rehearsal.options.profile.words.keep_annotation.replace("=", ": ", 1)
    for step, refusal in rehearsal.refused(Reason.SHARED):
        remedy = (
            f"define it in one place. To move it, first sync {refusal.party} with the annotation "
            f"`{keep}` on it, then drop it there; "
            "without that it may be deleted in between"
        )
        effect = refusal.caveat or "the two will overwrite each other"
        if refusal.force is Force.CERTAIN:
            effect = "FailOnSharedResource stops the sync"
            remedy += ". The sync that takes it over must run without FailOnSharedResource"
        yield Problem(
            f"{step.id} {refusal.message}, so {effect}", remedy, (Spot(step),), severity_of(refusal)
        )
