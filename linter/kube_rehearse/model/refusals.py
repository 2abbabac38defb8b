"""Why a write does not go through. The model decides these; rules only explain them."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import FieldPath


class Reason(IntEnum):
    UNKNOWN_FIELD = auto()
    WRONG_TYPE = auto()
    REQUIRED = auto()
    INVALID = auto()
    INVALID_AFTER_MERGE = auto()
    IMMUTABLE = auto()
    SELECTOR_MISMATCH = auto()
    TOO_LARGE = auto()
    CONFLICT = auto()
    ALREADY_EXISTS = auto()
    DUPLICATE = auto()
    KIND_UNKNOWN = auto()
    API_REMOVED = auto()
    API_UNAVAILABLE = auto()
    CRD_NOT_ESTABLISHED = auto()
    STORED_VERSION_REMOVED = auto()
    NAMESPACE_MISSING = auto()
    WEBHOOK_NOT_READY = auto()
    CONVERSION_NOT_READY = auto()
    NOT_OWNED = auto()
    RELEASE_BLOCKED = auto()
    SYNC_REFUSED = auto()
    """Argo CD or Flux refuses it before the server sees it."""
    SHARED = auto()
    """Another Application or Kustomization tracks the object."""
    ADMISSION_DENIED = auto()
    """By Pod Security, a ResourceQuota, a ValidatingAdmissionPolicy, or a rule of the server's own."""
    FORBIDDEN = auto()
    """RBAC does not let the deployer do it."""
    ROLLOUT_STALLS = auto()
    """The applier waits for a workload whose rollout cannot finish."""


class Cause(IntEnum):
    """Tells refusals of one Reason apart, where their remedies differ."""

    EMPTIED = auto()
    """The merge leaves null where a mapping or list was."""
    EDITED_SINCE = auto()
    """`--overwrite=false` meets a field that was changed in the cluster."""
    OWNERS_UNSEEN = auto()
    """The state lacks managed fields."""
    TERMINATING = auto()
    """The Namespace or CRD is being deleted."""
    COMES_LATER = auto()
    """The Namespace comes later in the same apply."""
    NAMES_NOT_ACCEPTED = auto()
    """The CRD is stored, but one of its names is taken."""
    POD_SECURITY = auto()
    POLICY = auto()
    QUOTA_EXCEEDED = auto()
    QUOTA_NEEDS_RESOURCES = auto()
    ESCALATION = auto()
    """The deployer would grant rights that it does not hold."""


class Force(IntEnum):
    CERTAIN = auto()
    POSSIBLE = auto()
    """It hangs on something that we cannot see, or on a race."""
    TOLERATED = auto()
    """The server only warns, and the write goes through."""


class Refusal(NamedTuple):
    reason: Reason
    path: FieldPath
    """Into the object as it would be stored."""
    message: str
    """A clause that reads after the field's name, such as "must be at most 63 characters".
    It never quotes the field's value, which may be a Secret's."""
    old: Any = None
    new: Any = None
    force: Force = Force.CERTAIN
    caveat: str = ""
    """What a refusal that is not certain hangs on."""
    culprit: ObjectId | None = None
    """Another object that is the cause: a webhook configuration, a CRD, a Namespace."""
    party: str = ""
    """A cause that is no object: a webhook's name, a field manager, a release."""
    hint: str = ""
    """What the model knows of the way out: the field that was meant, the API that replaced this one."""
    wants_text: bool = False
    """For a wrong type: the field takes text."""
    cause: Cause | None = None

    @property
    def is_malformed(self) -> bool:
        """Text where text belongs, which the server cannot parse: `1GB` as a quantity."""
        return self.wants_text and isinstance(self.new, str)

    def only_if(self, caveat: str) -> "Refusal":
        """The same refusal, no longer certain."""
        return self._replace(force=Force.POSSIBLE, caveat=caveat) if self.force is Force.CERTAIN else self
