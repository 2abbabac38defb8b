from collections.abc import Iterator
from dataclasses import replace

from kube_rehearse.controllers.missing_references import Missing, ReferenceChecker
from kube_rehearse.controllers.run_time import RunTime
from kube_rehearse.model.display import some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import SERVICE, ObjectId
from kube_rehearse.model.references import AUTOSCALERS, Need
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Step
from kube_rehearse.model.workloads import TEMPLATE_PATHS
from kube_rehearse.server.hints import closest
from kube_rehearse_rules.common.explaining import MOST_SPOTS
from kube_rehearse_rules.common.stalls import hook_remedy

EXPLANATION = """
An object names a Secret, ConfigMap, key, ServiceAccount, claim, Service, port or scale target that will not
be there. The server does not check such names, so the apply succeeds. Then pods do not start, an Ingress or
route has no backend, or an autoscaler does nothing. If no pod restarts now, the fault shows only when the
next one does.

The rule reports a reference that this apply adds, and one whose target it removes, even if the referrer is
only in the cluster. It goes by the state after the whole apply. A hook is the exception: it must finish
first, so what the apply writes later does not help it.

The target must be known to be absent. With `--base`, that is only what the old revision had and the new one
drops. Optional references are not reported, nor is what an ExternalSecret, SealedSecret, Certificate or the
like makes. The finding is a note if a hook, a workload with the right to, or the operator of a custom
resource with a similar name may make the target, and if the fault was there before.
"""
_NOT_READ = "whether the objects that they name exist, as those were not read"


@rule("missing-reference", Severity.WARNING, "An object names something that will not be there.", EXPLANATION)
def missing_reference(rehearsal: Rehearsal) -> Iterator[Problem]:
    checker = ReferenceChecker(rehearsal)
    grouped: dict[tuple[ObjectId, ObjectId], list[Missing]] = {}
    for missing in checker.missing():
        grouped.setdefault((missing.referrer, missing.reference.target), []).append(missing)
    notes: dict[ObjectId, list[Problem]] = {}
    for (_, target), group in grouped.items():
        if certain := [one for one in group if not _is_a_note(one)]:
            yield _problem(certain, rehearsal, checker.run_time)
        else:
            notes.setdefault(target, []).append(_problem(group, rehearsal, checker.run_time))
    for first, *others in notes.values():
        also = [("also needed by", some(one.object for one in others))] if others else []
        yield replace(first, details=(*first.details, *also))
    if checker.unknown:
        rehearsal.unchecked[_NOT_READ] = [*checker.unknown]


def _is_a_note(missing: Missing) -> bool:
    return bool(missing.doubt or missing.was_missing)


def _problem(group: list[Missing], rehearsal: Rehearsal, run_time: RunTime) -> Problem:
    first = group[0]
    what = str(target := first.reference.target)
    if first.parts is not None:
        parts = some(dict.fromkeys(one.reference.part for one in group))
        what = f"{_noun(target)} {parts} of {target}"
    steps = [step for step in rehearsal.steps_by_object.get(first.referrer, ()) if step.manifest][-1:]
    spots = [
        Spot(step, one.reference.path if one.parts is None else one.reference.part_path, "refers to it")
        for step in steps
        for one in group[:MOST_SPOTS]
    ]
    if cause := first.removed_by or first.comes_in:
        spots.append(Spot(cause, label="removed here" if first.removed_by else "comes too late"))
    details = [("otherwise" if first.doubt else "outcome", _outcome(first, steps, rehearsal))]
    details = [("not certain", first.doubt), *details] if first.doubt else details
    details += [("not new", "it was missing before this apply too")] if first.was_missing else []
    return Problem(
        f"{first.referrer} needs {what}, which {_fate(first)}",
        _remedy(first, steps, rehearsal, run_time),
        tuple(spots),
        Severity.NOTE if _is_a_note(first) else None,
        tuple(details),
        object=first.referrer,
    )


def _noun(target: ObjectId) -> str:
    return "port" if target.group_kind == SERVICE else "key"


def _fate(missing: Missing) -> str:
    if missing.comes_in:
        return "comes only after this hook has finished"
    if missing.removed_by is None:
        return "does not exist"
    maker = missing.removed_by.id
    return "this apply removes" if maker == missing.reference.target else f"{maker} no longer makes"


def _outcome(missing: Missing, steps: list[Step], rehearsal: Rehearsal) -> str:
    kind, is_tolerated = missing.referrer.group_kind, missing.reference.need is Need.TOLERATED
    if kind in AUTOSCALERS:
        return "it scales nothing"
    if kind not in TEMPLATE_PATHS:
        return "it serves the wrong certificate" if is_tolerated else "its requests have no backend"
    if is_tolerated:
        return "its next pod cannot pull a private image"
    if steps and steps[0].hook:
        unless = (
            "" if rehearsal.before.covers(missing.reference.target) else ", unless the cluster has it already"
        )
        return f"its pod does not start, and {rehearsal.options.profile.title} gives up waiting{unless}"
    starts_now = any(step.restarts or step.before is None for step in steps)
    return "its new pods do not start" if starts_now else "running pods stay, but the next one does not start"


def _remedy(missing: Missing, steps: list[Step], rehearsal: Rehearsal, run_time: RunTime) -> str:
    target = missing.reference.target
    if missing.comes_in:
        return hook_remedy(rehearsal, steps[0], missing.comes_in)
    if missing.parts is None:
        meant = run_time.nearest_name(target)
        other = f"; the nearest name is {meant}" if meant else ""
    else:
        meant = closest(str(missing.reference.part), map(str, missing.parts))
        has = f"; it has {some(missing.parts, 8)}" if missing.parts else ""
        other = f"; the nearest {_noun(target)} is {meant}" if meant else has
    return f"{'keep' if missing.removed_by else 'add'} it, or change the reference{other}"
