"""Replays an apply as if nothing raced, to learn what its objects are and whom its webhooks intercept."""

from collections.abc import Iterable

from kube_rehearse.engine.replaying import replay
from kube_rehearse.model.objects import CRD, NAMESPACE, ObjectId, id_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.steps import Action
from kube_rehearse.server.admission.backends import workloads_behind
from kube_rehearse.server.admission.conversion import conversion_service
from kube_rehearse.server.admission.webhooks import MUTATING, VALIDATING, webhooks_in

_DEFINITIONS = (NAMESPACE, CRD)
_CONFIGURATIONS = (MUTATING, VALIDATING)


class RaceFreeApply:
    def __init__(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal
        # A stage that pruned would delete the other stages' objects.
        self.options = rehearsal.options.only_writing()
        self._chosen = [s.manifest for s in rehearsal.steps if s.manifest and s.action is not Action.SKIP]
        self._with_definitions = self._accepted(self._of_kinds(*_DEFINITIONS), rehearsal.before).after
        self.outcome = self._accepted(self._chosen, self._with_definitions)
        """The apply with every write accepted."""
        self.id_of = {step.manifest: step.id for step in self.outcome.steps if step.manifest}
        self.manifests: dict[ObjectId, list[Manifest]] = {}
        for manifest, object_id in self.id_of.items():
            self.manifests.setdefault(object_id, []).append(manifest)
        self.backends = {service: self._written(service) for service in self._webhook_services()}
        """For the Service of each webhook, the input's workloads behind it."""

    def is_new(self, object_id: ObjectId) -> bool:
        return self.rehearsal.before.get(object_id) is None

    def with_every_race_lost(self) -> Rehearsal:
        """With each webhook in effect and its backend just written, the refusals show all that races."""
        parts = dict.fromkeys(key for service, behind in self.backends.items() for key in (service, *behind))
        if not parts:
            return self.outcome
        state = self._accepted(self._of_kinds(*_CONFIGURATIONS), self._with_definitions).after
        rest = (key for key in self.manifests if key not in parts)
        manifests = [
            manifest
            for key in (*parts, *rest)
            if key.group_kind not in (*_DEFINITIONS, *_CONFIGURATIONS)
            for manifest in self.manifests.get(key, ())
        ]
        return replay(Input(manifests), self.options, state)

    def _of_kinds(self, *kinds: tuple[str, str]) -> list[Manifest]:
        return [manifest for manifest in self._chosen if id_of(manifest.body).group_kind in kinds]

    def _accepted(self, manifests: list[Manifest], state: ClusterState) -> Rehearsal:
        return replay(Input(manifests), self.options, state, accepts_all=True)

    def _webhook_services(self) -> Iterable[ObjectId]:
        for state in (self.rehearsal.before, self.outcome.after):
            yield from (webhook.service for webhook in webhooks_in(state) if webhook.service)
            yield from filter(None, map(conversion_service, state.of_kind(CRD).values()))

    def _written(self, service: ObjectId) -> list[ObjectId]:
        return [key for key in workloads_behind(self.outcome.after, service) if key in self.manifests]
