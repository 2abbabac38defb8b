"""One write of an apply, and what came of it."""

from dataclasses import dataclass
from enum import StrEnum

from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.stalls import Stall
from kube_rehearse.model.values import Json


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    UNCHANGED = "unchanged"
    DELETE = "delete"
    REJECT = "reject"
    SKIP = "skip"
    UNKNOWN = "unknown"


ACCEPTED = (Action.CREATE, Action.UPDATE, Action.UNKNOWN)
"""The writes that change the stored object, or may."""


@dataclass(slots=True, eq=False)
class Step:
    id: ObjectId
    api_version: str
    action: Action
    manifest: Manifest | None = None
    """None for an object that the input does not hold, such as a pruned one."""
    before: Json | None = None
    after: Json | None = None
    """The object as stored. For a refused write, as it would have been; None if it did not get so far."""
    refusals: tuple[Refusal, ...] = ()
    restarts: bool = False
    why: str = ""
    """Why the object is skipped, deleted or unknown."""
    hook: str = ""
    """The event that runs this object as a hook, such as `pre-upgrade` or `PreSync`."""
    stage: str = ""
    """The applier's own name for this part of the apply, such as `wave 1` or `crds/`."""
    recreated_after: tuple[Refusal, ...] = ()
    """The refusals that the applier got past by deleting the object and creating it again."""
    stalls: tuple[Stall, ...] | None = None
    """What held its pods back while the applier waited for it. None if nothing waited."""
