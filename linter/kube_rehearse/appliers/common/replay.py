"""What an applier is, and the record that it keeps as it works."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kube_rehearse.model.objects import ObjectId, id_of, metadata_of
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.rehearsal import is_failure
from kube_rehearse.model.sources import Input, Manifest, Omission
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig_text, without
from kube_rehearse.server.api import ApiServer
from kube_rehearse.server.context import Outcome, Request


@dataclass(slots=True)
class Write:
    """A manifest whose kind is mapped and whose namespace is settled, ready to send."""

    manifest: Manifest
    request: Request
    doubt: Refusal | None = None
    """Why the mapping may yet fail."""


@dataclass(slots=True)
class Replay:
    server: ApiServer
    input: Input
    options: ApplyOptions
    application: Json | None = None
    steps: list[Step] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    follows: bool = False
    """The cluster's other applications are rehearsed too, those among these objects included."""

    def __post_init__(self) -> None:
        self.server.act_as(self.options.deployer, self.options.deployer_groups)

    @property
    def namespace(self) -> str:
        return self.options.namespace or self.server.state.default_namespace

    @property
    def failed(self) -> bool:
        return is_failure(self.input, self.steps, self.refusals)

    def map(
        self,
        manifest: Manifest,
        manager: str,
        *,
        body: Json | None = None,
        namespace: str | None = None,
        validate: str = "strict",
    ) -> Write | Step:
        """Look the kind up as a client does. A Step is the refusal, not yet recorded.

        `body` stands in for the manifest's own where the applier adds to it.
        """
        body = body or manifest.body
        resource, refusal = self.server.catalog.map(body["apiVersion"], body["kind"])
        stated = id_of(body)
        if resource is None:
            assert refusal is not None
            action = Action.REJECT if refusal.force is Force.CERTAIN else Action.UNKNOWN
            return Step(stated, body["apiVersion"], action, manifest, refusals=(refusal,), why=refusal.caveat)
        if not stated.namespace and not isinstance(written := metadata_of(body).get("namespace"), str | None):
            path = ("metadata", "namespace")
            refusal = Refusal(Reason.WRONG_TYPE, path, "must be text", new=written, wants_text=True)
            return Step(stated, body["apiVersion"], Action.REJECT, manifest, refusals=(refusal,))
        settled = (stated.namespace or namespace or self.namespace) if resource.namespaced else None
        object_id = stated if settled == stated.namespace else ObjectId(*stated[:2], settled, stated.name)
        if not stated.name and not dig_text(body, "metadata", "generateName"):
            refusal = Refusal(Reason.REQUIRED, ("metadata", "name"), "is required, as text")
            return Step(object_id, body["apiVersion"], Action.REJECT, manifest, refusals=(refusal,))
        if settled != stated.namespace:
            metadata = without(body["metadata"], "namespace")
            body = {**body, "metadata": {**metadata, "namespace": settled} if settled else metadata}
        return Write(manifest, Request(resource, object_id, body, manager, validate), refusal)

    def record(self, write: Write, outcome: Outcome, **details: Any) -> Step:
        """Add a write's step to the plan. `details` are further fields of the Step."""
        action, before, after, refusals, restarts, why = outcome
        if write.doubt is not None:
            refusals = (write.doubt, *refusals)
            if action is not Action.REJECT:
                action, why = Action.UNKNOWN, write.doubt.caveat
        request = write.request
        api_version = request.resource.api_version
        step = Step(
            request.id, api_version, action, write.manifest, before, after, refusals, restarts, why, **details
        )
        self.steps.append(step)
        return step

    def delete(self, object_id: ObjectId, api_version: str, why: str) -> Step:
        """Prune an object that the input does not hold."""
        outcome = self.server.delete(object_id, api_version)
        step = Step(
            object_id, api_version, outcome.action, None, outcome.before, None, outcome.refusals, why=why
        )
        self.steps.append(step)
        return step


class Applier(NamedTuple):
    """Each module of `appliers` holds one, as `APPLIER`."""

    replay: Callable[[Replay], None]
    remove: Callable[[Replay], None] | None = None
    """What the controller's finalizer does when the application itself is deleted."""
