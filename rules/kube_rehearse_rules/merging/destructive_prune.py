"""An apply that deletes an object which holds data or other objects."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from kube_rehearse.model.appliers import RemedyWords
from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.display import count, some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.helm import PRUNE_STAGE
from kube_rehearse.model.objects import (
    CLAIM,
    CRD,
    NAMESPACE,
    STORAGE_CLASS,
    GroupKind,
    ObjectId,
)
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.references import references_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.state import Scope
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import dig, dig_text
from kube_rehearse.model.workloads import STATEFUL_SET, workloads_in
from kube_rehearse.server.catalog import kind_defined_by

EXPLANATION = """
    Helm, Argo CD, Flux and `kubectl apply --prune` delete the objects that an earlier apply wrote and this
    one leaves out. Their force options also delete an object whose update is refused. Most objects can simply
    be applied again, but these take data with them:

    - a PersistentVolumeClaim, whose volume is usually erased, and a PersistentVolume;
    - a CustomResourceDefinition, with every object of its kind;
    - a Namespace, with everything in it;
    - a StatefulSet whose retention policy deletes its claims.

    Keep the object in the input, or annotate the live object so that the applier does not prune it. The
    finding gives the command for your applier.
"""
_VOLUME = ("", "PersistentVolume")


@rule("destructive-prune", Severity.WARNING, "The apply deletes a claim, a CRD or a Namespace", EXPLANATION)
def destructive_prune(rehearsal: Rehearsal) -> Iterator[Problem]:
    losses = _Losses(rehearsal)
    for step in rehearsal.steps_of(*_LOSSES):
        postponed = step.action is Action.SKIP and step.stage == PRUNE_STAGE
        if not (step.action is Action.DELETE or step.recreated_after or postponed):
            continue
        if loss := _LOSSES[step.id.group_kind](losses, step):
            what = "is deleted and created again" if step.recreated_after else "is deleted"
            when = " once the upgrade gets that far" if postponed else ""
            remedy, commands = _remedy(step, rehearsal.options.profile.words)
            details = (("because", step.why),) if step.why and not postponed else ()
            yield Problem(f"{step.id} {what}{when}: {loss}", remedy, (Spot(step),), None, details, commands)


def _remedy(step: Step, words: RemedyWords) -> tuple[str, tuple[str, ...]]:
    if step.recreated_after:
        fields = some(dict.fromkeys(format_path(refusal.path) for refusal in step.recreated_after))
        return f"keep the live value of {fields}, or turn force off so that the apply fails instead", ()
    if step.hook:
        annotation = words.hook_annotation
        return f"remove {annotation} from it; it is then created along with the other objects, not before", ()
    remedy = "put it back in the input, or first have the applier keep it, which leaves it unmanaged"
    mark = words.keep_annotation
    return remedy, (kubectl("annotate", step.id, "--overwrite", mark),) if mark else ()


class _Losses:
    """Says what goes with a deleted object; nothing, if it holds no data."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self._before, self._after = rehearsal.before, rehearsal.final
        self._users_of_claims = cache(self._find_users_of_claims)

    def of_claim(self, step: Step) -> str:
        volume = self._before.get(ObjectId(*_VOLUME, None, dig_text(step.before, "spec", "volumeName")))
        class_id = ObjectId(*STORAGE_CLASS, None, dig_text(step.before, "spec", "storageClassName"))
        policy = dig(volume, "spec", "persistentVolumeReclaimPolicy") or dig(
            self._before.get(class_id), "reclaimPolicy"
        )
        if policy == "Retain":
            loss = "its volume keeps the data, but must be bound to a new claim by hand"
        else:
            loss = "its volume's data is erased" + ("" if policy else ", unless the reclaim policy is Retain")
        users = self._users_of_claims(step.id.namespace).get(step.id)
        return f"{loss}; {some(users)} still mounts it, and its next pod will not start" if users else loss

    def of_volume(self, step: Step) -> str:
        if dig(step.before, "spec", "persistentVolumeReclaimPolicy") == "Delete":
            return "its storage may be erased"
        return "its storage keeps the data, but no claim can reach it"

    def of_definition(self, step: Step) -> str:
        kind = kind_defined_by(step.before or {})
        objects = self._before.of_kind(kind)
        if objects:
            return f"every {kind[1]} goes with it ({some(objects, 3)})"
        known = " (there is none now)" if self._before.covers(Scope(*kind)) else ""
        return f"every {kind[1]} in the cluster goes with it{known}"

    def of_namespace(self, step: Step) -> str:
        held = (self._after.in_namespace(kind, step.id.name) for kind in self._after.table.group_kinds())
        kinds = Counter(key.kind for objects in held for key in objects)
        contents = some(f"{count(number, 'object')} of kind {kind}" for kind, number in kinds.most_common())
        return "everything in it goes too" + (f", including {contents}" if contents else "")

    def of_stateful_set(self, step: Step) -> str:
        erases = dig(step.before, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
        claims = dig(step.before, "spec", "volumeClaimTemplates")
        return "its retention policy deletes its claims too" if erases and claims else ""

    def _find_users_of_claims(self, namespace: str | None) -> dict[ObjectId, list[ObjectId]]:
        users = defaultdict(list)
        for workload, body in workloads_in(self._after, namespace).items():
            for reference in references_of(workload, body):
                if reference.target.group_kind == CLAIM and self._after.get(reference.target) is None:
                    users[reference.target].append(workload)
        return users


_LOSSES: dict[GroupKind, Callable[[_Losses, Step], str]] = {
    CLAIM: _Losses.of_claim,
    _VOLUME: _Losses.of_volume,
    CRD: _Losses.of_definition,
    NAMESPACE: _Losses.of_namespace,
    STATEFUL_SET: _Losses.of_stateful_set,
}
