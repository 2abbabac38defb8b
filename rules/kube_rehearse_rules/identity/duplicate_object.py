from collections.abc import Iterator

from kube_rehearse.model.changes import Change, changes
from kube_rehearse.model.display import count
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.helm import CRDS_STAGE
from kube_rehearse.model.objects import content_of
from kube_rehearse.model.refusals import Reason
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule, severity_of
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_map, without
from kube_rehearse.model.workloads import ROLLING_KINDS, template_of
from kube_rehearse_rules.common.explaining import MOST_SPOTS, Details, change_details

EXPLANATION = """
Two documents of one apply have the same group, kind, namespace and name. The API version does not
tell them apart, and a missing namespace is the one given by `-n`.

kubectl applies both, in order, on every run. The second undoes what only the first sets, so a workload
whose pod templates differ restarts twice each time. Helm fails a first install, and Flux fails the build.
Identical copies are only a note where the applier tolerates them.

Keep one definition. If the second is a variant, make it a kustomize patch of the first, or split the
files so that each variant is a whole install and only one is applied.
"""
_REMEDY = (
    "keep one definition: turn the later one into a kustomize patch of the first, or split the files so that "
    "only one of them is applied. Keeping the last one changes nothing in the cluster"
)


@rule("duplicate-object", Severity.ERROR, "One object is defined twice in an apply.", EXPLANATION)
def duplicate_object(rehearsal: Rehearsal) -> Iterator[Problem]:
    for object_id, steps in rehearsal.steps_by_object.items():
        if len(steps) > 1 and object_id.name:
            copies = _copies(steps)
            if len(copies) > 1:
                yield _problem(copies)


def _copies(steps: list[Step]) -> list[Step]:
    """Hooks of different events share a name on purpose, and Helm skips in crds/ what exists."""
    collide = any(refusal.reason is Reason.DUPLICATE for step in steps for refusal in step.refusals)
    written = (
        step for step in steps if step.manifest and (step.stage, step.action) != (CRDS_STAGE, Action.SKIP)
    )
    return list({step.manifest: step for step in written if collide or not step.hook}.values())


def _problem(copies: list[Step]) -> Problem:
    first = copies[0]
    times = "twice" if len(copies) == 2 else f"{len(copies)} times"
    spots = (
        Spot(first, label="first defined here"),
        *(Spot(one, label="defined again here") for one in copies[1:MOST_SPOTS]),
    )
    differences = next((found for step in reversed(copies[1:]) if (found := _differences(first, step))), None)
    refusal = next(
        (r for s in copies for r in s.refusals if r.reason in (Reason.ALREADY_EXISTS, Reason.DUPLICATE)), None
    )
    outcome = (
        (("outcome", f"the apply fails, as the second copy {refusal.message}"),)
        if refusal
        else _outcome(copies)
    )
    if differences:
        details = (*change_details(first, differences, "differs"), *outcome)
        return Problem(
            f"{first.id} is defined {times}, and the definitions differ", _REMEDY, spots, details=details
        )
    severity = severity_of(refusal) if refusal else Severity.NOTE
    remedy = "keep one copy; that changes nothing in the cluster"
    return Problem(
        f"{first.id} is defined {times}, identically", remedy, spots, severity, outcome if refusal else ()
    )


def _differences(first: Step, later: Step) -> list[Change]:
    """As written, unless the server stores the same object for both."""
    if (
        first.after
        and later.after
        and later.before is not None
        and content_of(first.after) == content_of(later.after)
    ):
        return []
    return list(changes(_written(first), _written(later)))


def _written(step: Step) -> Json:
    body = step.manifest.body if step.manifest else {}
    return {**body, "metadata": without(dig_map(body, "metadata"), "namespace")}


def _outcome(copies: list[Step]) -> Details:
    applied = [step for step in copies if step.action not in (Action.REJECT, Action.SKIP)]
    if not applied or applied[-1].manifest is None:
        return ()
    place = applied[-1].manifest.origin.locate(("metadata", "name"))
    winner = ("wins", f"{place.file}:{place.line}")
    if applied[0].id.group_kind not in ROLLING_KINDS or template_of(applied[0].after) == template_of(
        applied[-1].after
    ):
        return (winner,)
    now = sum(step.restarts for step in copies)
    this_apply = f"{count(now, 'time')} in this apply, and " if now else ""
    return winner, ("restarts", f"{this_apply}twice in every later apply, even with no edit")
