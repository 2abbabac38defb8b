"""A manifest exported from a cluster carries a `resourceVersion` and a `uid`, which the server holds it to."""

from collections.abc import Callable

from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json, dig, dig_map
from kube_rehearse.server import verdicts
from kube_rehearse.server.api import ApiServer, is_builtin
from kube_rehearse.server.context import Outcome, Request

RESOURCE_VERSION = ("metadata", "resourceVersion")
UID = ("metadata", "uid")
_MISMATCHES = {
    RESOURCE_VERSION: "is not the live object's, which has been written since",
    UID: "is not the live object's",
}
# Kinds of these built-in groups, like custom resources, take no update without a resourceVersion.
_GROUPS_THAT_NEED_A_VERSION = (
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "coordination.k8s.io",
    "node.k8s.io",
    "policy",
)
_KINDS_THAT_NEED_A_VERSION = (
    "CSIDriver",
    "CSINode",
    "CSIStorageCapacity",
    "IngressClass",
    "VolumeAttachment",
)


def check_preconditions(
    server: ApiServer, request: Request, live: Json | None, sent: Json, write: Callable[[], Outcome]
) -> Outcome:
    """Make the write, unless the patch or manifest that is `sent` names another version of the object."""
    metadata = dig_map(sent, "metadata")
    if server.trusting or not ("resourceVersion" in metadata or "uid" in metadata):
        return write()
    refusals = _refusals(server, request, live, sent)
    if verdicts.any_certain(refusals):
        return verdicts.refused(live, None, refusals)
    outcome = write()
    if not refusals or outcome.action is Action.REJECT:
        return outcome
    return outcome._replace(
        action=Action.UNKNOWN, refusals=(*outcome.refusals, *refusals), why=refusals[0].caveat
    )


def _refusals(server: ApiServer, request: Request, live: Json | None, sent: Json) -> list[Refusal]:
    refusals = []
    seen = server.state.basis in (Basis.LIVE, Basis.SNAPSHOT)
    for path, message in _MISMATCHES.items():
        stated, actual = dig(sent, *path), dig(live, *path) if seen else None
        if not stated or stated == actual or (live is None and path != UID):
            continue
        refusal = Refusal(Reason.CONFLICT, path, message, actual, stated)
        certain = actual or (live is None and server.state.lacks(request.id))
        refusals.append(refusal if certain else refusal.only_if("the state does not show the live value"))
    if dig(request.previous, *RESOURCE_VERSION) and not dig(request.manifest, *RESOURCE_VERSION):
        refusals += _cleared_version(request)
    return refusals


def _cleared_version(request: Request) -> list[Refusal]:
    resource = request.resource
    strict = resource.group in _GROUPS_THAT_NEED_A_VERSION or resource.kind in _KINDS_THAT_NEED_A_VERSION
    message = "is required for an update, and kubectl clears it because the last apply had one"
    needed = strict or not is_builtin(resource)
    return [Refusal(Reason.INVALID_AFTER_MERGE, RESOURCE_VERSION, message)] if needed else []
