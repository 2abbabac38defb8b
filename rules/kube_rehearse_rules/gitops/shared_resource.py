"""An object that another Application or Kustomization tracks."""

from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Force, Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of

EXPLANATION = """
    The live object is marked as part of another Argo CD Application or Flux Kustomization. Both controllers
    take it over. While the two sources both define it, each sync undoes the other's, and whichever wrote last
    can prune it. If the object is being moved, the old owner may prune it before the new one has synced.

    With `FailOnSharedResource=true` Argo CD does not start the sync, and this is an error. The rule needs
    the name of what is being synced: give `--application` or `--release`.
"""
_KEEP = {
    "argocd": "argocd.argoproj.io/sync-options: Prune=false",
    "flux": "kustomize.toolkit.fluxcd.io/prune: disabled",
}


@rule("shared-resource", Severity.WARNING, "Another Application or Kustomization tracks it", EXPLANATION)
def shared_resource(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusal in rehearsal.refused(Reason.SHARED):
        remedy = (
            f"define it in one place. To move it, first sync {refusal.party} with the annotation "
            f"`{_KEEP[rehearsal.options.applier]}` on it, then drop it there; "
            "without that it may be deleted in between"
        )
        effect = refusal.caveat or "the two will overwrite each other"
        if refusal.force is Force.CERTAIN:
            effect = "FailOnSharedResource stops the sync"
            remedy += ". The sync that takes it over must run without FailOnSharedResource"
        yield Problem(
            f"{step.id} {refusal.message}, so {effect}", remedy, (Spot(step),), severity_of(refusal)
        )
