from collections.abc import Iterator

from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Step
from kube_rehearse.server.custom.schemas import stored_versions, version_names
from kube_rehearse_rules.common.explaining import caveat_of

EXPLANATION = """
The apply goes through, but a rollback would be refused. The tool finds this by replaying the previous
revision on the result of the apply. That revision is the base, the Helm release or each object's last-applied
annotation.

For example, a CRD cannot drop a version that has been its storage version, a claim cannot shrink, and a
ConfigMap or Secret that has become immutable stays so. A CRD's transition rule may also allow a change in one
direction only.

Ship such a change on its own, so that everything else can still be rolled back.
"""
_REMEDIES = {
    Reason.STORED_VERSION_REMOVED: "to go back, keep the new version listed with storage: false",
    Reason.IMMUTABLE: "to go back, keep the new value in the old manifest, or replace the object",
    Reason.INVALID_AFTER_MERGE: "to go back, first remove the field that the merge would keep",
}


@rule("irreversible-change", Severity.NOTE, "A rollback of this apply would be refused.", EXPLANATION)
def irreversible_change(rehearsal: Rehearsal) -> Iterator[Problem]:
    for back in rehearsal.rollback:
        refusal = next((refusal for refusal in back.refusals if refusal.reason in _REMEDIES), None)
        if refusal is None or back.id not in rehearsal.steps_by_object:
            continue
        is_version = refusal.reason is Reason.STORED_VERSION_REMOVED
        yield Problem(
            f"{back.id} cannot be rolled back: {_lost_versions(back) if is_version else _clause(refusal)}",
            f"ship this change on its own, which costs one more release; {_REMEDIES[refusal.reason]}",
            (
                Spot(
                    rehearsal.steps_by_object[back.id][-1],
                    ("spec", "versions") if is_version else refusal.path,
                ),
            ),
            details=caveat_of(refusal),
        )


def _clause(refusal: Refusal) -> str:
    return f"{format_path(refusal.path) or 'it'} {refusal.message}"


def _lost_versions(back: Step) -> str:
    listed = version_names(back.after)
    lost = some(version for version in stored_versions(back.before) if version not in listed)
    return f"{lost} becomes a stored version, and the previous revision lacks it"
