"""A replayed apply: all that rules get to read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from kube_rehearse.model.objects import GroupKind, ObjectId
from kube_rehearse.model.policy import IdleIgnore
from kube_rehearse.model.refusals import Force, Reason, Refusal
from kube_rehearse.model.sources import Input, Manifest, Omission
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json

_ALTERING = (Action.UPDATE, Action.DELETE)


def is_failure(loaded: Input, steps: list[Step], refusals: list[Refusal]) -> bool:
    """Whether the applier is certain to end with an error."""
    return (
        Action.REJECT in [step.action for step in steps]
        or any(refusal.force is Force.CERTAIN for refusal in refusals)
        or loaded.first_error is not None
    )


class PreviousRevision(NamedTuple):
    """The same apply as the base has it."""

    input: Input
    application: Json | None = None


@dataclass(eq=False)
class Rehearsal:
    input: Input
    options: ApplyOptions
    before: ClusterState
    after: ClusterState
    steps: list[Step]
    refusals: list[Refusal] = field(default_factory=list)
    """Refusals of the apply as a whole, such as a pending Helm release."""
    unchecked: dict[str, list[ObjectId]] = field(default_factory=dict)
    """What could not be checked, in words, with the objects concerned."""
    omissions: list[Omission] = field(default_factory=list)
    earlier: dict[str, "Rehearsal"] = field(default_factory=dict)
    """The targets that are applied before this one, by name."""
    rollback: list[Step] = field(default_factory=list)
    """The writes that would be refused if the previous revision were applied to the result."""
    cluster_flags: tuple[str, ...] = ()
    """The flags that point kubectl at the cluster that was read, such as `--context=prod`."""
    idle_ignores: list[IdleIgnore] = field(default_factory=list)
    previous: PreviousRevision | None = None
    """Where the state was made from a base."""
    cluster_after: ClusterState | None = None
    """In a followed cluster, the state after all of its applications."""
    has_unrendered_neighbours: bool = False
    """Some applications of the cluster were not rendered, and may hold what this one lacks."""

    @property
    def final(self) -> ClusterState:
        """The state once everything is applied, by which what controllers retry is judged."""
        return self.cluster_after or self.after

    @property
    def fails(self) -> bool:
        return is_failure(self.input, self.steps, self.refusals)

    @cached_property
    def steps_by_object(self) -> dict[ObjectId, list[Step]]:
        grouped = defaultdict(list)
        for step in self.steps:
            grouped[step.id].append(step)
        return dict(grouped)

    @cached_property
    def altering_steps(self) -> list[Step]:
        """The updates and deletions, which are few in most applies."""
        return [step for step in self.steps if step.action in _ALTERING]

    @cached_property
    def last_step_of(self) -> dict[Manifest, Step]:
        return {step.manifest: step for step in self.steps if step.manifest}

    @cached_property
    def _steps_by_kind(self) -> dict[GroupKind, list[Step]]:
        grouped = defaultdict(list)
        for step in self.steps:
            grouped[step.id[:2]].append(step)
        return dict(grouped)

    @cached_property
    def _refused_by_reason(self) -> dict[Reason, list[tuple[Step, Refusal]]]:
        grouped = defaultdict(list)
        for step in self.steps:
            for refusal in step.refusals:
                grouped[refusal.reason].append((step, refusal))
        return dict(grouped)

    def steps_of(self, *kinds: GroupKind) -> list[Step]:
        return [step for kind in kinds for step in self._steps_by_kind.get(kind, ())]

    def refused(self, *reasons: Reason) -> Iterator[tuple[Step, Refusal]]:
        for reason in reasons:
            yield from self._refused_by_reason.get(reason, ())
