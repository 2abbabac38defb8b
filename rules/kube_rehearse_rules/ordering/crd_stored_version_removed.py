from collections.abc import Iterator

from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse.server.custom.schemas import storage_version, stored_versions, version_names
from kube_rehearse_rules.common.explaining import by_step, refusal_problem

EXPLANATION = """
A CRD must keep every version in its `status.storedVersions`, as objects may still be stored in it. The
server adds to that list whenever the storage version changes, and never removes from it. So after an
upgrade that adds a storage version, the old release can no longer be put back.

Keep the version in the CRD, with `served: false` if it should not be used. To drop it, rewrite every
object in the version that stays and then take it out of `status.storedVersions`.
"""


@rule(
    "crd-stored-version-removed",
    Severity.ERROR,
    "A CRD drops a version that objects may be stored in.",
    EXPLANATION,
)
def crd_stored_version_removed(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, refusals in by_step(rehearsal.refused(Reason.STORED_VERSION_REMOVED)):
        listed = version_names(step.after)
        stored = stored_versions(step.before)
        dropped = some(version for version in stored if version not in listed)
        yield refusal_problem(
            step,
            refusals[0]._replace(path=("spec", "versions")),
            f"{step.id} drops {dropped}, in which objects may still be stored",
            f"keep {dropped} in spec.versions with served: false and storage: false, which costs nothing. "
            "To be rid of it, apply that first, rewrite every object so that it is stored as "
            f"{storage_version(step.after)}, and only then take it out of status.storedVersions",
            (("stored", ", ".join(stored)), ("would list", ", ".join(listed))),
        )
