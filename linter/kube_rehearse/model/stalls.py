"""Why a stored workload does not get its pods. `controllers` decides these; rules only explain them."""

from enum import Enum, auto
from typing import NamedTuple

from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import FieldPath


class Obstacle(Enum):
    ADMISSION = auto()
    SCHEDULING = auto()


class Stall(NamedTuple):
    obstacle: Obstacle
    why: str
    """A clause, such as "no node has the label disk=ssd"."""
    remedy: str
    path: FieldPath = ()
    """Into the workload."""
    culprit: ObjectId | None = None
    """A quota, a policy, a Namespace, or the object that is missing."""
    is_partial: bool = False
    """Some of the new pods start."""
    amounts: str = ""
    """For a quota: how much is asked, used and allowed."""
    doubt: str = ""
    """What may yet let the rollout finish."""
    fails_wait: bool = False
    """The applier waits for the workload, and so fails."""
