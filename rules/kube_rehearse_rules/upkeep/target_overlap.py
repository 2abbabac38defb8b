from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import NAMESPACE
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule

EXPLANATION = """
A target defines an object that a target in its `after` defines too. They go to one cluster, so each apply
undoes the other's, and pruning either deletes the object. Targets with no `after` between them may be for
different clusters, and are never compared. A Namespace that both write alike is a note.

Keep the object in one target.
"""
_REMEDY = "keep it in one target; the other may prune it when it is taken out, so protect it from that first"


@rule("target-overlap", Severity.WARNING, "Two targets for one cluster define the same object.", EXPLANATION)
def target_overlap(rehearsal: Rehearsal) -> Iterator[Problem]:
    for name, earlier in rehearsal.earlier.items():
        for object_id in earlier.steps_by_object.keys() & rehearsal.steps_by_object.keys():
            ours, theirs = rehearsal.steps_by_object[object_id][0], earlier.steps_by_object[object_id][0]
            if ours.manifest and theirs.manifest and object_id.name:
                harmless = object_id.group_kind == NAMESPACE and ours.manifest.body == theirs.manifest.body
                message = f"{object_id} is also defined by target {name}"
                yield Problem(
                    message, _REMEDY, (Spot(ours), Spot(theirs)), Severity.NOTE if harmless else None
                )
