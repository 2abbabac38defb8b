"""An existing object that the release may not adopt."""

from collections.abc import Iterator

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.helm import NAMESPACE_STAGE, Release, release_of
from kube_rehearse.model.objects import NAMESPACE, ObjectId
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of
from kube_rehearse_rules.common.explaining import caveat_of

EXPLANATION = """
    Before Helm writes anything, it reads each object that the release's stored manifest does not hold in
    the same API version. One that exists must have the label `app.kubernetes.io/managed-by: Helm` and the
    annotations `meta.helm.sh/release-name` and `meta.helm.sh/release-namespace` of this release. Helm names
    only the first object that lacks them; this rule names them all.

    It happens when a release is renamed, when objects were first made with kubectl, and when a chart moves
    its CRDs from `crds/` to `templates/`. Run the printed commands, or pass `--take-ownership`
    (Helm 3.17 and later). An adopted object is deleted when the release drops it or is uninstalled.
"""


@rule("helm-ownership", Severity.ERROR, "An existing object that the release may not adopt.", EXPLANATION)
def helm_ownership(rehearsal: Rehearsal) -> Iterator[Problem]:
    release = release_of(rehearsal.options, rehearsal.before)
    take_ownership = rehearsal.options.profile.words.take_ownership
    for step, refusal in rehearsal.refused(Reason.NOT_OWNED):
        remedy = (
            f"adopt it with these commands, or {take_ownership}; uninstalling the release then deletes it"
        )
        details = list(caveat_of(refusal))
        if refusal.party:
            details.append(("owner", f"release {refusal.party}"))
            remedy = (
                f"give it another name, or {remedy}. Release {refusal.party} also deletes it when it drops "
                "the object, unless its manifest has helm.sh/resource-policy: keep"
            )
        yield Problem(
            f"{step.id} {refusal.message}",
            remedy,
            (Spot(step),),
            severity_of(refusal),
            tuple(details),
            _adopting(step.id, release),
        )
    yield from _namespace_created_twice(rehearsal)


def _namespace_created_twice(rehearsal: Rehearsal) -> Iterator[Problem]:
    option = rehearsal.options.profile.words.create_namespace
    created = {step.id for step in rehearsal.steps_of(NAMESPACE) if step.stage == NAMESPACE_STAGE}
    for step, refusal in rehearsal.refused(Reason.ALREADY_EXISTS, Reason.DUPLICATE):
        if step.id in created:
            yield Problem(
                f"{step.id} is created by {option}, so creating it from the chart fails",
                "take the Namespace out of the chart; its labels must then be set some other way",
                (Spot(step),),
                severity_of(refusal),
            )


def _adopting(object_id: ObjectId, release: Release) -> tuple[str, ...]:
    return tuple(
        kubectl(verb, object_id, "--overwrite", *(f"{key}={value}" for key, value in marks.items()))
        for verb, marks in (("label", release.labels), ("annotate", release.annotations))
    )
