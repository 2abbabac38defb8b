"""One run of Helm: what it has decided, and whether it has given up."""

from dataclasses import dataclass, field
from typing import Any, Literal

from kube_rehearse.appliers.common.replay import Replay, Write
from kube_rehearse.controllers import waits
from kube_rehearse.model.helm import History, Release
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json
from kube_rehearse.server.api import ApiServer, Checkpoint
from kube_rehearse.server.context import Outcome

RECORDS_NOT_KNOWN = "the release's records are not known"


@dataclass(slots=True)
class Run:
    """After Helm stops, the replay goes on as if it had not, so that one run finds every problem.

    Those later steps are recorded as skipped, with their refusals, and `finish` undoes them.
    """

    replay: Replay
    options: ApplyOptions
    major: int
    release: Release
    history: History
    records_known: bool
    operation: Literal["install", "upgrade", "rollback", "delete"]
    """As the names of hook events have it."""
    was_client_side: bool
    """How the release was last applied, which Helm 4 keeps to unless told otherwise."""
    post_rendered: dict[Manifest, Json] = field(default_factory=dict)
    """The manifests that helm-controller has added labels to."""
    objections: dict[Manifest, list[Refusal]] = field(default_factory=dict)
    """What Helm itself refuses before it sends anything."""
    stopped_because: str = ""
    _created_from: dict[ObjectId, Manifest] = field(default_factory=dict)
    _when_stopped: Checkpoint | None = None

    @property
    def server(self) -> ApiServer:
        return self.replay.server

    @property
    def manager(self) -> str:
        return self.options.profile.field_manager

    @property
    def upgrading(self) -> bool:
        return self.operation != "install"

    @property
    def server_side(self) -> bool:
        chosen = self.options.helm_server_side
        return self.major == 4 and (not self.was_client_side if chosen is None else chosen)

    def body_of(self, manifest: Manifest) -> Json:
        return self.post_rendered.get(manifest, manifest.body)

    def map(self, manifest: Manifest, body: Json | None = None) -> Write | Step:
        # Client-side writes do not ask for field validation, so the server only warns.
        validate = "strict" if self.server_side else "warn"
        body, namespace = body or self.body_of(manifest), self.release.namespace
        return self.replay.map(manifest, self.manager, body=body, namespace=namespace, validate=validate)

    def stop(self, because: str) -> None:
        if not self.stopped_because and not self.server.accepts_all:
            self.stopped_because = because
            self._when_stopped = self.server.checkpoint()

    def refuse(self, refusal: Refusal, because: str) -> None:
        """Refuse the run as a whole."""
        self.replay.refusals.append(refusal)
        if refusal.force is Force.CERTAIN:
            self.stop(because)

    def object_to(self, manifest: Manifest, refusal: Refusal, because: str) -> None:
        self.objections.setdefault(manifest, []).append(refusal)
        if refusal.force is Force.CERTAIN:
            self.stop(because)

    def record(self, write: Write, outcome: Outcome, **details: Any) -> Step:
        step = self.replay.record(write, outcome, **details)
        self._tell_duplicates_from_leftovers(step, write.manifest)
        self._hold_back(step)
        if objections := self.objections.get(write.manifest):
            step.refusals = (*objections, *step.refusals)
            if any(refusal.force is Force.CERTAIN for refusal in objections):
                step.action, step.why = Action.REJECT, ""
            elif step.action not in (Action.REJECT, Action.SKIP):
                step.action, step.why = Action.UNKNOWN, objections[0].caveat
        return step

    def add(self, step: Step) -> Step:
        self._hold_back(step)
        self.replay.steps.append(step)
        return step

    def wait_for(self, steps: list[Step]) -> None:
        if refusal := waits.wait_for(self.replay, steps):
            self.refuse(refusal, refusal.message)

    def stop_if_refused(self, step: Step) -> None:
        if step.action is Action.REJECT:
            self.stop(f"{step.id} is refused")

    def finish(self) -> None:
        if self._when_stopped is not None:
            self.server.restore(self._when_stopped)

    def _tell_duplicates_from_leftovers(self, step: Step, manifest: Manifest) -> None:
        if step.before is None:
            self._created_from[step.id] = manifest
        elif self._created_from.get(step.id, manifest) is not manifest:
            step.refusals = tuple(
                refusal._replace(reason=Reason.DUPLICATE)
                if refusal.reason is Reason.ALREADY_EXISTS
                else refusal
                for refusal in step.refusals
            )

    def _hold_back(self, step: Step) -> None:
        if self.stopped_because and step.action is not Action.SKIP:
            step.action, step.restarts = Action.SKIP, False
            step.why = f"Helm stops before this, as {self.stopped_because}"
