"""What passes between the server, its clients and its models of the kinds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from kube_rehearse.model.objects import KubeVersion, ObjectId, Resource
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.model.values import Json


@dataclass(slots=True)
class Request:
    """Who writes which object, and how strictly."""

    resource: Resource
    id: ObjectId
    manifest: Json
    """The whole object as the applier wants it, with its namespace settled."""
    manager: str
    validate: str = "strict"
    """What an unknown field leads to: `strict`, `warn` or `ignore`."""
    previous: Json | None = None
    """The manifest of the last apply, where the applier knows it."""
    dry_run: bool = False


class Outcome(NamedTuple):
    """The server's answer. The fields mean what they do in a Step."""

    action: Action
    before: Json | None = None
    after: Json | None = None
    refusals: tuple[Refusal, ...] = ()
    restarts: bool = False
    why: str = ""


@dataclass(slots=True)
class Context:
    """What the model of a kind may know of one write."""

    resource: Resource
    id: ObjectId
    version: KubeVersion
    """The version to behave as. `state.version` is None if the server's own is not known."""
    state: ClusterState
    unchecked: Callable[[str, ObjectId], None]
    """Notes what could not be checked. Objects with the same words are reported together."""


class KindModel(Protocol):
    """The three stages of a write. Modules implement this."""

    def decode(self, body: Json, context: Context, /) -> tuple[Json, list[Refusal]]:
        """The object as the server reads it: unknown fields dropped, normalised and defaulted."""

    def prepare(self, new: Json, old: Json | None, context: Context, /) -> Json:
        """The object as it would be stored: with its status and allocated values kept."""

    def validate(self, new: Json, old: Json | None, context: Context, /) -> list[Refusal]: ...
