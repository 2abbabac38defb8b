"""Finds the stages: arrange, rehearse them, learn from what is refused, and arrange again."""

from dataclasses import dataclass
from typing import NamedTuple

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.engine.registry import applier_named
from kube_rehearse.model.refusals import Force, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.steps import Step
from kube_rehearse.server.api import ApiServer
from kube_rehearse.staging.dependencies import Dependencies
from kube_rehearse.staging.graph import Node, Until, arrange
from kube_rehearse.staging.race_free import RaceFreeApply


class Stage(NamedTuple):
    file: str
    objects: dict[Node, list[Manifest]]
    waits: dict[Node, Until]
    """What to wait for before it."""

    @property
    def manifests(self) -> list[Manifest]:
        return [manifest for manifests in self.objects.values() for manifest in manifests]


@dataclass(frozen=True, slots=True)
class Plan:
    stages: list[Stage]
    rehearsal: Rehearsal
    """Of the stages, one after another."""

    @property
    def refusals(self) -> list[tuple[Step, Refusal]]:
        """The worst refusal of each write that no order lets through."""
        refused = (step for step in self.rehearsal.steps if step.refusals)
        worst = ((step, min(step.refusals, key=lambda refusal: refusal.force)) for step in refused)
        return [(step, refusal) for step, refusal in worst if refusal.force is not Force.TOLERATED]


def plan_stages(rehearsal: Rehearsal) -> Plan:
    """Raises TrueCycleError where no order will do."""
    apply = RaceFreeApply(rehearsal)
    dependencies = Dependencies(apply)
    while True:
        manifests = dependencies.manifests
        stages = [
            Stage(f"stage-{number:02}.yaml", {node: manifests[node] for node in nodes}, waits)
            for number, (nodes, waits) in enumerate(arrange(list(manifests), dependencies.edges), 1)
        ]
        staged = _rehearse(stages, apply)
        if not dependencies.learn_from(staged):
            return Plan(stages, staged)


def _rehearse(stages: list[Stage], apply: RaceFreeApply) -> Rehearsal:
    whole = Input([manifest for stage in stages for manifest in stage.manifests])
    before, options = apply.rehearsal.before, apply.options
    server = ApiServer(before, [manifest.body for manifest in whole.manifests])
    steps: list[Step] = []
    for stage in stages:
        if {Until.ROLLED_OUT, Until.ANSWERING} & set(stage.waits.values()):
            server.wait_until_ready()
        else:
            server.wait_for_crds()
        run = Replay(server, Input(stage.manifests), options)
        applier_named(options.applier).replay(run)
        steps += run.steps
    return Rehearsal(whole, options, before, server.state, steps)
