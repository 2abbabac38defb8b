"""The trouble that a once-applied `resourceVersion` makes for the next client-side patch."""

from collections.abc import Callable

from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Json, dig_map
from kube_rehearse.server import verdicts
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome, Request

# Like custom resources, these take no update that lacks a resourceVersion.
_STRICT_GROUPS = (
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "coordination.k8s.io",
    "node.k8s.io",
    "policy",
)
_STRICT_KINDS = ("CSIDriver", "CSINode", "CSIStorageCapacity", "VolumeAttachment")


def check_preconditions(
    server: ApiServer, request: Request, live: Json, patch: Json, write: Callable[[], Outcome]
) -> Outcome:
    """Make the write, unless the patch clears a `resourceVersion` that the kind requires."""
    resource = request.resource
    if dig_map(patch, "metadata").get("resourceVersion", "") is not None or server.accepts_all:
        return write()
    if resource.is_builtin and resource.group not in _STRICT_GROUPS and resource.kind not in _STRICT_KINDS:
        return write()
    message = "is required for an update, and the patch clears it because the last apply had one"
    refusal = Refusal(Reason.INVALID_AFTER_MERGE, ("metadata", "resourceVersion"), message)
    return verdicts.refused(live, None, [refusal])
