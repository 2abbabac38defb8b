"""How far a controller gets: where it stops, and what its retries heal."""

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.controllers import waits
from kube_rehearse.model.objects import CRD, SERVICE, ObjectId
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.workloads import ROLLING_KINDS
from kube_rehearse.server.api import Checkpoint
from kube_rehearse.server.catalog import BUILTIN_GROUPS
from kube_rehearse.server.context import Outcome
from kube_rehearse.server.verdicts import any_certain

_NOT_READY = (Reason.WEBHOOK_NOT_READY, Reason.CONVERSION_NOT_READY)
_BACKEND_KINDS = (SERVICE, *ROLLING_KINDS)


class Progress:
    """Past a stop the replay goes on, so that one run shows every problem. `close` takes that back."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._why = ""
        self._first_unreached = 0
        self._at_stop: Checkpoint | None = None

    @property
    def stopped(self) -> bool:
        return bool(self._why)

    def stop(self, why: str) -> None:
        """Nothing that is recorded from here on happens. Only the first stop counts."""
        if not self._why and not self._replay.server.accepts_all:
            self._why, self._first_unreached = why, len(self._replay.steps)
            self._at_stop = self._replay.server.checkpoint()

    def wait_for(self, steps: list[Step]) -> None:
        """A health check, which a stalled rollout fails."""
        if refusal := waits.wait_for(self._replay, [] if self.stopped else steps):
            self._replay.refusals.append(refusal)
            self.stop(f"the controller waits, and {refusal.message}")

    def close(self) -> None:
        _drop_doubts_about_crds(self._replay.steps)
        if self._at_stop is None:
            return
        self._replay.server.restore(self._at_stop)
        refused: set[ObjectId] = set()
        backend_refused = False
        for number, step in enumerate(self._replay.steps):
            if number >= self._first_unreached:
                self._take_back(step, refused, backend_refused)
            if step.action is Action.REJECT:
                refused.add(step.id)
                backend_refused |= step.id.group_kind in _BACKEND_KINDS

    def _take_back(self, step: Step, refused: set[ObjectId], backend_refused: bool) -> None:
        # What follows only from an earlier refusal goes away when that one is put right.
        step.refusals = tuple(
            refusal
            for refusal in step.refusals
            if refusal.culprit not in refused and not (backend_refused and refusal.reason in _NOT_READY)
        )
        step.restarts = False
        if self._replay.server.state.get(step.id) is not None:
            step.recreated_after = ()
        if step.action is Action.SKIP or any_certain(step.refusals):
            return
        step.action, step.why = Action.DELETE if step.recreated_after else Action.SKIP, self._why


def _drop_doubts_about_crds(steps: list[Step]) -> None:
    """The controller waits for a CRD that it sends. If that may be refused, its own finding says so."""
    doubtful: set[ObjectId] = set()
    for step in steps:
        if step.action is not Action.UNKNOWN or not step.refusals:
            continue
        if step.id.group_kind == CRD:
            doubtful.add(step.id)
        elif any(refusal.culprit in doubtful for refusal in step.refusals):
            step.refusals = tuple(refusal for refusal in step.refusals if refusal.culprit not in doubtful)
            step.why = "its CRD may be refused"


def is_unreadable(replay: Replay) -> bool:
    return replay.input.first_error is not None


def is_partial(replay: Replay) -> bool:
    """Whether part of the input is missing, so that no object can be said to have left it."""
    return is_unreadable(replay) or bool(replay.input.omissions or replay.omissions)


def with_refusals(outcome: Outcome, refusals: tuple[Refusal, ...]) -> Outcome:
    """The server's answer, together with what the controller itself holds against the object."""
    if not refusals:
        return outcome
    outcome = outcome._replace(refusals=(*refusals, *outcome.refusals))
    if any_certain(outcome.refusals):
        return outcome._replace(action=Action.REJECT, restarts=False, why="")
    caveat = next((refusal.caveat for refusal in refusals if refusal.force is Force.POSSIBLE), None)
    return outcome if caveat is None else outcome._replace(action=Action.UNKNOWN, why=caveat)


def worth_retrying(refusals: tuple[Refusal, ...]) -> bool:
    return any(refusal.reason in _NOT_READY for refusal in refusals)


def may_be_installed_later(unmapped: Step) -> bool:
    """Whether only a CRD is missing, as opposed to a misspelt built-in kind."""
    unknown = all(refusal.reason is Reason.KIND_UNKNOWN for refusal in unmapped.refusals)
    return unknown and unmapped.id.group not in BUILTIN_GROUPS
