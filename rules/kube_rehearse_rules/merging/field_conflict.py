"""An apply that would change fields which someone else manages."""

from collections.abc import Iterator

from kube_rehearse.model.display import count, show, some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Cause, Force, Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of
from kube_rehearse.model.steps import Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse_rules.common.explaining import by_step
from kube_rehearse_rules.common.managers import is_controller

EXPLANATION = """
    The server records which field manager set each field. If a server-side apply would change a field that
    another manager set, the server refuses the whole object. `kubectl scale`, `kubectl edit`, an autoscaler
    and the `kubectl create` that made the object all count as other managers. Setting a field to the value
    that it already has is no conflict.

    Leave the field out of the manifest if the other manager should keep it. Otherwise take it over with
    `--force-conflicts`, though a controller that wants the field will set it back. The rule also covers
    `kubectl apply --overwrite=false`, which refuses to undo what was changed in the cluster since the last
    apply.

    A dump without `managedFields` does not show the managers, so the finding is then only a note.
"""
_MOST_FIELDS = 8


@rule("field-conflict", Severity.ERROR, "The apply changes a field that someone else manages", EXPLANATION)
def field_conflict(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step, conflicts in by_step(rehearsal.refused(Reason.CONFLICT)):
        conflicts.sort(key=lambda conflict: conflict.force is not Force.CERTAIN)
        first = conflicts[0]
        fields = count(len({conflict.path for conflict in conflicts}), "field")
        severity = severity_of(first)
        if first.cause is Cause.OWNERS_UNSEEN:
            message, severity = f"{step.id} changes {fields} that someone else may manage", Severity.NOTE
            remedy = (
                "dump the state with --show-managed-fields, or use `kubectl rehearse snapshot`, to find out"
            )
        elif first.party:
            message = f"{step.id} changes {fields} managed by {some(dict.fromkeys(map(_manager, conflicts)))}"
            remedy = _remedy(step, conflicts, rehearsal.options)
        else:
            message = f"{step.id} would undo changes made in the cluster to {fields}"
            remedy = "put the live values in the manifest, or drop --overwrite=false, which discards them"
        spots = tuple(Spot(step, conflict.path) for conflict in conflicts[:_MOST_FIELDS])
        yield Problem(message, remedy, spots, severity, tuple(_details(step, conflicts)))


def _manager(conflict: Refusal) -> str:
    return f"{conflict.party} (through /{conflict.hint})" if conflict.hint else conflict.party


def _details(step: Step, conflicts: list[Refusal]) -> Iterator[tuple[str, str]]:
    for conflict in conflicts[:_MOST_FIELDS]:
        old, new = (show(step.id, conflict.path, value) for value in (conflict.old, conflict.new))
        owner = f" ({conflict.party})" if conflict.party else ""
        yield "field", f"{format_path(conflict.path)}: {old}{owner} -> {new}"
    if len(conflicts) > _MOST_FIELDS:
        yield "and", f"{len(conflicts) - _MOST_FIELDS} more"
    if conflicts[0].caveat:
        yield "depends on", conflicts[0].caveat


def _remedy(step: Step, conflicts: list[Refusal], options: ApplyOptions) -> str:
    keep = "leave these fields out of the manifest, which keeps their live values"
    if options.profile.keeps_release and (step.hook or options.force_conflicts):
        return f"{keep}; or delete the live object, as Helm forces no conflict in a hook or an install"
    controllers = dict.fromkeys(found.party for found in conflicts if is_controller(found.party, options))
    fight = f", and which {some(controllers)} may set back" if controllers else ""
    force = options.profile.words.force_conflicts
    return f"{keep}; or {force}, which overwrites those values{fight}" if force else keep
